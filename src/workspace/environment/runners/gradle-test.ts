import { countsIn, countsOf, type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { PASSED: 'passed', SKIPPED: 'skipped' };
const RESULT = /^([^\s>].* > .*) (PASSED|FAILED|SKIPPED)$/;
const SUMMARY = /^(\d+) tests? completed(?:, \d+ (?:failed|skipped))*$/gm;

const results = (lines: string[]): Reported[] =>
  lines.some((line) => /^(> Task :|BUILD (SUCCESSFUL|FAILED) in )/.test(line))
    ? lines.flatMap((line) => {
        const [, name, word = ''] = line.match(RESULT) ?? [];
        return name ? reported(name.split(' > '), OUTCOMES[word] ?? 'failed') : [];
      })
    : [];

export const gradleTest: Runner = {
  results,
  // Gradle sums up only a task that fails.
  counts(output) {
    const named = countsOf(results(output.split('\n')));
    if (named.passed + named.skipped > 0) return [named];
    return countsIn(output, SUMMARY, { failed: 'failed', skipped: 'skipped' });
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
