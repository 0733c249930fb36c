import { createHash } from 'node:crypto';
import { z } from 'zod';
import { whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import { type Finding, MOST_FINDINGS, SHOWS_ONLY_SOME } from '../checks/findings.ts';
import type { Run } from './commands.ts';

const MARK_LENGTH = 6;

/** Words by which a test file may ask for a test to be skipped, in any runner. */
export const MAY_SKIP =
  /skip|todo|ignore|disable|pending|assum|xfail|expectedFailure|\bx(it|test|describe)\b|runIf|enabled|\.only\b/i;

/** What a check did, test by test. Each test is a short hash of its id, so that a large suite fits in a run. */
export const Tally = z.object({
  passed: z.boolean(),
  /** It failed only because there was no test to run. */
  foundNoTests: z.boolean(),
  /** Part of the output was dropped, so names may be missing. */
  truncated: z.boolean(),
  passedTests: z.string(),
  failedTests: z.string(),
  /** By the runner's own summary, which also counts tests that share a name. */
  failedCount: z.int().optional(),
  /** A command with another reporter gives the same tests other ids. */
  failedTitles: z.string().optional(),
  /** A hash for each finding, repeated as often as the finding is. */
  findings: z.string().optional(),
  hasMoreFindings: z.boolean().optional(),
});
export type Tally = z.infer<typeof Tally>;

const hashOf = (text: string): string => createHash('sha1').update(text).digest('base64url').slice(0, MARK_LENGTH);

export const markOf = ({ id }: TestResult): string => hashOf(id);

export const markOfFinding = ({ path, gist }: Pick<Finding, 'path' | 'gist'>): string => hashOf(`${path}\n${gist}`);

export const listOfMarks = (marks: string): string[] => marks.match(new RegExp(`.{${MARK_LENGTH}}`, 'g')) ?? [];

export const marksIn = (marks: string): Set<string> => new Set(listOfMarks(marks));

export const failuresOf = (run: Run): TestResult[] => run.tests.filter(({ outcome }) => outcome === 'failed');

export const titlesOf = (tests: TestResult[]): string[] => tests.map(({ title }) => title);

/** For a person: the title, or the whole id where several tests have that title. */
export function namesOf(tests: TestResult[]): string[] {
  const counts = new Map<string, number>();
  for (const { title } of tests) counts.set(title, (counts.get(title) ?? 0) + 1);
  return tests.map(({ id, title }) => (counts.get(title) === 1 ? title : id));
}

/** The title as a test file spells it, without the parameters that the runner adds. */
export const nameOf = ({ title }: TestResult): string => /^\w+(?=\[.*\]$|\(.*[)\]]$)/.exec(title)?.[0] ?? title;

export function tallyOf(run: Run): Tally {
  const marks = (wanted: TestResult['outcome']): string =>
    run.tests.flatMap((test) => (test.outcome === wanted ? markOf(test) : [])).join('');
  return {
    passed: run.passed,
    foundNoTests: !run.passed && whyItFailed(run) === 'no-tests',
    truncated: run.truncated && !run.cases?.length,
    passedTests: marks('passed'),
    failedTests: marks('failed'),
    failedCount: run.counts?.failed,
    failedTitles: titlesOf(failuresOf(run)).map(hashOf).join(''),
    findings: run.findings.map(markOfFinding).join(''),
    hasMoreFindings:
      run.truncated || run.findings.length >= MOST_FINDINGS || SHOWS_ONLY_SOME.test(`${run.stdout}\n${run.stderr}`),
  };
}

/** Tells the tests that failed in `before`, whichever reporter named them there. */
export function failedIn(before: Tally): (test: TestResult) => boolean {
  const [ids, titles, passed] = [
    marksIn(before.failedTests),
    marksIn(before.failedTitles ?? ''),
    marksIn(before.passedTests),
  ];
  return (test) => ids.has(markOf(test)) || (titles.has(hashOf(test.title)) && !passed.has(markOf(test)));
}

/** Tests that passed before and are named as failed now. */
export function regressionsIn(run: Run, before: Tally): TestResult[] {
  const passed = marksIn(before.passedTests);
  return failuresOf(run).filter((test) => passed.has(markOf(test)));
}

export function newFailuresIn(run: Run, before: Tally | undefined): TestResult[] {
  if (before?.truncated && !before.passed) return regressionsIn(run, before);
  const failed = marksIn(before?.failedTests ?? '');
  return failuresOf(run).filter((test) => !failed.has(markOf(test)));
}

/** `unknown`: it failed before too, and there are no names to compare. */
export function compare(run: Run, before: Tally | undefined): 'passes' | 'worse' | 'same' | 'unknown' {
  // An exit code can be forced, so a test that is named as failed counts whatever the code is.
  if (run.passed) return before && regressionsIn(run, before).length > 0 ? 'worse' : 'passes';
  if (!before || before.passed || run.timedOut) return 'worse';
  if (before.foundNoTests) return whyItFailed(run) === 'no-tests' ? 'unknown' : 'worse';
  if (before.failedTests === '') return regressionsIn(run, before).length > 0 ? 'worse' : 'unknown';
  const failsMore = (run.counts?.failed ?? 0) > (before.failedCount ?? Number.POSITIVE_INFINITY);
  return failsMore || failuresOf(run).length === 0 || newFailuresIn(run, before).length > 0 ? 'worse' : 'same';
}
