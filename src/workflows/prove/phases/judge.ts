import { ForkFailure } from '../../../agent/failure.ts';
import { oneLine } from '../../../domain/text/text.ts';
import { failed, passed, type Ruling } from '../../../domain/verdict.ts';
import type { Step } from '../../../engine/workflow.ts';
import { openEvidence } from '../../../gates/change.ts';
import { findSurvivors } from '../../../gates/mutants/search.ts';
import { isUnexplained, type Probe } from '../../../gates/probes.ts';
import { type Claim, testsIn } from '../../../gates/proof/claim.ts';
import type { GateResult } from '../../../gates/proof/results.ts';
import { codes } from '../../../gates/runtime/words.ts';
import { proveTheirs } from '../../../gates/theirs.ts';
import { type Result, record } from '../../kit/loop.ts';
import { withChanges } from '../../kit/phase.ts';
import { has, roundsOf, treeOf } from '../../kit/state/work.ts';
import { gather } from '../../kit/trees.ts';
import { type SprintContext, sprintContext, sprintPhase } from '../../sprint/phase.ts';
import { diagnose } from '../../sprint/phases/diagnose.ts';
import { tryAsUser, unexplainedIn } from '../../sprint/phases/judges.ts';
import { claimOf } from '../../sprint/phases/verify.ts';
import { askForCode } from '../../sprint/phases/write-code.ts';
import { describeComparison } from '../../sprint/probes.ts';
import { implementer } from '../../sprint/roles/implementer.ts';
import type { Provable } from '../../sprint/state.ts';
import { keepTests } from '../kept-tests.ts';
import { withResult } from '../result.ts';
import { actionOf, isMending, type Located } from '../state.ts';
import { joinTests } from '../trees.ts';

type Judged = Located & Provable;

/** How often the tests may be mended in one round, and how many rounds a mend of the change gets. */
const MOST_MENDS = 3;
const MOST_ROUNDS = 3;

/** The gates whose failure may be the fault of the tests or the contract. */
const OURS = ['green', 'held-out', 'canary', 'criteria'];

const WEIGH =
  'The change is someone’s pull request, and the contract and the tests were written without sight of it. Weigh each failure against the <story>, which alone says what was asked. Mend the tests that are wrong or that demand one form where the Story allows several, and set aside the remote cases. An `exec` criterion that is itself faulty or remote goes under `set_aside` with its id. If you do either, the gates run again. Give under `unmet` each criterion that a blocking fault breaks, with the input, the result and the right result: people read that field and no implementer does, so there alone you may quote any test. Change no file of the pull request, and leave the repository’s own checks to their gate.';

const TRY =
  'The change is someone’s pull request. Try it as its user would, and rule on every criterion. If the <story> asks for something that the change does not do and that no criterion states, fail the nearest criterion. A fail counts only where code can show it: by a probe of that criterion which exits with an error, or by a probe with no criterion whose result the change has altered.';

async function claimAbout(context: SprintContext, prove: Judged): Promise<Claim & { theirs: string }> {
  const unshipped = testsIn(prove.plan)?.heldOut.paths;
  return { ...(await claimOf(context, prove)), theirs: prove.theirs, unshipped, red: prove.red };
}

async function withGates(context: SprintContext, before: Judged): Promise<Judged> {
  const prove = { ...before, tree: await context.share((await joinTests(context, before)).tested) };
  const results = await proveTheirs(context.gateContext, await claimAbout(context, prove));
  return { ...prove, gatesTree: prove.tree, gates: [...(prove.red ? [prove.red] : []), ...results] };
}

const failuresIn = ({ gates }: Judged): GateResult[] => gates.filter((gate) => !gate.passed);

const warned = <State extends Judged>(prove: State, warning: string): State => ({
  ...prove,
  warnings: [...new Set([...prove.warnings, warning])],
});

/** What the gates saw stands without a model, so one that breaks down is only noted. */
function reasonOf(error: unknown): string {
  if (error instanceof ForkFailure && error.kind !== 'budget') return oneLine(error.message);
  throw error;
}

/** Ends the judging of a tree that has failed: with a mend of it where one was asked for, and else with the result. */
async function afterFailure(
  context: SprintContext,
  before: Judged,
  phase: string,
  result: Result,
): Promise<Step<Judged, 'implement' | 'conclude'>> {
  const { work, round } = record(before, phase, result);
  const prove = isMending(work) ? work : await withResult(context, work);
  if (!isMending(prove) || roundsOf(prove, 'implement') >= MOST_ROUNDS) return { to: 'conclude', state: prove };
  const loop = { back: 'implement', limit: MOST_ROUNDS };
  const failures = { ...prove.failures, [phase]: roundsOf(prove, 'implement') };
  return {
    to: 'implement',
    state: { ...prove, failures, feedback: { ...round, evidence: result.evidence ?? [], loop } },
  };
}

export const verify = sprintPhase(async (context, before: Judged) => {
  let prove = await withGates(context, { ...before, acceptance: undefined, feedback: undefined });
  let verdict = failed('');
  const paths = await context.repository.changedPaths(prove.base.commit, prove.theirs);
  for (let mends = 0; failuresIn(prove).some(({ gate }) => OURS.includes(gate)) && has(prove, 'plan'); mends++) {
    const asked = { task: WEIGH, theirs: paths, label: `try-${mends + 1}` };
    const diagnosis = await diagnose(sprintContext(context, prove), prove, asked).catch(reasonOf);
    if (typeof diagnosis === 'string') {
      prove = warned(prove, `No model has weighed this failure, so a test may be at fault. ${diagnosis}`);
      break;
    }
    const { sprint, isMended, summary, findings, unmet } = diagnosis;
    if (!isMended || mends === MOST_MENDS) {
      verdict = { verdict: 'fail', summary, findings };
      prove = { ...prove, acceptance: { ...verdict, criteria: unmet }, rulingsTree: treeOf(prove) };
      break;
    }
    prove = await withGates(context, sprint);
  }
  const failures = failuresIn(prove);
  const isShown = actionOf(prove) !== undefined || failures.some(({ gate }) => gate === 'held-out');
  await keepTests(context, prove, isShown);
  if (failures.length === 0) {
    const { work } = record(prove, 'verify-test', passed('Every gate passed.'));
    // The head that has the tests is proved in full afterwards.
    return actionOf(work) === 'add-tests'
      ? { to: 'conclude' as const, state: await withResult(context, work) }
      : { to: 'e2e-evaluate' as const, state: work };
  }
  const open = openEvidence(prove.gates);
  const { findings } = failed(
    '',
    open.map(({ summary }) => summary),
  );
  return afterFailure(context, prove, 'verify-test', {
    verdict: 'fail',
    summary: `Failed gates: ${failures.map(({ gate }) => gate).join(', ')}. ${verdict.summary}`.trim(),
    findings: [...verdict.findings, ...findings],
    evidence: open.flatMap(({ evidence }) => evidence),
  });
});

const showsFailure = ({ id }: Ruling, { criterion, result, after }: Probe): boolean =>
  criterion === id.toUpperCase() && result !== 'varies' && after.exitCode !== 0;

/** A model's doubt that no command bears out is a note. */
export const evaluate = sprintPhase(async (context, before: Judged) => {
  await gather(context, { trees: [before.theirs] });
  const tried = await tryAsUser(context, before, TRY, before.theirs).catch(reasonOf);
  if (typeof tried === 'string')
    return { to: 'untested-hunks' as const, state: warned(before, `No model has tried the change. ${tried}`) };
  const { acceptance: report } = tried;
  const probes = tried.probes.results;
  const failing = report.criteria.filter(({ verdict }) => verdict === 'fail');
  const shown = probes.filter((probe) => failing.some((ruling) => showsFailure(ruling, probe)));
  const doubted = failing.filter((ruling) => !probes.some((probe) => showsFailure(ruling, probe)));
  const blocking = [...shown, ...probes.filter(isUnexplained)];
  const prove = doubted.reduce(
    (state, { id, evidence }) => warned(state, `A model doubts ${id}, but no command shows a fault: ${evidence}`),
    {
      ...tried,
      acceptance: {
        ...report,
        verdict: blocking.length > 0 ? ('fail' as const) : ('pass' as const),
        criteria: report.criteria.filter((ruling) => !doubted.includes(ruling)),
      },
    },
  );
  if (blocking.length === 0)
    return { to: 'untested-hunks' as const, state: record(prove, 'e2e-evaluate', prove.acceptance).work };
  const gate = {
    ...{ gate: 'probes', passed: false, notProved: [] },
    summary: `These commands show a fault: ${codes(blocking.map(({ command }) => command))}.`,
    evidence: blocking.flatMap((probe) => [probe.before, probe.after]),
  };
  const { findings } = failed('', [...shown.map(describeComparison), ...unexplainedIn(probes)]);
  return afterFailure(context, { ...prove, gates: [...prove.gates, gate] }, 'e2e-evaluate', {
    ...prove.acceptance,
    findings: [...report.findings, ...findings],
  });
});

export const mutate = sprintPhase(async (context, prove: Judged) => {
  // A mend is proved in full once it is the head.
  if (isMending(prove)) return { to: 'conclude' as const, state: prove };
  await gather(context, { trees: [prove.theirs] });
  const hunks = await findSurvivors(context.gateContext, await claimAbout(context, prove));
  return { to: 'conclude' as const, state: await withResult(context, { ...prove, hunks }) };
});

const MEND =
  'Your checkout has someone’s pull request for this contract, and tests that it fails. Mend it with the smallest change that keeps its author’s design. Your summary covers your mend alone, and its first sentence, of at most 60 characters, becomes the commit’s subject.';

export const mend = sprintPhase(async (context, before: Judged) => {
  const result = await context.fork(implementer, { ...(await askForCode(context, before)), task: MEND });
  await gather(context, { trees: [before.theirs] });
  const theirs = await context.share(await context.repository.overlay(before.theirs, result.tree, result.kept));
  const { summary } = result.report;
  const { work } = record(await withChanges(context, before, result), 'implement', passed(summary));
  return { to: 'verify-test' as const, state: { ...work, theirs, summary } };
});
