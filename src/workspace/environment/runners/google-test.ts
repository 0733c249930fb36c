import { countsBy, type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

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
    if (isUnderCtest(output.split('\n')) || !/^\[ {2}PASSED {2}\] \d+ test/m.test(output)) return [];
    const totals = [...output.matchAll(/^\[ {2}(?:PASSED |FAILED |SKIPPED) \] (\d+) tests?[.,]/gm)];
    const of = (outcome: Outcome) => totals.filter(([line]) => line.includes(outcome.toUpperCase()));
    return [countsBy((outcome) => of(outcome).reduce((sum, [, count]) => sum + Number(count), 0))];
  },
};
