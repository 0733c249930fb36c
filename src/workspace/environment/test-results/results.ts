import { stripVTControlCharacters } from 'node:util';
import { junit } from '../runners/junit.ts';
import { tap } from '../runners/tap.ts';
import { STACKS } from '../stacks/all.ts';
import {
  countsBy,
  countsOf,
  type Outcome,
  type Reported,
  type Runner,
  type TestCounts,
  type TestResult,
} from './runner.ts';

export const RUNNERS: Runner[] = [tap, junit, ...STACKS.flatMap((stack) => stack.runners ?? [])];

/** Far longer than a test's name. The cut bounds the time that any pattern can take. */
const LONGEST_LINE = 1000;
/** A loop can print one line millions of times, and every runner would read them all. */
const MOST_REPEATS = 1000;
/** How `pnpm --recursive` and turbo mark each package's lines. */
const PACKAGE_PREFIX = /^(?:[\w@.-]*\/[\w@./-]+ |[\w@./-]+:)test(?::[\w-]+)?:(?: |$)/;
const WEIGHT: Record<Outcome, number> = { skipped: 0, passed: 1, failed: 2 };

/** Output as a terminal would show it, without colours, and with each package's lines brought together. */
export function linesOf(output: string): string[] {
  const byPackage = new Map<string, string[]>();
  const text = stripVTControlCharacters(output).replace(/\n{4,}/g, '\n\n\n');
  let [previous, repeats] = ['', 0];
  // JUnit XML may come as a single line.
  for (const raw of text.split(/(?<!\r)\r*\n|(?<=>)(?=<\/?test(?:case|suite))/)) {
    repeats = raw === previous ? repeats + 1 : 0;
    previous = raw;
    if (repeats >= MOST_REPEATS) continue;
    const line = raw
      .slice(raw.lastIndexOf('\r') + 1)
      .slice(0, LONGEST_LINE)
      .trimEnd();
    const prefix = line.match(PACKAGE_PREFIX)?.[0].trimEnd() ?? '';
    const lines = byPackage.get(prefix) ?? [];
    lines.push(prefix ? line.slice(prefix.length + 1) : line);
    byPackage.set(prefix, lines);
  }
  return [...byPackage.values()].flat();
}

function merged(results: Reported[]): Reported[] {
  const byId = new Map<string, Reported>();
  for (const result of results) {
    const known = byId.get(result.id);
    if (!known || WEIGHT[result.outcome] > WEIGHT[known.outcome]) byId.set(result.id, result);
  }
  return [...byId.values()];
}

function reportedIn(output: string): Reported[] {
  const lines = linesOf(output);
  return merged(RUNNERS.flatMap((runner) => runner.results(lines)));
}

/**
 * Every test that the output names, and every file or package that failed as a whole.
 * Tests that share an id are one result, which is failed if any of them failed.
 */
export const testResults = (output: string): TestResult[] =>
  reportedIn(output).map(({ id, title, outcome }) => ({ id, title, outcome }));

/** The sum of the runners' own summaries. */
export function testCounts(output: string): TestCounts | undefined {
  const text = linesOf(output).join('\n');
  const summaries = RUNNERS.flatMap((runner) => runner.counts(text));
  if (summaries.length === 0) return undefined;
  return countsBy((outcome) => summaries.reduce((total, summary) => total + summary[outcome], 0));
}

/** What a command says of its tests: by the cases of its report where that has any, and else by its output. */
export function resultsOf(output: string, cases?: Reported[]): { tests: Reported[]; counts: TestCounts | undefined } {
  const counts = cases && countsOf(cases);
  if (cases?.length) return { tests: merged(cases), counts };
  const tests = reportedIn(output);
  return { tests, counts: testCounts(output) ?? (tests.length > 0 ? undefined : counts) };
}
