import { expect, test } from 'vitest';
import { shownRanges, suggestionsFor } from '../../src/workflows/revise/offer.ts';
import { reviewsAskedFor } from '../../src/workflows/revise/phases/locate.ts';
import { offerReport, suggestionsReview } from '../../src/workflows/revise/view.ts';
import { threadAnswer } from '../../src/workflows/sprint/revision/answers.ts';
import { requestOf } from '../../src/workflows/sprint/revision/request.ts';
import { followMoves, joinChanges, withoutUndoing } from '../../src/workflows/sprint/revision/their-changes.ts';

const comment = (id: number, body: string, more = {}) => ({
  id,
  message: `m${id}`,
  path: 'a.js',
  line: 1,
  body,
  ...more,
});
const review = (id: string, body: string, ...comments) => ({ id, message: id, asksForChanges: false, body, comments });

test.each([
  ['Fix the typo', true],
  ['Why a map?', true],
  ['Rename `n` to `count`.', true],
  ['Could you also cover the empty list?', false],
  ['Rename the test', false],
  ['Take text too.', false],
  ['', false],
])('for “%s”, the role that writes code goes first: %s', (text, isFirst) => {
  expect(requestOf([], [text]).seemsToKeepBehaviour).toBe(isFirst);
});

test('a command in a thread counts once, and a thread with two comments is one thread', () => {
  const reviews = [review('r1', '', comment(1, 'Hm.')), review('r2', '', comment(2, '/revise Do it.', { thread: 1 }))];
  const { request, threads, isInConversation } = requestOf(reviews, ['Do it.']);
  expect(request.match(/Do it/g)).toHaveLength(1);
  expect([threads, isInConversation]).toEqual([[{ path: 'a.js', comments: [1, 2] }], false]);
});

test('a thread gets the replies to its own comments, as text', () => {
  const replies = [
    { comment: 1, text: 'Ask @team.' },
    { comment: 9, text: 'Another thread.' },
  ];
  const answer = threadAnswer({ path: 'a.js', comments: [1, 2] }, replies);
  expect(answer).toMatch(/^Ask .*team.*Nothing was changed\.$/s);
  expect(answer).not.toMatch(/@team|Another/);
});

test('on a person’s pull request, only what was asked for is taken up', () => {
  const reviews = [
    review('r1', 'Old.', comment(1, 'Done long ago.')),
    review('r2', '', comment(2, 'x'), comment(3, 'y')),
  ];
  const taken = (text: string, message: string) =>
    reviewsAskedFor(reviews, [{ text, message }]).flatMap(({ comments }) => comments.map(({ id }) => id));
  expect([taken('a', 'c'), taken('', 'c'), taken('', 'r2'), taken('', 'm3')]).toEqual([[], [1, 2, 3], [2, 3], [3]]);
});

test('a move is followed twice, and forgotten once the file is back', () => {
  const moved = [{ path: 'b', status: 'added', from: 'a' }];
  expect(joinChanges(moved, [{ path: 'c', status: 'added', from: 'b' }])).toEqual([{ ...moved[0], path: 'c' }]);
  expect(joinChanges(moved, [{ path: 'a', status: 'added', from: 'b' }])).toEqual([{ path: 'a', status: 'added' }]);
  const plan = { kind: 'tests', command: 'pytest ./t/a.py::one t/a.pyc t/c.py' };
  const moves = new Map(Object.entries({ 't/a.py': 'u/a.py', 't/c.py': '$(x).py' }));
  expect(followMoves(plan, moves).command).toBe('pytest ./u/a.py::one t/a.pyc t/c.py');
});

test('a tester cannot bring back a file that a person took away, unless a maintainer names it', () => {
  const changes = [{ path: 't/a.js', status: 'deleted' }];
  const keptAfter = (wish: string) =>
    withoutUndoing({ kept: ['t/a.js', 't/b.js'], dropped: [] }, { name: 'tester', writes: 'tests' }, changes, wish)
      .kept;
  expect([keptAfter('More.'), keptAfter('Restore t/a.js')]).toEqual([['t/b.js'], ['t/a.js', 't/b.js']]);
});

const FILE = Buffer.from([...'abcdefghijkl'].map((line) => `${line}\n`).join(''));
const suggest = (...edits) => suggestionsFor('f', FILE, edits, shownRanges([{ start: 1, remove: 0, insert: 'b\n' }]));

test.each([
  ['a range', { start: 1, remove: 2, insert: 'x\n' }, [2, 3, 'x\n']],
  ['a deletion', { start: 4, remove: 1, insert: '' }, [5, 5, '']],
  ['an insertion', { start: 2, remove: 0, insert: 'x\n' }, [2, 2, 'b\nx\n']],
  ['an insertion at the top', { start: 0, remove: 0, insert: 'x\n' }, [1, 1, 'x\na\n']],
])('%s is suggested', (_, edit, [startLine, line, text]) => {
  expect(suggest(edit)).toEqual([{ path: 'f', startLine, line, text }]);
});

test.each([
  ['outside the diff', { start: 5, remove: 1, insert: 'x\n' }],
  ['with CRLF', { start: 1, remove: 1, insert: 'x\r\n' }],
  ['with no last line end', { start: 1, remove: 1, insert: 'x' }],
  ['that posting would alter', { start: 1, remove: 1, insert: '// Fixes #1\n' }],
])('an edit %s is not', (_, edit) => {
  expect(suggest(edit)).toBeUndefined();
});

test('a suggestion cannot leave its fence, and a patch is shown exactly or not at all', () => {
  const suggestions = [{ path: 'f', startLine: 1, line: 1, text: '```\n' }];
  expect(suggestionsReview({ suggestions, patch: '' }).comments[0].body).toBe('````suggestion\n```\n````');
  expect(offerReport({ suggestions: [], patch: '+a\r\n' })).toContain('cannot hold it exactly');
});
