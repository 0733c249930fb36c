import fc from 'fast-check';
import { expect, test } from 'vitest';
import { storyLinkIn } from '../../src/domain/issue-links.ts';
import { withOwnLines } from '../../src/markdown/own-lines.ts';

const PARAGRAPHS = ['One', 'Two\nThree', 'Two', '```\nTwo\n\n\nFour\n```', '<details>', '</details>', '- [ ] Box'];
const ours = fc.array(fc.constantFrom(...PARAGRAPHS), { minLength: 1 }).map((parts) => parts.join('\n\n'));
const unmarked = (text: string) => text.replace(/<!-- sprintwright:wrote .*/, '');
const saying = (text: string) => unmarked(text).split('\n').filter(Boolean);

test('a text that nobody edited becomes exactly the new one', () => {
  const rewritten = fc.property(ours, ours, (first, second) => {
    const current = withOwnLines(first).replaceAll('\n', '\r\n');
    expect(withOwnLines(second, { current })).toBe(withOwnLines(second));
  });
  fc.assert(rewritten, { seed: 1, numRuns: 200 });
});

test('lines that people add anywhere stay in their order, beside just our latest ones', () => {
  const kept = fc.property(fc.array(fc.tuple(fc.nat(), ours), { maxLength: 5 }), ours, (rounds, first) => {
    let current = withOwnLines(first);
    const isNote = (line: string) => line.startsWith('Note');
    for (const [round, [place, next]] of rounds.entries()) {
      const lines = current.split('\n');
      const edited = lines.toSpliced(place % (lines.length + 1), 0, `Note ${round}`);
      current = withOwnLines(next, { current: edited.join('\n') });
      expect(saying(current).filter(isNote)).toEqual(edited.filter(isNote));
      expect(saying(current).filter((line) => !isNote(line))).toEqual(saying(next));
      expect(withOwnLines(next, { current })).toBe(current);
    }
  });
  fc.assert(kept, { seed: 1, numRuns: 200 });
});

test('a line that a person took out stays out until we change its paragraph', () => {
  const current = withOwnLines('One\n\nCloses #1\n\nTicket: T-1').replace('Closes #1\n\n', '');
  expect(saying(withOwnLines('Two\n\nCloses #1\n\nTicket: T-1', { current }))).toEqual(['Two', 'Ticket: T-1']);
  expect(withOwnLines('One\n\nPart of #1\n\nTicket: T-1', { current })).toMatch(/-->\n\nPart of #1\n\nTicket: T-1$/);
});

test('a link that a person adds does not change which Story our pull request is for', () => {
  expect(storyLinkIn(`${withOwnLines('One\n\nCloses #1\n\nTicket: T-1')}\n\nFixes #77`)).toBe('#1');
  expect(storyLinkIn('Closes #1\n\nFixes #77')).toBe('#77');
});
