import { ForkFailure } from '../../../agent/failure.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { type Claim, openEvidence, proveChange } from '../../../gates/change.ts';
import { untestedHunks as findUntestedHunks } from '../../../gates/hunks.ts';
import type { Working } from '../../kit/phase.ts';
import { has } from '../../kit/state/fields.ts';
import { treeOf } from '../../kit/state/work.ts';
import { diagnose } from '../diagnose.ts';
import { unshippedOf } from '../held-out.ts';
import { phaseOrderOf } from '../phase-order.ts';
import type { Routed } from '../route.ts';
import { escalateAtOnce, route } from '../route.ts';
import type { Provable } from '../state.ts';
import { type SprintContext, sprintPhase } from '../work.ts';
import { redFailed, withRed } from './red-test.ts';

export async function claimOf({ repository }: SprintContext, sprint: Provable): Promise<Claim> {
  const { tier, classified } = sprint.decision;
  return {
    contract: sprint.contract,
    tier,
    classified,
    tree: await repository.treeOf(treeOf(sprint)),
    unshipped: sprint.unshipped,
    plan: sprint.plan,
    testsTree: await repository.treeOf(sprint.testsTree ?? sprint.base.commit),
    baseline: sprint.baseline,
    driftWaived: sprint.forced.includes('drift'),
  };
}

/** Red is proved again only when the tests or the base have changed since. */
export async function runGates<State extends Provable>(context: SprintContext, given: State): Promise<State> {
  const before = { ...given, unshipped: await unshippedOf(context.repository, given) };
  const claim = await claimOf(context, before);
  const sprint =
    before.red?.passed && before.red.testsTree === claim.testsTree
      ? { ...before, red: before.red }
      : await withRed(context, before);
  const { testsTree: _, ...red } = sprint.red;
  return {
    ...sprint,
    gatesTree: treeOf(sprint),
    gates: red.passed ? [red, ...(await proveChange(context.gateContext, { ...claim, red }))] : [red],
  };
}

export const verify = (phase: 'verify-local' | 'verify-test'): Working<Provable, Routed> =>
  sprintPhase(async (context, before: Provable) => {
    const sprint = await runGates(context, before);
    const failures = sprint.gates.filter((result) => !result.passed);
    const [first] = failures;
    if (!first)
      return route(
        context,
        sprint,
        phase,
        passed(`Every gate passed: ${sprint.gates.map(({ gate }) => gate).join(', ')}.`),
      );

    const hasTester = phaseOrderOf(sprint).includes('red-test');
    // A credential comes first, since nothing may be pushed while it is there.
    const alarm = failures.find(({ gate }) => gate === 'secrets') ?? failures.find(({ gate }) => gate === 'drift');
    if (alarm)
      return escalateAtOnce(
        context,
        sprint,
        phase,
        alarm.gate === 'drift' ? 'drift' : 'secrets',
        failed(alarm.summary),
      );
    if (first.gate === 'red' && hasTester) return redFailed(context, sprint, first);

    const open = openEvidence(sprint.gates);
    const result = {
      ...failed(
        `Failed gates: ${failures.map(({ gate }) => gate).join(', ')}.`,
        open.map(({ summary }) => summary),
      ),
      evidence: open.flatMap(({ evidence }) => evidence),
    };
    if (!hasTester || !has(sprint, 'plan')) return route(context, sprint, phase, result);
    const diagnosis = await diagnose(context, sprint).catch((error: unknown) => {
      if (error instanceof ForkFailure) error.message += `\n\nIt was looking into this: ${result.summary}`;
      throw error;
    });
    return route(context, diagnosis.sprint, phase, {
      ...result,
      summary: `${result.summary} ${diagnosis.summary}`,
      findings: [...diagnosis.findings, ...result.findings],
    });
  });

export const untestedHunks = sprintPhase(async (context, sprint: Provable) => {
  const hunks = await findUntestedHunks(context.gateContext, await claimOf(context, sprint));
  return { to: 'ship', state: { ...sprint, hunks } };
});
