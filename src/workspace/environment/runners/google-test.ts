import { type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { OK: 'passed', SKIPPED: 'skipped' };
const RESULT = /\[ +(OK|FAILED|SKIPPED) +\] ([\w/]+)\.([\w/]+)(?:, where .*)? \(\d+ ms\)$/;

/** CTest shows a program's output only when it fails, so under CTest these tests would come and go. */
const isUnderCtest = (lines: string[]): boolean => lines.some((line) => line.startsWith('Test project '));

const results = (lines: string[]): Reported[] =>
  (isUnderCtest(lines) ? [] : lines).flatMap((line) => {
    const [, word, suite = '', name = ''] = line.match(RESULT) ?? [];
    return word ? reported([suite, name], OUTCOMES[word] ?? 'failed') : [];
  });

export const googleTest: Runner = {
  results,
  counts(output) {
    const lines = output.split('\n');
    if (isUnderCtest(lines)) return [];
    const total = (word: string): number =>
      lines.reduce(
        (sum, line) => sum + Number(line.startsWith(word) && (line.match(/^.{12} (\d+) tests?[.,]/)?.[1] ?? 0)),
        0,
      );
    return /^\[ {2}PASSED {2}\] \d+ test/m.test(output)
      ? [{ passed: total('[  PASSED  ]'), failed: total('[  FAILED  ]'), skipped: total('[  SKIPPED ]') }]
      : [];
  },
};
