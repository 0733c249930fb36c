export type Outcome = 'passed' | 'failed' | 'skipped';

export interface TestResult {
  /** The same in every run: file, suites and title, as far as the runner prints them. */
  id: string;
  title: string;
  outcome: Outcome;
}

export interface Reported extends TestResult {
  /** A file or package that failed as a whole, before any test in it was judged. */
  isWhole?: boolean;
}

export type TestCounts = Record<Outcome, number>;

/** Lines by which a runner or a toolchain says why no test was judged. */
export interface Signs {
  missingCommand?: RegExp[];
  noTests?: RegExp[];
  compileError?: RegExp[];
}

/** How to read one test runner. It is given any command's output, so it must find nothing in another runner's. */
export interface Runner {
  results(lines: string[]): Reported[];
  /** One entry for each summary in the output. */
  counts(output: string): TestCounts[];
  signs?: Signs;
}

export function reported(path: string[], outcome: Outcome, isWhole = false): Reported {
  return { id: path.filter(Boolean).join(' > '), title: path.at(-1) ?? '', outcome, isWhole };
}

/** Reads a summary such as `2 failed, 1 error, 3 passed`, given the runner's words for each outcome. */
export function countsIn(summary: string, words: Record<Outcome, string>): TestCounts {
  const sum = (outcome: Outcome) =>
    [...summary.matchAll(new RegExp(`(\\d+) (?:${words[outcome]})\\b`, 'g'))].reduce(
      (n, [, count]) => n + Number(count),
      0,
    );
  return { passed: sum('passed'), failed: sum('failed'), skipped: sum('skipped') };
}
