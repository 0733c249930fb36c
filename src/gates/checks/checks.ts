import { CONFIG_PATH } from '../../domain/config/config.ts';
import type { Check } from '../../workspace/environment/checks.ts';
import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import type { Project } from '../../workspace/project.ts';
import { type Change, shippedTree, treesOf } from '../proof/claim.ts';
import type { GateResult } from '../proof/results.ts';
import { type Run, withRetry } from '../runtime/commands.ts';
import { changedPaths, type GateContext, projectAt, type Trees } from '../runtime/context.ts';
import { type GateRun, runGate, Unmet } from '../runtime/run-gate.ts';
import { compare, tallyOf } from '../runtime/tally.ts';
import { code, codes } from '../runtime/words.ts';
import { earlyFailure, surelyBrokenIn, takesLong } from '../suite/regressions.ts';
import { runOrReuse } from '../suite/reuse.ts';
import { lostTests } from './lost-tests.ts';
import type { CheckRun } from './order.ts';
import { type CheckPlan, isLintConfig, type Planned, planChecks } from './plan.ts';
import { rerunBaseVersions } from './rerun.ts';
import { type CheckVerdict, verdictOn, verdictOnPart } from './verdict.ts';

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

async function runChecks(context: GateContext, trees: Trees, { planned, preparation }: CheckPlan): Promise<Judged[]> {
  if (planned.length === 0) return [];
  const base = { tree: context.base, preparation };
  const plannedFor = (check: Check): Planned => planned.find((one) => one.check === check) ?? { check };
  const early = new Map<Run, TestResult[]>();
  const runs = await runOrReuse(
    context,
    trees,
    planned.map(({ check }) => check),
    {
      isUsable: (check, run) => !early.has(run) && ['passes', 'same'].includes(compare(run, plannedFor(check).before)),
      isLast: async ({ check, run }) =>
        run.timedOut &&
        !early.has(run) &&
        (await verdictOn(context, trees.tree, plannedFor(check), run)).is === 'worse',
      async run(shell, command, { check, earlier }) {
        const compared = { trees, base, planned: plannedFor(check), earlier: earlier.map(plannedFor) };
        const failure = await earlyFailure(context, compared);
        if (failure) {
          early.set(failure.run, failure.broken);
          return failure.run;
        }
        const isSettled = async (first: Run): Promise<boolean> =>
          (first.findings.length > 0 && first.tests.length === 0) ||
          compare(first, compared.planned.before) !== 'worse' ||
          (await surelyBrokenIn(context, compared, first)).length > 0;
        return withRetry(shell, command, isSettled);
      },
    },
  );
  const judged: Judged[] = [];
  for (const { check, run } of runs) {
    const [one, broken] = [plannedFor(check), early.get(run)];
    const verdict = broken ? verdictOnPart(one, broken) : await verdictOn(context, trees.tree, one, run);
    judged.push({ ...one, run, ...verdict });
  }
  return judged;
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

const reuseOf = (judged: Judged[], tree: string): string[] =>
  judged.flatMap(({ check, run: { ranOn = tree } }) =>
    ranOn === tree
      ? []
      : `${code(check.name)} ran on the tree ${code(ranOn.slice(0, 12))}, which differs from this one only in documents that it did not open, or in our records.`,
  );

/**
 * Judges the tree that ships. `runs` are its own checks, in the order in which they ran. They are missing where a check
 * fails and the suite is long, so that no more time goes into it this round.
 */
export async function proveChecks(
  context: GateContext,
  whole: Change,
): Promise<{ result: GateResult; runs: (CheckRun & Planned)[] | undefined }> {
  const claim = { ...whole, tree: await shippedTree(context, whole) };
  let runs: Judged[] = [];
  const result = await runGate(context, 'checks', async (gate) => {
    const trees = await treesOf(context, claim.tree, claim.plan);
    const project = await projectAt(context, claim.tree);
    const plan = await planChecks(context, claim);
    doubtCoverage(gate, project);
    gate.doubt(...plan.notProved);

    runs = await runChecks(context, trees, plan);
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
    const reuse = reuseOf(runs, await context.repository.treeOf(claim.tree));
    return [summaryOf(runs) || gate.withoutTick(none), ...reuse].join(' ');
  });
  const isGivenUp = faultsOf(runs).length > 0 && runs.some((ran) => takesLong(context, ran));
  return { result, runs: isGivenUp ? undefined : runs };
}
