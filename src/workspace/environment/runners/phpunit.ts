import { countsIn, type Runner, reported, type TestCounts } from '../test-results/runner.ts';

const HEADING = /^There (?:was|were) \d+ (.*):$/;
const LISTED = /^\d+\) ([\w\\]+)::(\w+(?: with data set (?:#\d+|".*?"))?)/;
const SUMMARY = /^(?:OK \((\d+) tests?, \d+ assertions?\)|Tests: (\d+), Assertions: .*)$/gm;
const PEST_SUMMARY = /^ {2}Tests: +\d+ [a-z]+(?:, \d+ [a-z]+)*(?: \(\d+ assertions?\))?$/gm;

function summarised([summary, allPassed, total]: RegExpMatchArray): TestCounts {
  const count = (word: string): number => Number(summary.match(new RegExp(`, ${word}: (\\d+)`))?.[1] ?? 0);
  const [failed, skipped] = [count('Failures') + count('Errors'), count('Skipped') + count('Incomplete')];
  return { passed: Math.max(0, Number(allPassed ?? total) - failed - skipped), failed, skipped };
}

/** PHPUnit and Pest. The text names only the tests that fail. */
export const phpunit: Runner = {
  results(lines) {
    let heading = '';
    return lines.flatMap((line) => {
      heading = line.match(HEADING)?.[1] ?? heading;
      const [, suite = '', name] = (/^(failure|error)s?$/.test(heading) && line.match(LISTED)) || [];
      return name ? reported([suite, name], 'failed') : [];
    });
  },
  counts: (output) => [
    ...[...output.matchAll(SUMMARY)].map(summarised),
    ...countsIn(output, PEST_SUMMARY, {
      passed: 'passed|risky|deprecated|warnings?',
      failed: 'failed',
      skipped: 'skipped|incomplete|todos?',
    }),
  ],
  signs: {
    missingCommand: [/^Could not open input file: /m, /^ +Command ".*" is not defined/m, /^Unknown option "/m],
    noTests: [
      /^(No tests executed!|Cannot open file ".*"|Test (file|directory) ".*" not found)/m,
      /^ +INFO +No tests found/m,
    ],
    compileError: [/^(PHP )?(Parse|Fatal) error: /m, /^An error occurred inside PHPUnit\./m],
  },
};
