import { countsIn, type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

const RESULT = /^([^\s>].* > .*) (PASSED|FAILED|SKIPPED)$/;
const SUMMARY = /^(\d+) tests? completed(?:, \d+ (?:failed|skipped))*$/gm;

const results = (lines: string[]): Reported[] =>
  lines.some((line) => /^(> Task :|BUILD (SUCCESSFUL|FAILED) in )/.test(line))
    ? lines.flatMap((line) => {
        const [, name, word = ''] = line.match(RESULT) ?? [];
        return name ? reported(name.split(' > '), word.toLowerCase() as Outcome) : [];
      })
    : [];

export const gradleTest: Runner = {
  results,
  // Gradle sums up only a task that fails.
  counts(output) {
    const found = results(output.split('\n'));
    const count = (outcome: Outcome): number => found.filter((result) => result.outcome === outcome).length;
    if (count('passed') + count('skipped') > 0)
      return [{ passed: count('passed'), failed: count('failed'), skipped: count('skipped') }];
    return [...output.matchAll(SUMMARY)].map(([summary, total]) => {
      const { failed, skipped } = countsIn(summary, { passed: 'passed', failed: 'failed', skipped: 'skipped' });
      return { passed: Number(total) - failed - skipped, failed, skipped };
    });
  },
  signs: {
    missingCommand: [
      /^(Task '.*' not found in |Cannot locate tasks that match |Directory '.*' does not contain a Gradle build)/m,
      /^ *> Could not resolve all (files|dependencies|artifacts) for configuration /m,
    ],
    noTests: [/^> No tests found for given includes: /m],
    compileError: [/^Execution failed for task '\S*:compile\w+'/m],
  },
};
