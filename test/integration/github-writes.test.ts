import { pino } from 'pino';
import { afterAll, expect, test } from 'vitest';
import { App } from '../../src/adapters/github/api/app.ts';
import { createComment, editComment, findComment, sayOnce } from '../../src/adapters/github/api/comments.ts';
import { ensurePullRequest } from '../../src/adapters/github/api/pulls.ts';
import { clientOf, ensureIssue } from '../../src/adapters/github/publish/own-issue.ts';
import { ensureReview } from '../../src/adapters/github/publish/own-review.ts';
import { readIssue } from '../../src/adapters/github/source.ts';
import { startGitHub } from '../support/github/server.ts';

const github = await startGitHub();
const { id: appId, privateKey, webhookSecret } = github.app;
const allowedOwners = ['acme', 'tools'];
const app = new App(
  { appId, privateKey, webhookSecret, apiUrl: github.url, allowedOwners, retryMs: 1 },
  pino({ level: 'silent' }),
);

afterAll(async () => {
  await github.close();
  expect(github.violations).toEqual([]);
});

const numbered = (count: number) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join('');

function place(name: string) {
  const repo = github.createRepository({ name, files: { 'a.txt': numbered(20) } });
  const { installationId: installation, id, owner, cloneUrl } = repo;
  return { repo, client: app.clientFor({ installation, id, owner, repo: name, cloneUrl }) };
}

async function reviewed(name: string) {
  const { repo, client } = place(name);
  const head = await repo.commit('topic', { 'a.txt': numbered(20).replace('line 10\n', 'ten\n') });
  const pull = await repo.openPull({ title: 'Ten', head: 'topic' });
  const comments = [
    ...[6, 7, 13, 14].map((line) => ({ path: 'a.txt', line, body: `About ${line}.` })),
    { path: 'other.txt', line: 10, body: 'About another file.' },
    { path: 'a.txt', startLine: 6, line: 8, body: 'A range that starts above the hunk.' },
  ];
  const review = { key: 'one', head, body: 'Summary.', comments };
  return { pull, ensure: () => client.persist(() => ensureReview(client, pull.number, review)) };
}

test('a review is made once, with what is outside the diff in its body, although a visitor copied its marker', async () => {
  const { pull, ensure } = await reviewed('review');
  await pull.review({ state: 'commented', body: '<!-- sprintwright:one -->', as: 'visitor' });
  await ensure();
  await ensure();
  expect(pull.reviews.map(({ state }) => state)).toEqual(['COMMENTED', 'COMMENTED']);
  expect(pull.reviewComments.map(({ line }) => line)).toEqual([7, 13]);
  expect(pull.reviews[1].body).toMatch(/`a.txt:6`\n\nAbout 6\.\n\n`a.txt:14`[\s\S]*About another file/);
});

test('a review whose lines GitHub refuses keeps every comment in its body', async () => {
  const { pull, ensure } = await reviewed('refused');
  github.fault({ method: 'POST', path: /refused\/pulls\/\d+\/reviews/, status: 422 });
  await ensure();
  expect(pull.reviews).toHaveLength(1);
  expect(pull.reviews[0].body?.match(/About/g)).toHaveLength(5);
});

test('an issue is filed once for each key, in another repository too, and not again once it is closed', async () => {
  const { client } = place('filing');
  const bugs = github.createRepository({ owner: 'tools', name: 'bugs', files: { 'README.md': '' } });
  const there = await clientOf(client, 'tools/bugs');
  const file = (key: string) =>
    ensureIssue(there, { key, title: 'Long '.repeat(99), body: 'It broke.', labels: ['bug'] });
  const first = await file('one');
  await bugs.issues[0].close();
  expect([await file('one'), await file('two')]).toMatchObject([first, { number: 2 }]);
  expect(bugs.issues.map(({ labels }) => labels)).toEqual([['bug'], ['bug']]);
});

test('no issue is filed where the App is not installed, or for an owner that it does not serve', async () => {
  const { client } = place('nowhere');
  github.createRepository({ owner: 'stranger', name: 'bugs', files: { 'README.md': '' } });
  for (const name of ['acme/missing', 'stranger/bugs'])
    await expect(clientOf(client, name)).rejects.toThrow(`No issue can be filed in \`${name}\``);
});

test('a repository is followed through a rename, whether or not its old name is reused', async () => {
  const { repo, client } = place('first-name');
  const issue = await repo.openIssue({ title: 'Ours' });
  const say = (key: string) => client.persist(() => sayOnce(client, 1, key, 'Hello.'));
  repo.rename('second-name');
  await say('one');
  repo.rename('third-name');
  const theirs = await place('second-name').repo.openIssue({ title: 'Theirs' });
  await say('two');
  expect([issue.comments.length, theirs.comments.length, client.place.cloneUrl]).toEqual([2, 0, repo.cloneUrl]);
});

test('a transferred issue is never taken for the one that it became', async () => {
  const { repo, client } = place('leaving');
  const [open, closed] = [Object.assign(place('open').repo, { isPublic: true }), place('private').repo];
  for (const target of [open, closed]) await (await repo.openIssue({ title: 'Moves' })).transfer(target);
  await expect(readIssue(client, 1)).rejects.toThrow('Issue #1 was transferred.');
  await expect(readIssue(client, 2)).rejects.toThrow('Issue #2 was transferred or deleted.');
});

test('a repository is followed to a new owner, but only to one that the App serves', async () => {
  const { repo, client } = place('given-away');
  const issue = await repo.openIssue({ title: 'Ours' });
  const say = (key: string) => client.persist(() => sayOnce(client, 1, key, 'Hello.'));
  for (const owner of ['tools', 'stranger']) github.createRepository({ owner, name: 'installed' });
  await say('one');
  repo.transfer('tools');
  await say('two');
  repo.transfer('stranger');
  await expect(say('three')).rejects.toThrow('no longer installed');
  expect(issue.comments).toHaveLength(2);
});

const described = (round: number) =>
  [
    `Summary ${round}.`,
    `| Gate | Result |\n| --- | --- |\n| green | round ${round} |`,
    '## Checklist\n\n- [ ] Announced\n- [ ] Documented',
    `\`\`\`\noutput\n\n\nof round ${round}\n\`\`\``,
    'Closes #1\n\nTicket: T-0001',
  ].join('\n\n');
const annotated = (body: string) =>
  `Read this first.\n\n${body.replace('[ ] Announced', '[x] Announced\n  On Monday.')}\n\nFixes #77`;
const unmarked = (body: string) => body.replace(/<!-- sprintwright:wrote .*\n\n/, '');

async function proposing(name: string) {
  const { repo, client } = place(name);
  const head = await repo.commit('topic', { 'a.txt': 'changed' });
  const settings = { draft: false, labels: ['bot'], reviewers: [] };
  const write = (round: number, more = {}) =>
    ensurePullRequest(client, {
      branch: 'topic',
      head,
      base: 'main',
      title: `Round ${round}`,
      body: described(round),
      settings,
      ...more,
    });
  return { repo, write };
}

test('a description keeps a person’s tick, note, link, title and labels through every rewrite', async () => {
  const { repo, write } = await proposing('described');
  await write(1);
  const [pull] = repo.pulls;
  await write(2);
  expect([pull.title, unmarked(pull.body)]).toEqual(['Round 2', described(2)]);
  await pull.editInBrowser(annotated);
  await Promise.all([pull.edit({ title: 'Mine' }), pull.unlabel('bot')]);
  for (const round of [3, 4]) {
    await write(round);
    expect([pull.title, pull.labels, unmarked(pull.body)]).toEqual(['Mine', [], annotated(described(round))]);
  }
});

test('so does a description without a mark, whether or not we know what we wrote in it', async () => {
  const { repo, write } = await proposing('unmarked');
  const pull = await repo.openPull({ title: 'Mine', head: 'topic', body: described(1) });
  await pull.editInBrowser(annotated);
  await write(2, { earlierBody: described(1) });
  expect([pull.title, unmarked(pull.body)]).toEqual(['Mine', annotated(described(2))]);

  await pull.edit({ body: 'All my own.' });
  await write(3);
  await write(4);
  expect(unmarked(pull.body).replace(/_What follows.*/, '…')).toBe(`${described(4)}\n\n…\n\nAll my own.`);
});

test('to fit the size limit our part is cut, and never a person’s', async () => {
  const { repo, write } = await proposing('full');
  await write(1);
  const [pull] = repo.pulls;
  const theirs = numbered(5000).trim();
  await pull.edit({ body: `${pull.body}\n\n${theirs}` });
  await write(2, { body: `${'Some output\n'.repeat(5000)}\n${described(2)}` });
  expect([pull.body.endsWith(theirs), pull.body.includes('were cut here')]).toEqual([true, true]);
});

test('a comment of ours keeps what a person added to it, and is still found', async () => {
  const { repo, client } = place('commented');
  const issue = await repo.openIssue({ title: 'One' });
  const id = await createComment(client, issue.number, 'progress', '## Sprint\n\nRunning', false);
  const [comment] = issue.comments;
  await issue.editComment(comment, `${comment.body}\n\nDo not merge before Monday.`, { as: 'maintainer' });
  await editComment(client, id, 'progress', '## Sprint\n\nDone');
  expect(comment.body.replace(/<!--.*\n\n/g, '').replace(/\n\n<!--.*/, '')).toBe(
    '## Sprint\n\nDone\n\nDo not merge before Monday.',
  );
  expect(await findComment(client, issue.number, 'progress')).toBe(id);
});

test('a comment whose mark a person removed keeps their words, and an unmarked one that nobody touched is replaced', async () => {
  const { repo, client } = place('unmarked-comment');
  const issue = await repo.openIssue({ title: 'One' });
  const id = await createComment(client, issue.number, 'progress', 'Running');
  const [comment] = issue.comments;
  await editComment(client, id, 'progress', 'Waiting', Date.now());
  expect(comment.body).not.toContain('Running');
  await issue.editComment(comment, 'Do not merge before Monday.', { as: 'maintainer' });
  await editComment(client, id, 'progress', 'Done', Date.now() - 5000);
  expect(comment.body).toMatch(/^Done.*Do not merge before Monday\.$/s);
});
