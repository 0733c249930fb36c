import fc from 'fast-check';
import { expect, it } from 'vitest';
import { nearest } from '../../src/domain/text/nearest.ts';
import { cut, cutMiddle, lastLines, oneLine, wellFormed } from '../../src/domain/text/text.ts';

it('cuts between whole characters and says so', () => {
  expect(cut('short', 5)).toBe('short');
  expect(cut('a'.repeat(30), 20)).toBe(`${'a'.repeat(13)}… [cut]`);
  expect(cut('ab👩‍👩‍👧cd', 8)).toBe('ab…');
});

it('keeps both ends when it cuts the middle', () => {
  expect(cutMiddle(`first${'.'.repeat(500)}last`, 60)).toMatch(/^first\.+\n\[… 475 characters cut …\]\n\.+last$/);
});

it('never passes the limit or splits a character', () => {
  const texts = fc.string({ unit: fc.constantFrom('a', '😀', '👩‍👧', 'é', '\n'), maxLength: 80, size: 'max' });
  const holds = fc.property(texts, fc.nat(100), (text, limit) =>
    [cut(text, limit), cutMiddle(text, limit)].every((result) => result.length <= limit && result.isWellFormed()),
  );
  fc.assert(holds, { seed: 1, numRuns: 300 });
});

it('takes the last lines', () => {
  expect([2, 9, 0].map((count) => lastLines('a\nb\nc\n', count))).toEqual(['b\nc', 'a\nb\nc', '']);
});

it('makes one well-formed line', () => {
  expect(oneLine(' a\r\n\tb\u2028c ')).toBe('a b c');
  expect(wellFormed('a\ud83d')).toBe('a\ufffd');
});

it('finds the nearest word', () => {
  const words = ['label', 'baseBranch', 'budget', 'env'];
  expect(['lable', 'BASEBRANCH', 'base', 'environment'].map((word) => nearest(word, words))).toEqual([
    'label',
    'baseBranch',
    'baseBranch',
    'env',
  ]);
  expect(nearest('a', [])).toBeUndefined();
});
