import { posix } from 'node:path';
import {
  compileErrorsIn,
  judgedTests,
  ranNoTests,
  whyItFailed,
} from '../../workspace/environment/test-results/failures.ts';
import { linesOf } from '../../workspace/environment/test-results/results.ts';
import { countsOf, type TestCounts } from '../../workspace/environment/test-results/runner.ts';
import { type Baseline, standingOf } from '../checks/baseline.ts';
import { type Command, limitAfter, type Run, runAlone } from '../runtime/commands.ts';
import { type GateContext, remembered, type Trees } from '../runtime/context.ts';
import { failedIn, failuresOf, tallyOf, titlesOf } from '../runtime/tally.ts';
import { writtenTests } from './written-tests.ts';

/** A tester's command, which may run old tests beside the new ones, on the base with the new tests. */
export interface NewTests extends Trees {
  command: Command;
  baseline: Baseline | undefined;
}

const SAYS_ERROR = /\b(?:error|fatal|cannot|could not|requires?)\b|(?:Error|Exception)\b/i;

/** The same command on the base, without the new tests. */
function runWithout(context: GateContext, { command }: NewTests, like: Run): Promise<Run> {
  return remembered(context, context.base, `run ${command.run}`, () =>
    runAlone(context, { tree: context.base }, { ...command, seconds: limitAfter(context, like.durationMs) }),
  );
}

const totalsOf = ({ counts, tests }: Run): TestCounts => counts ?? countsOf(tests);

/** Every test that fails in `run` is an old one, which fails on the base as well. */
async function failsOnlyInOldTests(context: GateContext, tests: NewTests, run: Run): Promise<boolean> {
  const failures = failuresOf(run);
  if (run.timedOut || failures.length === 0 || totalsOf(run).failed > failures.length) return false;
  if ((await writtenTests(context, tests.tree, failures)).length > 0) return false;
  const changed = await context.repository.changedPaths(context.base, tests.tree);
  const isNewFile = (id: string): boolean => changed.some((path) => id.includes(posix.basename(path)));
  if (run.tests.some(({ isWhole, id }) => isWhole && isNewFile(id))) return false;
  const known = (tests.baseline?.checks ?? []).map(failedIn);
  const unknown = failures.filter((test) => !known.some((hasFailed) => hasFailed(test)));
  return unknown.length === 0 || unknown.every(failedIn(tallyOf(await runWithout(context, tests, run))));
}

/** The command fails, but only in old tests, and the new ones are seen to pass. */
export async function passesButForOldTests(context: GateContext, tests: NewTests, run: Run): Promise<boolean> {
  if (run.passed || !(await failsOnlyInOldTests(context, tests, run))) return false;
  const written = await writtenTests(context, tests.tree, run.tests);
  if (written.length > 0) return written.some(({ outcome }) => outcome === 'passed');
  const without = await runWithout(context, tests, run);
  return judgedTests(without) && totalsOf(run).passed > totalsOf(without).passed;
}

const outputOf = ({ stdout, stderr }: Pick<Run, 'stdout' | 'stderr'>): string => `${stdout}\n${stderr}`;

const withoutTimes = (lines: string[]): string[] =>
  lines.map((line) => line.replace(/\b\d[\d.:]* ?(?:m?s|seconds)\b/g, '').trim()).filter(Boolean);

function isAllIn(lines: string[], outputs: string[]): boolean {
  const known = new Set(withoutTimes(outputs.flatMap((output) => linesOf(output))));
  const own = withoutTimes(lines);
  return own.length > 0 && own.every((line) => known.has(line));
}

/** It does not compile or start, and says what the base says without the new tests. */
async function hasBasesError(context: GateContext, tests: NewTests, run: Run): Promise<boolean> {
  const isCompileError = whyItFailed(run) === 'compile-error';
  const output = outputOf(run);
  const lines = linesOf(output);
  const errors = isCompileError ? compileErrorsIn(output) : lines.filter((line) => SAYS_ERROR.test(line));
  const broken = (tests.baseline?.checks ?? []).filter(
    (check) => standingOf(check) === 'dead' || (isCompileError && !check.passed),
  );
  const said = broken.map(({ evidence }) => outputOf(evidence));
  if (isAllIn(errors, said)) return true;

  // A command that names a new file cannot run without it.
  const changes = await context.repository.changes(context.base, tests.tree);
  if (changes.some(({ path, status }) => status === 'added' && tests.command.run.includes(path))) return false;
  const without = await runWithout(context, tests, run);
  if (without.passed || whyItFailed(without) !== whyItFailed(run)) return false;
  return isAllIn(isCompileError ? errors : lines, [outputOf(without)]);
}

/** How the base would have failed without the new tests, if it would. */
export async function failureOfBase(
  context: GateContext,
  tests: NewTests,
  run: Run,
): Promise<'tests' | 'error' | undefined> {
  if (await failsOnlyInOldTests(context, tests, run)) return 'tests';
  return !judgedTests(run) && (await hasBasesError(context, tests, run)) ? 'error' : undefined;
}

/** The new tests that `run` skips, as far as it names them, and whether no new test ran. */
export async function skippedIn(
  context: GateContext,
  tests: NewTests,
  run: Run,
): Promise<{ names: string[]; isAll: boolean } | undefined> {
  const counts = totalsOf(run);
  if (counts.skipped === 0 && !run.tests.some(({ outcome }) => outcome === 'skipped')) return undefined;
  const written = await writtenTests(context, tests.tree, run.tests);
  const names = titlesOf(written.filter(({ outcome }) => outcome === 'skipped'));
  if (written.length > names.length) return names.length > 0 ? { names, isAll: false } : undefined;
  // A filter that matches no name leaves the old tests skipped too.
  if (ranNoTests(run)) return names.length > 0 || run.tests.length === 0 ? { names, isAll: true } : undefined;

  // Tests with generated names, or none, show only in the counts.
  const without = await runWithout(context, tests, run);
  if (!judgedTests(without)) return names.length > 0 ? { names, isAll: true } : undefined;
  const before = totalsOf(without);
  if (names.length === 0 && counts.skipped <= before.skipped) return undefined;
  const old = new Set(without.tests.map(({ id }) => id));
  const generated = run.tests.filter(({ id, outcome }) => outcome === 'skipped' && !old.has(id));
  return {
    names: [...names, ...titlesOf(generated)],
    isAll: counts.passed + counts.failed <= before.passed + before.failed,
  };
}
