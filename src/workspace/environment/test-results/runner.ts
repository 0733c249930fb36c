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

export const countsBy = (count: (outcome: Outcome) => number): TestCounts => ({
  passed: count('passed'),
  failed: count('failed'),
  skipped: count('skipped'),
});

export const countsOf = (results: TestResult[]): TestCounts =>
  countsBy((wanted) => results.filter(({ outcome }) => outcome === wanted).length);

/** Reads each `summary` such as `2 failed, 1 error, 3 passed`, given the runner's words for each outcome. */
export function countsIn(output: string, summary: RegExp, words: Partial<Record<Outcome, string>>): TestCounts[] {
  return [...output.matchAll(summary)].map(([text, total]) => {
    const numbers = (word = '') => text.match(new RegExp(`\\d+(?= (?:${word})\\b)`, 'g')) ?? [];
    const { passed, failed, skipped } = countsBy((outcome) =>
      numbers(words[outcome]).reduce((sum, number) => sum + Number(number), 0),
    );
    // A runner with no word for its passes gives a total, which is the pattern's first group.
    return { passed: words.passed ? passed : Math.max(0, Number(total) - failed - skipped), failed, skipped };
  });
}

export interface Point {
  indent: number;
  path: string[];
  outcome: Outcome;
  isWhole?: boolean;
}

/** For runners that print a suite's result after its tests. A suite is a result only if it fails on its own. */
export function closedBySuites(points: Point[]): Reported[] {
  const done: Point[] = [];
  for (const point of points) {
    const children = done.slice(done.findLastIndex(({ indent }) => indent <= point.indent) + 1);
    const isExplained = point.outcome !== 'failed' || children.some(({ outcome }) => outcome === 'failed');
    for (const child of children) Object.assign(child, { indent: point.indent, path: [...point.path, ...child.path] });
    if (children.length === 0 || !isExplained) done.push(point);
  }
  return done.map(({ path, outcome, isWhole }) => reported(path, outcome, isWhole));
}

/** For runners that print a suite's title above its tests, further left. */
export class Outline {
  private open: { indent: number; title: string }[] = [];

  above(indent: number): string[] {
    this.open = this.open.filter((suite) => suite.indent < indent);
    return this.open.map((suite) => suite.title);
  }

  enter(indent: number, title: string): void {
    this.above(indent);
    this.open.push({ indent, title });
  }
}

export const indentOf = (line: string): number => line.length - line.trimStart().length;
