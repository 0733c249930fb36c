import { closedBySuites, indentOf, type Point, type Runner } from '../test-results/runner.ts';
import { summariesAfter } from './tap.ts';

const RESULT = /^\s*([✔✖﹣▶⚠]) (.*) \(\d+\.\d+ms\)( # .*)?$/;

/** The `spec` reporter, which is the default since Node 23. Before that it is TAP. */
export const nodeTest: Runner = {
  results(lines) {
    const failedFiles = new Set(lines.filter((_, at) => lines[at + 1] === "  'test failed'"));
    const points = lines.flatMap((line, at): Point[] => {
      const [, mark, title = '', directive] = line.match(RESULT) ?? [];
      const isRepeated = lines[at - 1]?.startsWith('test at ');
      if (!mark || isRepeated) return [];
      const outcome = directive || mark === '﹣' ? 'skipped' : mark === '✖' ? 'failed' : 'passed';
      const path = [title.replace(/^\/workspace\//, '')];
      return [{ indent: indentOf(line), path, outcome, isWhole: failedFiles.has(line) }];
    });
    return closedBySuites(points);
  },
  counts: (output) => summariesAfter('ℹ', output),
  signs: { noTests: [/^Could not find '.*'$/m] },
};
