import type { CommandResult } from '../../ports.ts';
import { STACKS } from '../stacks/all.ts';
import { linesOf, RUNNERS, resultsOf } from './results.ts';
import type { Reported, Signs } from './runner.ts';

export type FailureCause = 'timeout' | 'missing-command' | 'no-tests' | 'compile-error' | 'tests';

const SHELL_SIGNS: Signs = {
  missingCommand: [
    /^\S+: (line \d+: |\d+: )?\S+: (command )?not found$/m,
    /^\S*sh: \d+: cannot open /m,
    /^make(\[\d+\])?: (\*\*\* No (rule to make target|targets)|\S+: No such file or directory)/m,
  ],
  noTests: [/^make: Nothing to be done for /m],
};
const SIGNS = [SHELL_SIGNS, ...[...STACKS, ...RUNNERS].flatMap(({ signs }) => signs ?? [])];

/** The shell's codes for a command that is not there, or cannot be run. */
const NOT_RUNNABLE = [126, 127];
/** Without a terminal npx does not ask, so tests may run and fail on a runner that the project does not have. */
const NPX_DOWNLOADED = /^npm warn exec The following packages? (was|were) not found and will be installed/im;
const ASSERTION = /^(# |E +)?AssertionError\b/m;

/** `cases` are those of the report that the command wrote. */
type Result = CommandResult & { cases?: Reported[] };

function readingOf({ stdout, stderr, cases }: Result) {
  const output = `${stdout}\n${stderr}`;
  const text = linesOf(output).join('\n');
  const { tests, counts } = resultsOf(output, cases);
  const shows = (kind: keyof Signs) => SIGNS.some((signs) => signs[kind]?.some((sign) => sign.test(text)));
  return { text, results: tests, counts, shows };
}

/** Why a command exited with an error. With no sign of anything else, its own verdict is taken: `tests`. */
export function whyItFailed(result: Result): FailureCause {
  if (result.timedOut) return 'timeout';
  const { text, results, counts, shows } = readingOf(result);
  if (NPX_DOWNLOADED.test(text)) return 'missing-command';

  // Asked before the signs, because a failing test can quote any of them.
  const failed = results.filter(({ outcome }) => outcome === 'failed');
  const wholeFiles = failed.filter(({ isWhole }) => isWhole).length;
  if (failed.length > wholeFiles || ASSERTION.test(text)) return 'tests';

  if (NOT_RUNNABLE.includes(result.exitCode) || shows('missingCommand')) return 'missing-command';
  if (shows('noTests')) return 'no-tests';
  if (shows('compileError')) return 'compile-error';
  return counts && counts.passed + counts.failed + wholeFiles === 0 ? 'no-tests' : 'tests';
}

/** A runner says that it found no test, or skipped them all. Silence is not taken to mean that. */
export function ranNoTests(result: Result): boolean {
  const { results, counts, shows } = readingOf(result);
  if (results.some(({ outcome }) => outcome !== 'skipped')) return false;
  return counts ? counts.passed + counts.failed === 0 : results.length > 0 || shows('noTests');
}

/** A runner says that some test passed or failed. A file that did not load is no such test. */
export function judgedTests(result: Result): boolean {
  const { text, results, counts } = readingOf(result);
  if (counts?.passed || results.some(({ outcome, isWhole }) => outcome !== 'skipped' && !isWhole)) return true;
  if (results.some(({ isWhole }) => isWhole)) return ASSERTION.test(text);
  return Boolean(counts?.failed) && whyItFailed(result) === 'tests';
}

/** The lines by which a toolchain says that code does not compile or load. */
export const compileErrorsIn = (output: string): string[] =>
  linesOf(output).filter((line) => SIGNS.some(({ compileError }) => compileError?.some((sign) => sign.test(line))));
