import { type Check, isSameCheck } from '../../workspace/environment/checks.ts';
import { whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import { withScriptsOf } from '../checks/base-scripts.ts';
import { gaveVerdict } from '../checks/baseline.ts';
import { isUnder } from '../checks/dead-checks.ts';
import { type CheckRun, commandOf, inOrder } from '../checks/order.ts';
import { type Planned, planChecks } from '../checks/plan.ts';
import type { Claim } from '../proof/claim.ts';
import type { Canary } from '../proof/results.ts';
import { inCheckout, limitWithCanary, type Run } from '../runtime/commands.ts';
import { changedPaths, projectFor, type Trees } from '../runtime/context.ts';
import { GateRun, Unmet } from '../runtime/run-gate.ts';
import { compare, failuresOf, tallyOf, titlesOf } from '../runtime/tally.ts';
import { filesDefining } from '../runtime/test-files.ts';
import { code, codes } from '../runtime/words.ts';
import { closestTests, withOnlyTests } from '../suite/part.ts';
import { takesLong } from '../suite/regressions.ts';

interface Planted {
  /** The head with the canary's edit. */
  trees: Trees;
  canary: Canary;
  /** The held-out command's run on those trees. */
  failure: Run;
  /** The checks as they ran on the tree that ships. */
  checks: (CheckRun & Planned)[];
}

const covers = (check: Check, path: string): boolean => check.isTest && isUnder(check, path);

/** Runs `checks` as the checks gate did, so that nothing tells the two apart, until `isEnough` for a test check. */
async function runTestChecks(
  gate: GateRun,
  { trees, canary, checks: unedited }: Planted,
  { checks, label, isEnough }: { checks: Check[]; label: string; isEnough(ran: CheckRun): boolean },
): Promise<CheckRun[]> {
  const needed = checks.slice(0, checks.findLastIndex((check) => covers(check, canary.path)) + 1);
  if (needed.length === 0) return [];
  return inCheckout(gate.context, trees, async (shell) => {
    const runs: CheckRun[] = [];
    for (const check of needed) {
      const plain = unedited.find((ran) => isSameCheck(ran.check, check))?.run;
      const seconds = plain && limitWithCanary(gate.context, plain);
      const command = { ...commandOf(check), label: `${check.name}, ${label}`, seconds };
      if (plain?.earlier) await shell(command);
      const run = await shell(command);
      if (!covers(check, canary.path)) continue;
      runs.push({ check, run: gate.show(run) });
      if (isEnough({ check, run })) break;
    }
    return runs;
  });
}

/** The tests that the canary broke, as far as their names are the held-out file's alone. */
async function brokenByCanary({ context }: GateRun, { trees, canary, failure }: Planted): Promise<TestResult[]> {
  const broken: TestResult[] = [];
  for (const test of failuresOf(failure)) {
    const files = await filesDefining(context, trees.tree, { ...test, id: '' });
    if (files.length === 1 && files[0] === canary.path) broken.push(test);
  }
  return broken;
}

/** Fails where the scripts of the base, or the tester's, would have noticed what the head's do not. */
async function refuseNeuteredScripts(gate: GateRun, claim: Claim, planted: Planted): Promise<void> {
  const { context } = gate;
  const changed = await changedPaths(context, context.base, claim.tree);
  const broken = titlesOf(failuresOf(planted.failure));
  const tried = new Set([planted.trees.tree]);
  for (const source of [claim.testsTree, context.base]) {
    const checks = inOrder((await projectFor(context, source, changed)).checks).filter(
      (check) => !claim.baseline.checks.some((before) => isSameCheck(check, before) && !gaveVerdict(before)),
    );
    const { tree, paths } = await withScriptsOf(context, { source, checks }, planted.trees.tree);
    if (tried.has(tree)) continue;
    tried.add(tree);
    const notices = ({ check, run }: CheckRun): boolean => {
      if (run.passed) return false;
      if (broken.length > 0 && run.tests.length > 0) return failuresOf(run).some(({ title }) => broken.includes(title));
      const before = claim.baseline.checks.find((other) => isSameCheck(check, other));
      return whyItFailed(run) === 'tests' && compare(run, before) === 'worse';
    };
    const restored = { ...planted, trees: { ...planted.trees, tree } };
    const label = 'with a canary and its earlier scripts';
    if ((await runTestChecks(gate, restored, { checks, label, isEnough: notices })).some(notices)) {
      throw new Unmet(
        `The repository's \`test\` check no longer fails when a test does, and it did before ${codes(paths)} changed. Put its script and the runner's configuration back.`,
      );
    }
  }
}

/** The checks that ended. One that was narrowed to the tests that ship must take in the held-out ones too. */
async function checksFor({ context }: GateRun, claim: Claim, { checks }: Planted): Promise<Check[]> {
  const ended = checks.filter(({ run }) => !run.timedOut);
  const isWidened = claim.unshipped?.length && ended.some(({ isNarrowed }) => isNarrowed);
  const { planned = [] } = isWidened ? await planChecks(context, claim) : {};
  return ended.map(
    ({ check, isNarrowed }) =>
      (isNarrowed && planned.find((one) => one.isNarrowed && one.check.name === check.name)?.check) || check,
  );
}

/**
 * A long suite first runs with only the new tests and those that the change can affect. Its scripts must be the base's,
 * since new ones could tell this run from a whole one.
 */
async function noticesWithFewerTests(gate: GateRun, claim: Claim, planted: Planted, checks: Check[]): Promise<boolean> {
  const { context } = gate;
  if (!planted.checks.some((ran) => takesLong(context, ran) && !ran.isNarrowed)) return false;
  if ((await withScriptsOf(context, { source: context.base, checks }, claim.tree)).paths.length > 0) return false;
  const files = [planted.canary.path, ...(await closestTests(context, claim.tree))];
  const runOn = async (tree: string, label: string): Promise<Run | undefined> => {
    const trees = await withOnlyTests(context, { ...planted.trees, tree }, files);
    // Only a run that settles the matter is evidence.
    const unshown = new GateRun(context);
    const isEnough = ({ run }: CheckRun): boolean => !run.passed;
    return trees && (await runTestChecks(unshown, { ...planted, trees }, { checks, label, isEnough })).at(-1)?.run;
  };
  const run = await runOn(planted.trees.tree, 'with a canary and only the affected tests');
  if (!run || run.passed || run.timedOut) return false;
  const wanted = titlesOf(await brokenByCanary(gate, planted));
  const isNamed = failuresOf(run).some(({ title }) => wanted.includes(title));
  if (!isNamed && !(await runOn(claim.tree, 'with only the affected tests'))?.passed) return false;
  gate.show(run);
  return true;
}

/** The repository's own `test` check is what guards the change from now on, so it must fail with a canary too. */
export async function checkNoticesCanary(gate: GateRun, claim: Claim, planted: Planted): Promise<void> {
  const checks = await checksFor(gate, claim, planted);
  if (await noticesWithFewerTests(gate, claim, planted, checks)) return;
  const isWorseThan = (plain: CheckRun[], { check, run }: CheckRun): boolean => {
    const unedited = plain.find((ran) => ran.check.name === check.name && ran.check.cwd === check.cwd)?.run;
    return !run.passed && !run.timedOut && compare(run, unedited && tallyOf(unedited)) === 'worse';
  };
  const notices = (ran: CheckRun): boolean => isWorseThan(planted.checks, ran);
  const runs = await runTestChecks(gate, planted, { checks, label: 'with a canary', isEnough: notices });
  const noticed = runs.find(notices);
  if (noticed) {
    const wanted = titlesOf(failuresOf(planted.failure));
    if (!claim.unshipped?.length || failuresOf(noticed.run).some(({ title }) => wanted.includes(title))) return;
    // No test's name ties the failure to the canary, and the check may fail on the held-out files as they are.
    const unedited = { ...planted, trees: { ...planted.trees, tree: claim.tree } };
    const isEnough = ({ check }: CheckRun): boolean => check === noticed.check;
    const plain = await runTestChecks(gate, unedited, { checks, label: 'with the held-out tests', isEnough });
    if (isWorseThan(plain, noticed)) return;
    return gate.doubt(
      `The check ${code(noticed.check.name)} fails on the held-out files with or without a canary, so it is not shown to run the new tests.`,
    );
  }

  await refuseNeuteredScripts(gate, claim, planted);
  const broken = titlesOf(await brokenByCanary(gate, planted));
  for (const { check, run } of runs) {
    const same = run.tests.filter(({ title, outcome }) => broken.includes(title) && outcome !== 'skipped');
    if (same.length > 0 && same.every(({ outcome }) => outcome === 'passed')) {
      throw new Unmet(
        `Under the check ${code(check.name)} a test passes although its expected value was made wrong. The change keeps tests from failing there.`,
      );
    }
  }
  gate.doubt(
    runs.length === 0
      ? 'No `test` check ran the new tests, so it is not shown that anything runs them after the merge.'
      : `The check ${codes(runs.map(({ check }) => check.name))} does not fail when a new test does, even as the base configures it. It may not run the new tests.`,
  );
}
