import { countsIn, type Outcome, type Reported, type Runner, reported } from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { pass: 'passed', fail: 'failed' };
const START = /^bun test v\d/;
const FILE = /^(?:::group::)?(\S.*\.[cm]?[jt]sx?):$/;
const RESULT = /^\((pass|fail|skip|todo)\) (.*?)(?: \[[\d.]+m?s\])?$/;
/** A long run ends by listing some tests again, without their files. */
const END = /^(\d+ tests? (skipped|failed|todo):| *\d+ pass)$/;

const SUMMARY = /^ *\d+ pass\n(?: *\d+ (?:skip|todo|filtered out)\n){0,3} *\d+ fail$/gm;

function results(lines: string[]): Reported[] {
  if (!lines.some((line) => START.test(line))) return [];
  const found: Reported[] = [];
  let file: string | undefined;
  for (const line of lines) {
    file = END.test(line) ? undefined : (line.match(FILE)?.[1] ?? file);
    if (!file) continue;
    const [, word = '', name] = line.match(RESULT) ?? [];
    if (name) found.push(reported([file, ...name.split(' > ')], OUTCOMES[word] ?? 'skipped'));
    if (line === '# Unhandled error between tests') found.push(reported([file], 'failed', true));
  }
  return found;
}

export const bunTest: Runner = {
  results,
  counts: (output) => countsIn(output, SUMMARY, { passed: 'pass', failed: 'fail', skipped: 'skip|todo' }),
  signs: {
    missingCommand: [/^error: Script not found "/m],
    noTests: [
      /^(Test filter ".*" had no matches|The following filters did not match any test files|No tests found!)/m,
      /^error: (regex ".*" matched 0 tests|0 test files matching)/m,
    ],
    compileError: [/^error: Cannot find (module|package) ['"].* from ['"]/m],
  },
};
