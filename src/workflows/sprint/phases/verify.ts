import { ForkFailure } from '../../../agent/failure.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { type Claim, openEvidence, proveChange } from '../../../gates/change.ts';
import { record } from '../../kit/loop.ts';
import { has, treeOf } from '../../kit/state/work.ts';
import { unshippedOf } from '../held-out.ts';
import { escalateAtOnce, type Routed, route, type SprintContext, sprintContext, sprintPhase } from '../phase.ts';
import { phaseOrderOf, verifyPhase } from '../phase-order.ts';
import type { Provable } from '../state.ts';
import { diagnose } from './diagnose.ts';
import { outgrow } from './outgrow.ts';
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

/** Sends the work on by the gates' results. `isMended`: the diagnostician has already mended a test in this round. */
async function routeGates(context: SprintContext, sprint: Provable, isMended = false): Promise<Routed> {
  const phase = verifyPhase(sprint);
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
  const grown = alarm?.gate === 'drift' && (await outgrow(context, sprint, alarm.summary));
  if (grown) return grown;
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
  const label = isMended ? 'again' : undefined;
  const diagnosis = await diagnose(context, sprint, { task: 'Find out why these gates failed.', label }).catch(
    (error: unknown) => {
      if (error instanceof ForkFailure) error.message += `\n\nIt was looking into this: ${result.summary}`;
      throw error;
    },
  );
  const failure = {
    ...result,
    summary: `${result.summary} ${diagnosis.summary}`,
    findings: [...diagnosis.findings, ...result.findings],
  };
  if (diagnosis.isMended) {
    // Where only a test was wrong, there is nothing for the role that writes code to do.
    const again = await runGates(context, record(diagnosis.sprint, phase, failure).work);
    const isUndiagnosed = diagnosis.findings.length === 0 && !isMended;
    if (isUndiagnosed || again.gates.every((gate) => gate.passed))
      return routeGates(sprintContext(context, again), again, true);
  }
  return route(context, diagnosis.sprint, phase, failure);
}

export const verify = sprintPhase(async (context, before: Provable): Promise<Routed> => {
  const sprint = await runGates(context, { ...before, isCodeKept: undefined });
  return routeGates(sprintContext(context, sprint), sprint);
});
