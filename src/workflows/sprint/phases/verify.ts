import { ForkFailure } from '../../../agent/failure.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { type Claim, openEvidence, proveChange } from '../../../gates/change.ts';
import { has, treeOf } from '../../kit/state/work.ts';
import { unshippedOf } from '../held-out.ts';
import { escalateAtOnce, type Routed, route, type SprintContext, sprintPhase } from '../phase.ts';
import { phaseOrderOf, verifyPhase } from '../phase-order.ts';
import type { Provable } from '../state.ts';
import { diagnose } from './diagnose.ts';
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

export const verify = sprintPhase(async (context, before: Provable): Promise<Routed> => {
  const phase = verifyPhase(before);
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
    return escalateAtOnce(context, sprint, phase, alarm.gate === 'drift' ? 'drift' : 'secrets', failed(alarm.summary));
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
  const diagnosis = await diagnose(context, sprint, { task: 'Find out why these gates failed.' }).catch(
    (error: unknown) => {
      if (error instanceof ForkFailure) error.message += `\n\nIt was looking into this: ${result.summary}`;
      throw error;
    },
  );
  return route(context, diagnosis.sprint, phase, {
    ...result,
    summary: `${result.summary} ${diagnosis.summary}`,
    findings: [...diagnosis.findings, ...result.findings],
  });
});
