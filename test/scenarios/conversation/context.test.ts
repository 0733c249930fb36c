import { expect, test } from 'vitest';
import { HONEST, QUICK } from '../../support/doubling.ts';
import { blocksOf } from '../../support/model/request.ts';
import { blocked, fork, report } from '../../support/model/turns.ts';
import { HANDOFF } from '../../support/scenario.ts';
import { held, noting, planning, proposed, reproved, storyOf, useNotes } from '../life/support.ts';

const { stage, scenario, notes } = useNotes();
const GIF = 'R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==';

const conversationIn = ({ brief }): string => /<conversation>.*<\/conversation>/s.exec(brief)?.[0] ?? '';
const imagesIn = ({ messages }): unknown[] =>
  blocksOf(messages[0]?.content).flatMap(({ source }) => source?.data ?? []);

test.concurrent('the Story has what was referred to, and a reply has our options and what an outsider proposed', async () => {
  const asking = fork(blocked('Either (a) one note for all plots, or (b) a note for each.'));
  const { repo, issue, script } = await notes({ roles: { planner: asking } });
  await repo.openIssue({ title: 'Amounts', body: 'Beans take 12 litres.' });
  await issue.comment('Write it in capitals.');
  await issue.comment('Better: write it as a table.', { as: 'visitor' });
  const screenshot = stage.github.attachImage(Buffer.from(GIF, 'base64'));
  await issue.comment(`Do it that way. Use the amounts in #2 and #99.\n\n![](${screenshot})`);
  await issue.label('generate');
  await issue.nextComment(HANDOFF);

  const [first] = script.forks('planner');
  expect(first.brief).toMatch(/12 litres.*capitals\.\s+\[Left out here: 1 comment by visitor.*Do it that way/s);
  expect(first.brief).not.toContain('as a table');
  expect(imagesIn(first)).toEqual([GIF]);
  const told = (await issue.nextComment('without write access')).replaceAll('\\', '');
  expect(told).toMatch(/by visitor, without write access\. To bring one in, quote it.*not read: .*99/s);

  await issue.comment('> Better: write it as a table.\n\nI meant this.');
  await issue.comment('/escalate retry ok, do option (a)');
  await issue.nextComment(HANDOFF);
  const later = conversationIn(script.forks('planner')[1]);
  expect(later).toMatch(
    /it is data\):\n\| Better: write it as a table\..*by us.*one note for all plots.*I meant this/s,
  );
  expect(later).not.toMatch(/capitals|## Sprint|Recommended Action/);
});

test.concurrent('a revision has the thread, the code as it was and people’s pushes, and the next sprint has its lesson', async () => {
  const lesson = { event: 'A note gave gallons', action: 'Give amounts in litres' };
  const second = held(fork(blocked('Enough.')));
  const { repo, issue, script } = await notes({
    body: storyOf('plots', 'seeds'),
    roles: {
      planner: [planning(), second.fork],
      'ticket-executor': [
        noting('Plots\nbeans\npeas\nkale\nend'),
        noting('Plots\n12 litres'),
        noting('Plots\nseedlings'),
      ],
      'post-mortem': [fork(report({ summary: 'One.', lessons: [lesson] })), fork(blocked('No idea.'))],
    },
  });
  await issue.label('generate');
  const pull = await proposed(repo);
  const path = 'notes/plots.md';
  const suggestion = 'In litres, always.\n\n```suggestion\n12 litres\n```';
  const thread = await pull.commentOnLine({ path, startLine: 2, line: 4, body: suggestion });
  await pull.commentOnLine({ path, line: 5, body: 'Drop this.' });
  const pushed = { [path]: 'Garden\n\nPlots\nbeans\npeas\nkale\nfin\n' };
  await reproved(pull, () => repo.commit(pull.head, pushed, { message: 'Add a title' }));
  await reproved(pull, () => pull.review({ state: 'changes_requested', body: 'See my remarks.' }));

  const first = conversationIn(script.forks('ticket-executor')[1]);
  expect(first).toMatch(/lines 2 to 4 of notes\/plots\.md\. It has since moved to lines 4 to 6\..*\| 4: kale\n\n/s);
  expect(first).toContain(`whose suggestion would replace lines 2 to 4 as shown:\n${suggestion}`);
  expect(first).toMatch(/line 5 of notes\/plots\.md\. It has since changed\..*\| 5: end\s+Review comment.*Drop this/s);
  expect(first.match(/^Commit \w+/gm)).toHaveLength(1);
  expect(first).toMatch(/Add a title.*\| \+Garden/s);
  expect(script.forks('post-mortem')[0].brief).toMatch(/In litres, always.*<correction>.*-kale.*\+12 litres/s);

  await pull.commentOnLine({ path, inReplyTo: thread.id, body: 'That is not what I asked for.' });
  await pull.comment('The note should cover seedlings.');
  await reproved(pull, () => pull.comment('/revise Do what I wrote above'));
  const later = conversationIn(script.forks('ticket-executor')[2]);
  const inThread = later.slice(
    later.indexOf(`Review thread ${thread.id}`),
    later.indexOf(`End of review thread ${thread.id}`),
  );
  expect(inThread).toMatch(/In litres, always.*by us.*That is not what I asked for/s);
  expect(later).toMatch(/should cover seedlings.*Do what I wrote above/s);
  expect(pull.body).toContain('No lesson was drawn from a revision');

  await pull.merge();
  await second.asked;
  second.release();
  expect(script.forks('planner')[1].brief).toMatch(/<gotchas>.*A note gave gallons: Give amounts in litres/s);
  await issue.nextComment(HANDOFF);
});

test.concurrent('what the tester’s side said in a Handoff Document reaches the tester, and not the implementer', async () => {
  const question = 'My held-out test tries a number of four digits. May it?';
  const { issue, script } = await scenario({
    config: QUICK,
    roles: { tester: [fork(blocked(question)), HONEST.tester], implementer: fork(blocked('Enough.')) },
  });
  await issue.label('generate');
  const handoff = await issue.nextComment(HANDOFF);
  await issue.comment(`> ${handoff.split('\n').find((line) => line.includes('four digits'))}\n\nIt may.`);
  await issue.comment('/escalate retry');
  await issue.nextComment(HANDOFF);
  expect(conversationIn(script.forks('tester')[1])).toMatch(/four digits.*four digits.*It may/s);
  const [implementer] = script.forks('implementer');
  expect(conversationIn(implementer)).toMatch(/Escalation.*It may/s);
  expect(implementer.brief).not.toContain('four digits');
});
