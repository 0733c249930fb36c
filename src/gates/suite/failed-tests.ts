import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import { isUnder } from '../checks/dead-checks.ts';
import { isBuild } from '../checks/order.ts';
import type { Planned } from '../checks/plan.ts';
import type { Run } from '../runtime/commands.ts';
import type { GateContext, Trees } from '../runtime/context.ts';
import { failuresOf, newFailuresIn, regressionsIn, type Tally, tallyOf } from '../runtime/tally.ts';
import { narrowCommand } from '../runtime/test-command.ts';
import { filesDefining } from '../runtime/test-files.ts';
import { closestTests, isLong, runPart, type Suite, withOnlyTests } from './part.ts';

/** Each look-up reads the whole tree. */
const MOST_LOOKED_UP = 20;
/** A part of the suite is a saving only while it is a small one. */
const MOST_SHARE = 1 / 4;
const LEAST_SECONDS = 5;

/** Runs only `files`, by the check's own command if it can be, and for a share of the time that the whole takes. */
async function runOnly(
  context: GateContext,
  trees: Trees,
  suite: Suite,
  { files, label, wholeMs }: { files: string[]; label: string; wholeMs: number },
): Promise<Run | undefined> {
  if (files.length === 0) return undefined;
  const limits = { label, seconds: Math.max(LEAST_SECONDS, Math.ceil((wholeMs * MOST_SHARE) / 1000)) };
  const fewer = await withOnlyTests(context, trees, files);
  if (fewer) return runPart(context, fewer, suite, limits);
  const run = await narrowCommand(context, trees.tree, files);
  if (!run) return undefined;
  return runPart(context, trees, { ...suite, check: { name: suite.check.name, run, cwd: '.', isTest: true } }, limits);
}

/** Runs the files that define `tests`. */
async function runAgain(
  context: GateContext,
  trees: Trees,
  suite: Suite,
  { tests, wholeMs }: { tests: TestResult[]; wholeMs: number },
): Promise<Run | undefined> {
  const files = await Promise.all(
    tests.slice(0, MOST_LOOKED_UP).map((test) => filesDefining(context, trees.tree, test)),
  );
  return runOnly(context, trees, suite, { files: [...new Set(files.flat())], label: 'the failed tests', wholeMs });
}

const failingIn = (run: Run | undefined, tests: TestResult[]): TestResult[] =>
  tests.filter(({ id }) => run && failuresOf(run).some((failure) => failure.id === id));

const brokenIn = (run: Run, before: Tally): TestResult[] =>
  regressionsIn(run, before).filter((test) => newFailuresIn(run, before).includes(test));

/** Whether each test that failed in a long `run` fails again without the others, which then need not run again. */
export async function failsAgain(context: GateContext, trees: Trees, suite: Suite, run: Run): Promise<boolean> {
  const tests = failuresOf(run);
  if (!suite.check.isTest || !isLong(context, run.durationMs) || tests.length === 0) return false;
  const again = await runAgain(context, trees, suite, { tests, wholeMs: run.durationMs });
  return failingIn(again, tests).length === tests.length;
}

/** A test check on a change, with what the base is set up with. */
export interface Comparison {
  trees: Trees;
  base: Trees;
  planned: Planned;
  earlier: Planned[];
}

const suiteOf = ({ planned, earlier }: Comparison): Suite => ({
  check: planned.check,
  earlier: earlier.map(({ check }) => check),
});

export const takesLong = (context: GateContext, { check, before }: Planned): boolean =>
  check.isTest && before !== undefined && isLong(context, before.evidence.durationMs);

/**
 * The tests that `run` shows to be broken, and that fail again without the rest of the suite. Run in that way they must
 * also pass on the base, since a test may need others to have run.
 */
export async function surelyBrokenIn(context: GateContext, compared: Comparison, run: Run): Promise<TestResult[]> {
  const { before } = compared.planned;
  if (!before || !takesLong(context, compared.planned)) return [];
  const [suite, wholeMs] = [suiteOf(compared), before.evidence.durationMs];
  const suspects = brokenIn(run, before);
  const again = await runAgain(context, compared.trees, suite, { tests: suspects, wholeMs });
  const tests = failingIn(again, suspects);
  const onBase = await runAgain(context, compared.base, { ...suite, check: before }, { tests, wholeMs });
  return again && onBase
    ? tests.filter(({ id }) => brokenIn(again, tallyOf(onBase)).some((test) => test.id === id))
    : [];
}

/** Runs the tests that the change can affect. A result means that it breaks some, so the whole suite can wait. */
export async function earlyFailure(
  context: GateContext,
  compared: Comparison,
): Promise<{ run: Run; broken: TestResult[] } | undefined> {
  const { trees, planned, earlier } = compared;
  const wholeMs = planned.before?.evidence.durationMs ?? 0;
  const buildMs = earlier.reduce(
    (sum, one) => sum + (isBuild(one.check) ? (one.before?.evidence.durationMs ?? 0) : 0),
    0,
  );
  if (!takesLong(context, planned) || planned.isNarrowed || buildMs > wholeMs * MOST_SHARE) return undefined;
  const old = await context.repository.entries(context.base);
  const files = (await closestTests(context, trees.tree)).filter(
    (path) => old.has(path) && isUnder(planned.check, path),
  );
  const run = await runOnly(context, trees, suiteOf(compared), { files, label: 'only the affected tests', wholeMs });
  const broken = run ? await surelyBrokenIn(context, compared, run) : [];
  return run && broken.length > 0 ? { run, broken } : undefined;
}
