import {
  closedBySuites,
  indentOf,
  type Point,
  type Reported,
  type Runner,
  type TestCounts,
} from '../test-results/runner.ts';

const POINT = /^\s*(not )?ok \d+( -)?(?: ((?:\\.|[^\\#])*))?(#.*)?$/;

function results(lines: string[]): Reported[] {
  if (!lines.some((line) => /^(TAP version \d+|1\.\.\d+)/.test(line))) return [];
  const points: Point[] = [];
  const opened: Point[] = [];
  let comment = '';
  let diagnosticsEnd: string | undefined;
  for (const [at, line] of lines.entries()) {
    const last = points.at(-1);
    if (diagnosticsEnd !== undefined) {
      if (line === diagnosticsEnd) diagnosticsEnd = undefined;
      if (last && line.startsWith(`${' '.repeat(last.indent + 2)}exitCode:`)) last.isWhole = true;
      continue;
    }
    if (line.trim() === '---' && POINT.test(lines[at - 1] ?? '')) diagnosticsEnd = line.replace('---', '...');
    if (line.trim() === '}') points.push(...opened.splice(-1));
    if (line.startsWith('# ')) comment = line.slice(2);
    const match = line.match(POINT);
    if (!match) continue;
    const [, not, dash, text = '', directive = ''] = match;
    const title = text
      .trim()
      .replace(/\\([\\#])/g, '$1')
      .replace(/^\/workspace\//, '');
    const outcome = /^# (skip|todo)/i.test(directive) ? 'skipped' : not ? 'failed' : 'passed';
    // tape prints no dash, and names the test in a comment above its assertions.
    const point: Point = { indent: indentOf(line), path: dash ? [title] : [comment, title], outcome };
    (/ \{$/.test(directive) ? opened : points).push(point);
  }
  return closedBySuites(points);
}

/** node:test's summary has the same words under every reporter. */
export function summariesAfter(mark: string, output: string): TestCounts[] {
  return [...output.matchAll(new RegExp(`^${mark} tests \\d+(?:\\n${mark} \\w+ +\\d+)+$`, 'gm'))].map(([summary]) => {
    const count = (word: string) => Number(summary.match(new RegExp(` ${word} +(\\d+)`))?.[1] ?? 0);
    return {
      passed: count('pass'),
      failed: count('fail') + count('cancelled'),
      skipped: count('skip(?:ped)?') + count('todo'),
    };
  });
}

/** node-tap's last line, under every reporter. */
const totalsOf = (output: string): TestCounts[] =>
  [...output.matchAll(/^# \{ total: \d+((?:, \w+: \d+)*) \}$/gm)].map(([, counts = '']) => {
    const count = (word: string) => Number(counts.match(new RegExp(` ${word}: (\\d+)`))?.[1] ?? 0);
    return { passed: count('pass'), failed: count('fail'), skipped: count('skip') + count('todo') };
  });

export const tap: Runner = {
  results,
  counts: (output) => [...summariesAfter('#', output), ...totalsOf(output)],
  signs: { noTests: [/^TAP version \d+\n1\.\.0\b/m] },
};
