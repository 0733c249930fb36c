import { CONFIG_PATH } from '../../domain/config/config.ts';
import type { Project } from '../../workspace/project.ts';
import { type Change, shippedTree, treesOf } from '../proof/claim.ts';
import type { GateResult } from '../proof/results.ts';
import { inCheckout, type Run, withRetry } from '../runtime/commands.ts';
import { changedPaths, type GateContext, projectAt, type Trees } from '../runtime/context.ts';
import { type GateRun, runGate, Unmet } from '../runtime/run-gate.ts';
import { compare, tallyOf } from '../runtime/tally.ts';
import { code, codes } from '../runtime/words.ts';
import { type CheckRun, commandOf } from './baseline.ts';
import { lostTests } from './lost-tests.ts';
import { type CheckPlan, isLintConfig, type Planned, planChecks } from './plan.ts';
import { rerunBaseVersions } from './rerun.ts';
import { type CheckVerdict, verdictOn } from './verdict.ts';

type Judged = Planned & CheckRun & CheckVerdict;

function doubtCoverage(gate: GateRun, { stacks, checks, warnings, notRun }: Project): void {
  gate.doubt(...warnings, ...notRun);
  if (checks.some(({ isTest }) => isTest)) return;
  const isUnknown = stacks.length === 0 && !gate.context.config.checks;
  const cause = isUnknown ? 'The stack is unknown, so no build, lint or test check ran' : 'No `test` check ran';
  gate.doubt(
    `${cause}, and a regression would not be seen. Add \`checks: {test: "your test command"}\` to ${code(CONFIG_PATH)}${isUnknown ? ', and `setup: "your install command"` if it needs one' : ''}.`,
  );
}

async function runChecks(context: GateContext, trees: Trees, planned: Planned[]): Promise<Judged[]> {
  if (planned.length === 0) return [];
  return inCheckout(context, trees, async (shell) => {
    const judged: Judged[] = [];
    for (const one of planned) {
      const isSettled = (first: Run): boolean =>
        (first.findings.length > 0 && first.tests.length === 0) || compare(first, one.before) !== 'worse';
      const run = await withRetry(shell, commandOf(one.check), isSettled);
      const verdict = await verdictOn(context, trees.tree, one, run);
      judged.push({ ...one, run, ...verdict });
      if (run.timedOut && verdict.is === 'worse') break;
    }
    return judged;
  });
}

const faultsOf = (judged: Judged[]): Judged[] => judged.filter(({ is }) => is === 'worse');
const sentencesOf = (judged: Judged[]): string[] => judged.flatMap(({ says }) => says ?? []);

async function refuseLostTests(gate: GateRun, tree: string, plan: CheckPlan, testRuns: Run[]): Promise<void> {
  const { onBase, preparation } = plan;
  if ([...onBase.filter(({ isTest }) => isTest), ...testRuns.map(tallyOf)].some(({ truncated }) => truncated)) {
    return gate.doubt('The output of a check passed the limit, so tests that stopped running would not be seen.');
  }
  const now = testRuns.flatMap(({ tests }) => tests);
  const lost = await lostTests(gate.context, tree, now, { checks: onBase, preparation });
  if (lost.silenced.length > 0) {
    throw new Unmet(
      `Tests that passed on the base are skipped or no longer run, although nothing in their own files asks for that: ${codes(lost.silenced)}.`,
    );
  }
  if (lost.unexplained.length) gate.doubt(`Tests that the base ran no longer run: ${codes(lost.unexplained)}.`);
}

function summaryOf(judged: Judged[]): string {
  const names = (wanted: CheckVerdict['is']): string =>
    judged
      .filter(({ is }) => is === wanted)
      .map(({ check, isNarrowed }) => `${code(check.name)}${isNarrowed ? ' (only the affected tests)' : ''}`)
      .join(', ');
  const [passing, same] = [names('passes'), names('same')];
  const subject = judged.every(({ is }) => is === 'passes') ? 'The' : 'These';
  return [passing && `${subject} checks pass: ${passing}.`, same && `Nothing newly fails in ${same}.`].join(' ').trim();
}

/** Judges the tree that ships. `runs` are its own checks, in the order in which they ran. */
export async function proveChecks(
  context: GateContext,
  whole: Change,
): Promise<{ result: GateResult; runs: (CheckRun & Planned)[] }> {
  const claim = { ...whole, tree: await shippedTree(context, whole) };
  let runs: Judged[] = [];
  const result = await runGate(context, 'checks', async (gate) => {
    const trees = await treesOf(context, claim.tree, claim.plan);
    const project = await projectAt(context, claim.tree);
    const plan = await planChecks(context, claim);
    doubtCoverage(gate, project);
    gate.doubt(...plan.notProved);

    runs = await runChecks(context, trees, plan.planned);
    for (const { run, shown } of runs) gate.show(shown ?? run);
    gate.doubt(...sentencesOf(runs.filter(({ is }) => is !== 'worse')));
    if (faultsOf(runs).length > 0) throw new Unmet(sentencesOf(faultsOf(runs)).join(' '));

    // A narrowed command differs from the base's only in the files that the change adds.
    const onBase = plan.onBase.map((before) => ({
      ...before,
      ...plan.planned.find((one) => one.isNarrowed && one.before === before)?.check,
    }));
    await refuseLostTests(gate, claim.tree, plan, await rerunBaseVersions(gate, claim, { trees, onBase, runs }));

    const lintConfigs = (await changedPaths(context, context.base, claim.tree)).filter(isLintConfig);
    if (lintConfigs.length) gate.doubt(`The rules that checks apply were changed: ${codes(lintConfigs)}.`);
    const none =
      project.checks.length === 0 ? 'No check was found for this change.' : 'No check could be compared with the base.';
    return summaryOf(runs) || gate.withoutTick(none);
  });
  return { result, runs };
}
