import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import { isUnder } from '../checks/dead-checks.ts';
import { isBuild } from '../checks/order.ts';
import type { Planned } from '../checks/plan.ts';
import type { Run } from '../runtime/commands.ts';
import type { GateContext, Trees } from '../runtime/context.ts';
import { newFailuresIn, regressionsIn, type Tally, tallyOf } from '../runtime/tally.ts';
import { failingIn, MOST_SHARE, runAgain, runOnly } from './failed-tests.ts';
import { closestTests, isLong, type Suite } from './part.ts';

const brokenIn = (run: Run, before: Tally): TestResult[] =>
  regressionsIn(run, before).filter((test) => newFailuresIn(run, before).includes(test));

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
