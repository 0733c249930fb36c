import {
  countsIn,
  indentOf,
  type Outcome,
  Outline,
  type Reported,
  type Runner,
  reported,
} from '../test-results/runner.ts';

const OUTCOMES: Record<string, Outcome> = { '✓': 'passed', '✕': 'failed' };
const HEADER = /^ ?(PASS|FAIL) +([^>[]*\S\.\w+|\S+\.\w+)(?: \([\d.]+ m?s.*\))?$/;
const RESULT = /^ +(?:([✓✕]) |○ skipped |✎ todo )(.*?)(?: \([\d.]+ m?s\))?$/;

function results(lines: string[]): Reported[] {
  const found: Reported[] = [];
  let file: string | undefined;
  let hasFailed = false;
  let list: Outline | undefined;
  for (const line of lines) {
    const header = line.match(HEADER);
    const heading = line.match(/^ {2}● (.*)/)?.[1];
    if (header) {
      [file, hasFailed, list] = [header[2], header[1] === 'FAIL', new Outline()];
    } else if (!file || line.startsWith('Test Suites:')) {
      file = undefined;
    } else if (heading || line === '') {
      list = undefined;
      if (!heading || !hasFailed || heading === 'Console' || heading.startsWith('Cannot log after')) continue;
      const isWhole = heading === 'Test suite failed to run';
      found.push(reported(isWhole ? [file] : [file, ...heading.split(' › ')], 'failed', isWhole));
    } else if (list) {
      const [, mark = '', title] = line.match(RESULT) ?? [];
      if (title) found.push(reported([file, ...list.above(indentOf(line)), title], OUTCOMES[mark] ?? 'skipped'));
      else list.enter(indentOf(line), line.trim());
    }
  }
  return found;
}

export const jest: Runner = {
  results,
  counts: (output) =>
    countsIn(output, /^Tests: +.*\d+ total$/gm, { passed: 'passed', failed: 'failed', skipped: 'skipped|todo' }),
  signs: {
    missingCommand: [/^● (Validation Error|Unrecognized CLI Parameter)/m],
    noTests: [/^No tests found, exiting/m, /^ {4}Your test suite must contain at least one test/m],
    compileError: [/^ {4}Cannot find module '.*' from '/m, /^ {4}Could not locate module /m],
  },
};
