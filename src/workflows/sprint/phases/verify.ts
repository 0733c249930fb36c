import { ForkFailure } from '../../../agent/failure.ts';
import { type Finding, failed, passed } from '../../../domain/verdict.ts';
import { type Claim, openEvidence, proveChange } from '../../../gates/change.ts';
import { untestedHunks as findUntestedHunks } from '../../../gates/hunks.ts';
import { describeGates, describePlan, section } from '../../kit/agents/describe.ts';
import { withDropped } from '../../kit/phase.ts';
import { has, treeOf, type With } from '../../kit/state/work.ts';
import { censorFor, unshippedOf, whyNotHeldOut } from '../held-out.ts';
import { escalateAtOnce, type Routed, route, type SprintContext, sprintPhase } from '../phase.ts';
import { phaseOrderOf, verifyPhase } from '../phase-order.ts';
import { testDiagnostician } from '../roles/test-diagnostician.ts';
import { planFrom } from '../roles/tester.ts';
import type { Agreed, Provable, Sprint } from '../state.ts';
import { redFailed, withRed, withTests } from './red-test.ts';

interface Diagnosis {
  sprint: Sprint;
  summary: string;
  findings: Finding[];
}

async function diagnose(context: SprintContext, sprint: With<Agreed, 'plan'>): Promise<Diagnosis> {
  const { plan } = sprint;
  const result = await context.fork(testDiagnostician, {
    task: 'Find out why these gates failed.',
    seesHeldOut: true,
    withDiff: true,
    objection: ({ held_out }) => whyNotHeldOut(sprint, held_out?.paths),
    sections: [
      section('tests', describePlan(plan)),
      section('gates', describeGates(sprint.gates)),
      // This is how an implementer disputes a test.
      section('implementer_says', [sprint.followUp?.summary ?? sprint.summary, sprint.notes].join('\n\n')),
    ],
  });
  const { report } = result;
  const hidden = plan.kind === 'tests' ? [...plan.heldOut.paths, ...(report.held_out?.paths ?? [])] : [];
  const censor = await censorFor(context, sprint, hidden, result.tree);
  const summary = censor(report.summary);
  const findings = report.findings.map(({ severity, text, path, line }) => ({
    severity,
    text: censor(text),
    ...(path && !hidden.some((secret) => path.endsWith(secret)) && { path, line }),
  }));

  const mended = await withTests(context, sprint, result, (paths) => {
    if (plan.kind !== 'tests') return plan;
    const {
      command = plan.command,
      held_out = plan.heldOut,
      canaries = plan.canaries,
      no_canary = plan.uncovered,
    } = report;
    return planFrom({ command, held_out, canaries, no_canary }, paths);
  });
  const unmended = withDropped(sprint, result);
  if (mended.testsTree === sprint.testsTree && JSON.stringify(mended.plan) === JSON.stringify(plan)) {
    return { sprint: unmended, summary, findings };
  }
  const proved = await withRed(context, mended);
  if (!proved.red.passed) {
    return {
      sprint: unmended,
      findings,
      summary: `${summary} Its change to the tests was discarded, since it failed the red gate.`,
    };
  }
  return {
    sprint: { ...proved, mends: [...sprint.mends, summary], attempts: [] },
    summary: `${summary} It mended the tests.`,
    findings,
  };
}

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
