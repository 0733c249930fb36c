import { countsOf, type Reported, type Runner } from '../test-results/runner.ts';

const RESULT = /^ *\d+\/\d+ Test +#\d+: (.*?) \.+(?: {3}(Passed)|\*{3}(.*?)) +[\d.]+ sec$/;

/** A test whose program was not built has no result of its own. */
const results = (lines: string[]): Reported[] =>
  lines.flatMap((line) => {
    const [, name, passed, other = ''] = line.match(RESULT) ?? [];
    const outcome = passed ? 'passed' : /^(Skipped|Not Run \(Disabled\))/.test(other) ? 'skipped' : 'failed';
    return name ? [{ id: name, title: name, outcome, isWhole: other === 'Not Run' }] : [];
  });

export const ctest: Runner = {
  results,
  // Its summary counts a skipped test as passed.
  counts: (output) => (/^\d+% tests passed/m.test(output) ? [countsOf(results(output.split('\n')))] : []),
  signs: {
    missingCommand: [
      /^(CMake Error: The source directory |Error: (could not load cache|.* is not a directory)|Failed to change working directory to )/m,
      /^(ninja: error: unknown target|Unable to find executable: )/m,
    ],
    noTests: [/^No tests were found!!!$/m],
    compileError: [
      /^\S+\.(c|cc|cpp|cxx|h|hh|hpp):\d+:\d+: (fatal )?error: |: undefined reference to |^ {2}Cannot find source file:/m,
    ],
  },
};
