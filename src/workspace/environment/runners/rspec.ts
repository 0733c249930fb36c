import { countsIn, indentOf, Outline, type Reported, type Runner, reported } from '../test-results/runner.ts';

const SUMMARY = /^(\d+) examples?, \d+ failures?(?:, \d+ pending)?(?:, \d+ errors? occurred outside of examples)?$/gm;
const END_OF_LIST = /^(Failures:|Pending: \(Failures listed .*|Finished in .* to load\))$/;
const EXAMPLE = /^ +(.*?)(?: \((FAILED - \d+|PENDING: .*)\))?$/;
const NOT_LOADED = /^An error occurred while loading (?:\.\/)?(.*?)\.(?: - Did you mean\?)?$/;

/** The `documentation` format, in which an example is a line with nothing under it. */
function listed(printed: string[]): Reported[] {
  // A group at the margin follows an empty line. Anything else there was printed by a test.
  const lines = printed.filter((line, at) => line !== '' && (indentOf(line) > 0 || !printed[at - 1]));
  const outline = new Outline();
  return lines.flatMap((line, at) => {
    if (indentOf(lines[at + 1] ?? '') > indentOf(line)) {
      outline.enter(indentOf(line), line.trim());
      return [];
    }
    const [, title, note] = line.match(EXAMPLE) ?? [];
    const groups = title ? outline.above(indentOf(line)) : [];
    if (!title || groups.length === 0) return [];
    return reported([...groups, title], !note ? 'passed' : note.startsWith('FAILED') ? 'failed' : 'skipped');
  });
}

export const rspec: Runner = {
  results(lines) {
    if (!lines.some((line) => /^Finished in .* \(files took /.test(line))) return [];
    const broken = lines.flatMap((line) => line.match(NOT_LOADED)?.[1] ?? []);
    if (broken.length) return broken.map((file) => reported([file], 'failed', true));
    const end = lines.findIndex((line) => END_OF_LIST.test(line));
    const found = lines.some((line) => /^0 examples, /.test(line)) ? [] : listed(lines.slice(0, end));
    if (found.length) return found;
    return lines
      .flatMap((line) => line.match(/^rspec \S+ # (.*)/)?.[1] ?? [])
      .map((name) => reported([name], 'failed'));
  },
  counts: (output) => countsIn(output, SUMMARY, { failed: 'failures?', skipped: 'pending' }),
  signs: {
    // The file that cannot be loaded is the spec itself.
    noTests: [/^LoadError:\n {2}cannot load such file -- \S*(_spec\.rb|\/spec)$/m],
    compileError: [/^(An error occurred while loading |While loading .* a `raise SyntaxError` occurred)/m],
  },
};
