import { ForkFailure } from '../../../agent/failure.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import type { Phase } from '../../../engine/workflow.ts';
import { type Claim, openEvidence, proveChange } from '../../../gates/change.ts';
import { untestedHunks as findUntestedHunks } from '../../../gates/hunks.ts';
import type { PhaseContext } from '../../kit/host.ts';
import { known, treeOf } from '../../kit/state/work.ts';
import { diagnose } from '../diagnose.ts';
import { unshippedOf } from '../held-out.ts';
import { phaseOrderOf } from '../phase-order.ts';
import { escalateAtOnce, route } from '../route.ts';
import type { Sprint } from '../state.ts';
import { type SprintContext, work } from '../work.ts';
import { redFailed, withRed } from './red-test.ts';

export async function claimOf({ repository }: SprintContext, sprint: Sprint): Promise<Claim> {
  const { tier, classified } = known(sprint, 'decision');
  return {
    contract: known(sprint, 'contract'),
    tier,
    classified,
    tree: await repository.treeOf(treeOf(sprint)),
    unshipped: sprint.unshipped,
    plan: sprint.plan,
    testsTree: await repository.treeOf(sprint.testsTree ?? sprint.base.commit),
    baseline: known(sprint, 'baseline'),
    driftWaived: sprint.forced.includes('drift'),
  };
}

/** Red is proved again only when the tests or the base have changed since. */
export async function runGates(context: SprintContext, given: Sprint): Promise<Sprint> {
  const before = { ...given, unshipped: await unshippedOf(context.repository, given) };
  const claim = await claimOf(context, before);
  const sprint =
    before.red?.passed && before.red.testsTree === claim.testsTree ? before : await withRed(context, before);
  const { testsTree: _, ...red } = known(sprint, 'red');
  return {
    ...sprint,
    gatesTree: treeOf(sprint),
    gates: red.passed ? [red, ...(await proveChange(context.gateContext, { ...claim, red }))] : [red],
  };
}

export const verify = (phase: 'verify-local' | 'verify-test'): Phase<Sprint, PhaseContext> =>
  work(async (context, before) => {
    const sprint = await runGates(context, before);
    const failures = sprint.gates.filter((result) => !result.passed);
    const [first] = failures;
    if (!first)
      return route(sprint, phase, passed(`Every gate passed: ${sprint.gates.map(({ gate }) => gate).join(', ')}.`));

    const hasTester = phaseOrderOf(sprint).includes('red-test');
    // A credential comes first, since nothing may be pushed while it is there.
    const alarm = failures.find(({ gate }) => gate === 'secrets') ?? failures.find(({ gate }) => gate === 'drift');
    if (alarm)
      return escalateAtOnce(sprint, phase, alarm.gate === 'drift' ? 'drift' : 'secrets', failed(alarm.summary));
    if (first.gate === 'red' && hasTester) return redFailed(sprint, first);

    const open = openEvidence(sprint.gates);
    const result = {
      ...failed(
        `Failed gates: ${failures.map(({ gate }) => gate).join(', ')}.`,
        open.map(({ summary }) => summary),
      ),
      evidence: open.flatMap(({ evidence }) => evidence),
    };
    if (!hasTester) return route(sprint, phase, result);
    const diagnosis = await diagnose(context, sprint).catch((error: unknown) => {
      if (error instanceof ForkFailure) error.message += `\n\nIt was looking into this: ${result.summary}`;
      throw error;
    });
    return route(diagnosis.sprint, phase, {
      ...result,
      summary: `${result.summary} ${diagnosis.summary}`,
      findings: [...diagnosis.findings, ...result.findings],
    });
  });

export const untestedHunks = work(async (context, sprint) => {
  const hunks = await findUntestedHunks(context.gateContext, await claimOf(context, sprint));
  return { to: 'ship', state: { ...sprint, hunks } };
});
