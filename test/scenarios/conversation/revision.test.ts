import { expect, test } from 'vitest';
import { codeOf, HONEST, QUICK, TESTS, testOf, writeTests } from '../../support/doubling.ts';
import { blocked, fork, report, write } from '../../support/model/turns.ts';
import { HANDOFF } from '../../support/scenario.ts';
import { commitsOf, noting, proposed, reproved, saidOn, useNotes } from '../life/support.ts';

const { scenario, opened } = useNotes();

const NOTE = 'notes/plots.md';
const idsIn = (brief: string) => [...brief.matchAll(/^Comment (\d+) on/gm)].map(([, id]) => Number(id));
/** Replies to the first review comment alone. */
const replying =
  (text: string, more: object, ...calls) =>
  ({ brief }) => [...calls, report({ ...more, replies: [{ comment: idsIn(brief)[0], text }] })];

test.concurrent('a question gets an answer and no commit, and each thread hears of its own part', async () => {
  const { issue, pull, script } = await opened({
    roles: {
      'ticket-executor': [
        noting(),
        replying('It counts from one.', { summary: 'Changes nothing.', answer: 'The Story asks for one note.' }),
        replying('It has the unit now.', { summary: 'Gives the unit.' }, write(NOTE, 'In metres.\n')),
        fork(blocked('Shorter than what?')),
        noting('Short.'),
      ],
    },
  });
  const [first, body] = [pull.headSha, pull.body];
  const why = { path: NOTE, line: 1, body: 'Why first?' };
  await pull.review({ state: 'changes_requested', body: 'Why only one note?', comments: [why] });
  expect(await pull.replyTo(pull.reviewComments[0])).toMatch(/^It counts from one\.\n\nNothing was changed\./);
  expect(await pull.nextComment('The Story asks for one note.')).toContain('Nothing was changed.');
  expect([pull.headSha, pull.body]).toEqual([first, body]);

  const comments = [
    { path: NOTE, line: 1, body: 'Give the unit.' },
    { path: 'README.md', line: 1, body: 'Link it.' },
  ];
  await reproved(pull, () => pull.review({ state: 'changes_requested', comments }));
  const [unit, link] = comments.map(({ body }) => pull.reviewComments.find((comment) => comment.body === body));
  expect(await pull.replyTo(unit)).toMatch(/^It has the unit now\..*It changes `notes\/plots.md` \(\+1 −1\)/s);
  expect(await pull.replyTo(link)).toMatch(/^No role answered this comment\..*It does not change `README.md`/s);

  const asked = await pull.commentOnLine({ path: NOTE, line: 1, body: '/revise Shorter.', inReplyTo: unit.id });
  expect(await pull.replyTo(asked, HANDOFF)).toContain('Shorter than what?');
  await issue.nextComment(HANDOFF);
  await reproved(pull, () => pull.comment('/escalate retry Than now.'));
  expect(await pull.replyTo(asked, 'The revision is')).toContain(pull.headSha);
  expect([commitsOf(pull).length, script.forks('ticket-executor').length]).toEqual([3, 5]);
  expect(saidOn(pull).join()).not.toContain(HANDOFF);
});

test.concurrent('wording needs no tester, behaviour calls it in, and a test that a person moved stays there', async () => {
  const [WAS, IS] = ['test/double.test.js', 'test/numbers.test.js'];
  const commented = (body: string) => write('src/numbers.js', `// Small sums.\n${codeOf(body)}`);
  const { repo, issue, script } = await scenario({
    config: QUICK,
    roles: {
      // It would put its file back.
      tester: [HONEST.tester, fork([...writeTests, report(TESTS)])],
      implementer: [
        HONEST.implementer,
        fork([commented('n * 2'), write(WAS, ''), report({ summary: 'Adds a comment.' })]),
        fork(report({ summary: 'That changes behaviour.', needs_tester: true })),
        fork([commented('2 * Number(n)'), report({ summary: 'Takes text.' })]),
      ],
    },
  });
  await issue.label('generate');
  const pull = await proposed(repo);
  await reproved(pull, () => pull.comment('/revise Add a comment on top.'));
  expect(script.forks('tester')).toHaveLength(1);
  expect(repo.file(pull.head, WAS)).toBe(testOf('double', 2, 4));

  await repo.commit(pull.head, { [WAS]: null, [IS]: testOf('double', 2, 4) });
  await reproved(pull, async () => {});
  await reproved(pull, () => pull.comment('/revise Take text, as the docs say.'));
  expect([repo.file(pull.head, WAS), repo.file(pull.head, IS)]).toEqual([undefined, testOf('double', 2, 4)]);
  expect(repo.file(pull.head, 'src/numbers.js')).toContain('Number(n)');
  for (const { brief } of [script.forks('tester')[1], script.forks('implementer')[3]])
    expect(brief).toContain(`moved ${WAS} to ${IS}`);
});
