import fc from 'fast-check';
import { expect, test } from 'vitest';
import { savedOver } from '../../src/domain/text/line-ends.ts';

const Line = fc.record({ text: fc.constantFrom('', '}', 'a', 'b', 'c', 'é'), end: fc.constantFrom('\n', '\r\n') });
const File = fc.record({ mark: fc.constantFrom('', '\uFEFF'), lines: fc.array(Line, { minLength: 1 }), at: fc.nat() });

test('a file that is written back as it was read, but for one line, differs in that line alone', () => {
  const property = fc.property(File, ({ mark, lines, at }) => {
    const changed = lines.map((line, index) => (index === at % (lines.length + 1) ? { ...line, text: 'new' } : line));
    const [before, after] = [lines, changed].map((all) => mark + all.map(({ text, end }) => text + end).join(''));
    expect(savedOver(before, changed.map(({ text }) => `${text}\n`).join(''))).toBe(after);
  });
  fc.assert(property, { seed: 1, numRuns: 500 });
});

test.for([
  ['a\r\nb', 'a\nb\nc\n', 'a\r\nb\r\nc\r\n'],
  ['a\r\nb\r\n', 'a\nb', 'a\r\nb\r\n'],
  ['a\rb\r', 'a\nc\n', 'a\rc\r'],
  ['a\nb\n', 'a\r\nb\r\n', 'a\r\nb\r\n'],
  ['\uFEFFa\n', '\uFEFFb\n', '\uFEFFb\n'],
  ['a\r\n', '', ''],
])('over %j, %j is saved as %j', ([old, text, saved]) => {
  expect(savedOver(old, text)).toBe(saved);
});
