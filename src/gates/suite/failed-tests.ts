import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import type { Run } from '../runtime/commands.ts';
import type { GateContext, Trees } from '../runtime/context.ts';
import { failuresOf } from '../runtime/tally.ts';
import { narrowCommand } from '../runtime/test-command.ts';
import { filesDefining } from '../runtime/test-files.ts';
import { isLong, runPart, type Suite, withOnlyTests } from './part.ts';

/** Each look-up reads the whole tree. */
const MOST_LOOKED_UP = 20;
/** A part of the suite is a saving only while it is a small one. */
export const MOST_SHARE = 1 / 4;
const LEAST_SECONDS = 5;

/** Runs only `files`, by the check's own command if it can be, and for a share of the time that the whole takes. */
export async function runOnly(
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
export async function runAgain(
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

export const failingIn = (run: Run | undefined, tests: TestResult[]): TestResult[] =>
  tests.filter(({ id }) => run && failuresOf(run).some((failure) => failure.id === id));

/** Whether each test that failed in a long `run` fails again without the others, which then need not run again. */
export async function failsAgain(context: GateContext, trees: Trees, suite: Suite, run: Run): Promise<boolean> {
  const tests = failuresOf(run);
  if (!suite.check.isTest || !isLong(context, run.durationMs) || tests.length === 0) return false;
  const again = await runAgain(context, trees, suite, { tests, wholeMs: run.durationMs });
  return failingIn(again, tests).length === tests.length;
}
