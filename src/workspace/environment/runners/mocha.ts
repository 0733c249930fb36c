import { countsIn, indentOf, Outline, type Reported, type Runner, reported } from '../test-results/runner.ts';

const SUMMARY = /^ {2}\d+ passing \(\w+\)$/;
const COUNTS = /^ {2}\d+ passing \(\w+\)(?:\n {2}\d+ (?:pending|failing))*$/gm;
const RESULT = /^(?: {2})+(?:([✔✓])|(\d+\))|-) (.*?)(?: \(\d+ms\))?$/;
const NODE_TEST_DURATION = /\(\d+\.\d+ms\)/;
const STACK_FRAME = /^ +at .*(:\d+\)?|<anonymous>\)?)$/;
/** What tests print is mixed into the list. Most of it is at the margin, a stack, or part of an object. */
const SUITE = /^(?: {2})+[^\s}\]].*(?<![,{[])$|^(?: {2})+\w$/;

function listed(lines: string[]): Reported[] {
  // The list opens with two empty lines. What comes before them is another command's.
  const firstPass = lines.findIndex((line) => RESULT.exec(line)?.[1]);
  const start = lines.findLastIndex((line, at) => at < firstPass && line === '' && lines[at + 1] === '');
  const outline = new Outline();
  return lines.slice(start + 1).flatMap((line) => {
    const [, passed, failed, title] = line.match(RESULT) ?? [];
    if (title)
      return reported([...outline.above(indentOf(line)), title], passed ? 'passed' : failed ? 'failed' : 'skipped');
    if (SUITE.test(line) && !STACK_FRAME.test(line)) outline.enter(indentOf(line), line.trim());
    return [];
  });
}

export const mocha: Runner = {
  results(lines) {
    const ends = [...lines.keys()].filter((at) => SUMMARY.test(lines[at] ?? ''));
    return ends.flatMap((end, run) => {
      const section = lines.slice(ends[run - 1] ?? 0, end);
      // An earlier run's failures are numbered like the list, and end with a stack.
      const hasFailures = section.some((line) => /^ {2}\d+ failing$/.test(line));
      const start = hasFailures ? section.findLastIndex((line) => STACK_FRAME.test(line)) + 1 : 0;
      return listed(section.slice(start).filter((line) => !NODE_TEST_DURATION.test(line)));
    });
  },
  counts: (output) => countsIn(output, COUNTS, { passed: 'passing', failed: 'failing', skipped: 'pending' }),
  signs: { noTests: [/^Error: No test files found/m] },
};
