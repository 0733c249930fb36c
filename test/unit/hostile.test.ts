import { expect, test } from 'vitest';
import { HOSTILE } from '../support/hostile.ts';

const read = (name) => HOSTILE[name].read(HOSTILE[name].textOf(HOSTILE[name].count));

// How their time grows is measured by tools/bench/parsers.ts.
test.for([
  ['a Story with piled accents', [1]],
  ['commands after an open backtick', { command: { name: 'sprint', action: 'stop', text: '`' } }],
  ['a gotcha of many counts', expect.arrayContaining(['12345678'])],
  ['many stale gotchas', 12_000],
  ['output of carriage returns', []],
  ['suites that are never closed', []],
  ['a model’s row of backticks', true],
])('%s is read', ([name, expected]) => expect(read(name)).toEqual(expected));

test('a configuration of many aliases is refused', () => {
  expect(() => read('a configuration of many aliases')).toThrow(/aliases/);
});
