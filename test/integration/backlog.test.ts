import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, describe, expect, test } from 'vitest';
import { App } from '../../src/adapters/github/api/app.ts';
import { blockersOf, findIssues, reopen, tick } from '../../src/adapters/github/api/issues.ts';
import { pullsClosing, readPullRequest } from '../../src/adapters/github/api/pulls.ts';
import { freeze, noteEdit } from '../../src/adapters/github/source.ts';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { parseConfig } from '../../src/domain/config/config.ts';
import { ticketOf } from '../../src/workflows/kit/shipping/records.ts';
import { merged, standingIn, withIssueNow } from '../../src/workflows/sprint/issue-now.ts';
import { closesIssue } from '../../src/workflows/sprint/proof/criteria.ts';
import { advance, afterSprint } from '../../src/workflows/story/phases/advance.ts';
import { read } from '../../src/workflows/story/phases/read.ts';
import { StoryRun } from '../../src/workflows/story/state.ts';
import { startGitHub } from '../support/github/server.ts';
import { workspaceFixture } from '../support/workspace.ts';

const [github, git] = await Promise.all([startGitHub(), workspaceFixture()]);
const { id: appId, privateKey, webhookSecret } = github.app;
const settings = { appId, privateKey, webhookSecret, apiUrl: github.url, allowedOwners: ['acme'], retryMs: 1 };
const app = new App(settings, pino({ level: 'silent' }));
const store = new FileStore(join(git.dir, 'store'));
const config = parseConfig(undefined);
const empty = await git.commit({ 'README.md': '' });

afterAll(async () => {
  await Promise.all([github.close(), git.dispose()]);
  expect(github.violations).toEqual([]);
});

const README = 'The README is updated';
const listOf = (...items: string[]) => `## Definition of Done\n\n${items.map((item) => `- [ ] ${item}\n`).join('')}`;

function reading(run, commit: string, forge?) {
  const branches = async () => ({ defaultBranch: 'main', heads: new Map([['main', commit]]) });
  const state = StoryRun.parse({ request: {}, isConfirmed: true, ...run });
  return read.perform({ host: { repository: git.repository, branches, forge } }, state);
}

const sprintOf = (step) => step.children?.[0].state;
const unmet = (step) => sprintOf(step)?.story.items.flatMap(({ met, text }) => (met ? [] : text)) ?? [];
const contractFor = (...items: string[]) => ({
  title: 'A',
  type: 'docs',
  items,
  completes: true,
  scope: ['a'],
  criteria: [],
  storyProgress: '',
});

/** The base after the merge of that sprint, with the ticket that it writes. */
function merging(step, item: string, parent = empty, id = 'T-0001', changes = {}) {
  const work = { ...sprintOf(step), ids: { ticket: id }, branch: 'topic', contract: contractFor(item) };
  const ticket = ticketOf({ createdAt: 0, enteredAt: 0 }, work, { status: 'done', gotchaEntries: [] });
  return git.commit({ [`.agent-core/tickets/${id}.json`]: JSON.stringify({ ...ticket, ...changes }) }, parent);
}

const BLANK = { issue: null, frozenAt: 0, comments: [], subIssues: [], images: [], warnings: [] };
const file = (source, commit = empty) => reading({ source: { ...BLANK, ...source } }, commit);

function hub(name: string) {
  const repo = github.createRepository({ name, files: { 'README.md': '' } });
  const { installationId: installation, id, owner, cloneUrl } = repo;
  const client = app.clientFor({ installation, id, owner, repo: name, cloneUrl });
  const forge = {
    findIssues: (...args) => findIssues(client, ...args),
    pullsClosing: (number) => pullsClosing(client, number),
    blockersOf: (number) => blockersOf(client, number),
  };
  const ask = async ({ number, title, body }, commit = empty, more = {}) => {
    const source = await freeze({ client, store, run: name }, { number, title, body }, 0, config);
    return reading({ source, ...more }, commit, forge);
  };
  return { repo, client, ask };
}

describe('a ticket meets only its own Story’s items', () => {
  const first = { title: 'S-01: Export', body: listOf('Export works', README) };
  const second = { title: 'S-01: Import', body: listOf('Import works', README) };

  test.for([{ path: 'story.md' }, { outsidePath: '/stories/story.md' }])('in the file %j', async (place) => {
    const base = await merging(await file({ ...first, ...place }), README);
    const left = async (source) => unmet(await file(source, base));
    expect(await left({ ...second, ...place })).toContain(README);
    expect(await left({ ...second, title: first.title, path: 'other.md' })).toContain(README);

    expect(await left({ ...first, ...place, title: 'S-07: Export as CSV' })).toEqual(['Export works']);
    expect(await left({ ...first, path: 'moved.md' })).toEqual(['Export works']);
    expect(await left({ ...first, ...place, body: listOf('More', README) })).toEqual(['More']);
  });

  test('where the ticket has no keys', async () => {
    const base = await merging(await file({ ...first, path: 'a.md' }), README, empty, 'T-0001', {
      story_keys: undefined,
    });
    expect(unmet(await file({ ...first, path: 'a.md' }, base))).toEqual(['Export works']);
    expect(unmet(await file({ ...second, path: 'b.md' }, base))).toContain(README);
    const { repo, ask } = hub('keyless');
    expect(unmet(await ask(await repo.openIssue(second), base))).toContain(README);
  });

  test('in an issue, whatever its title becomes, and among sub-issues with one id', async () => {
    const { repo, ask } = hub('identity');
    const [one, other] = [await repo.openIssue(first), await repo.openIssue(second)];
    const base = await merging(await ask(one), README);
    expect(unmet(await ask({ ...one, title: 'Export' }, base))).toEqual(['Export works']);

    const epic = await repo.openIssue({ title: 'Epic', body: 'Both.' });
    epic.subIssues.push(one, other);
    const step = await ask(epic);
    const shipped = { ...contractFor('Export works', README), tree: empty };
    const { state } = afterSprint.joined(step.state, [{ ...sprintOf(step), outcome: 'merged', shipped }]);
    expect(unmet(await reading(state, empty))).toEqual(['Import works', README]);
    await expect(ask(epic, empty, { request: { target: { kind: 'story', id: 'S-01' } } })).rejects.toThrow(
      'in #1 and #2',
    );
  });
});

describe('a person’s untick wins over a merged ticket', () => {
  test('in an issue, whether we saw the tick or only its removal', async () => {
    const { repo, client, ask } = hub('untick');
    const body = listOf('plots', 'fees');
    const untick = {
      ours: (issue) => tick(client, store, issue.number, '', ['plots']),
      theirs: (issue) => {
        const event = { issue, sender: { login: 'maintainer' }, at: 0, bodyBefore: body.replace('[ ]', '[x]') };
        return noteEdit(client, store, event, config);
      },
    };
    for (const happens of Object.values(untick)) {
      const issue = await repo.openIssue({ title: 'Garden', body });
      const base = await merging(await ask(issue), 'plots');
      expect(unmet(await ask(issue, base))).toEqual(['fees']);
      await happens(issue);
      await issue.edit({ body });
      const step = await ask(issue, base);
      expect([unmet(step), sprintOf(step).advice]).toEqual([
        ['plots', 'fees'],
        [expect.stringMatching(/unticked.*plots/)],
      ]);
    }
  });

  test('as does reopening an issue that has no boxes', async () => {
    const { repo, ask } = hub('reopened');
    const issue = await repo.openIssue({ title: 'It crashes', body: 'On start.' });
    const base = await merging(await ask(issue), 'It crashes');
    expect((await ask(issue, base)).state.ending.text).toContain('All items are done');
    await issue.close();
    await issue.reopen();
    expect(unmet(await ask(issue, base))).toEqual(['It crashes']);
  });

  test('in a committed file, until a later ticket does it again', async () => {
    const story = { title: 'Garden', body: listOf('plots'), path: 'story.md' };
    const text = `# Garden\n${story.body}`;
    const done = await merging(await file(story), 'plots', await git.commit({ 'story.md': text }));
    expect(unmet(await file(story, done))).toEqual([]);
    const ticked = await git.commit({ 'story.md': text.replace('[ ]', '[x]') }, done);
    const unticked = await git.commit({ 'story.md': text }, ticked);
    for (const base of [ticked, unticked]) {
      const step = await file(story, base);
      expect(unmet(step)).toEqual(['plots']);
      expect(unmet(await file(story, await merging(step, 'plots', base, 'T-0002')))).toEqual([]);
    }
  });
});

test('a prerequisite is not finished by another issue with its id, or by being dropped', async () => {
  const { repo, ask } = hub('prerequisites');
  const [real, twin] = [await repo.openIssue({ title: 'S-01: Login' }), await repo.openIssue({ title: 'S-01: Other' })];
  const issue = await repo.openIssue({ title: 'Next' });
  const reasonFor = async (body: string) => {
    await issue.edit({ body });
    return (await ask(issue)).state.escalation?.reason;
  };
  await twin.close();
  expect(await reasonFor('Depends on S-01')).toContain(
    'Which Story is `S-01`: #2, which is finished, or #1, which is unfinished?',
  );
  expect(await reasonFor('Depends on #2')).toBeUndefined();
  expect(await reasonFor('Depends on https://github.com/acme/prerequisites/issues/1')).toContain(
    'acme/prerequisites#1.',
  );
  expect(await reasonFor('Depends on acme/prerequisites#2')).toBeUndefined();
  expect(await reasonFor('Depends on acme/hidden#2')).toContain('cannot be seen');

  await real.close({ reason: 'not_planned' });
  expect(await reasonFor('Depends on #1')).toContain('#1 was closed without being done');
  await repo.commit('topic', { 'a.txt': '' });
  await (await repo.openPull({ title: 'Unmerged', head: 'topic' })).close();
  await (await repo.openPull({ title: 'Merged', head: 'topic' })).merge();
  expect(await reasonFor('Depends on #4, #5')).toContain('unfinished work: #4.');
  issue.blockedBy.push(real);
  expect(await reasonFor('Nothing.')).toContain('unfinished work: #1.');

  const epic = await repo.openIssue({ title: 'Epic', body: 'Both.' });
  epic.subIssues.push(real, issue);
  expect((await ask(epic)).state.escalation?.reason).toContain('unfinished work: #1.');
});

test('a prerequisite is followed when it is transferred or its repository is renamed', async () => {
  const { repo, client, ask } = hub('before-move');
  const target = Object.assign(hub('after-move').repo, { isPublic: true });
  const issue = await repo.openIssue({ title: 'Next', body: 'Depends on #2' });
  // It becomes #1 there, which is no cycle with our #1.
  const moved = await (await repo.openIssue({ title: 'Moves' })).transfer(target);
  expect((await ask(issue)).state.escalation?.reason).toContain('unfinished work: #2.');
  expect(await findIssues(client, '#2')).toEqual([]);

  await moved.close();
  target.rename('renamed');
  await issue.edit({ body: 'Depends on #2, acme/after-move#1' });
  expect(unmet(await ask(issue))).toEqual(['Next']);
});

test('whether a pull request closes its issue follows the issue’s text', async () => {
  const { repo, ask } = hub('closing');
  const set = (...more: string[]) => `## S-01: A\n#${listOf('plots')}\n## S-02: B\n#${listOf('fees', ...more)}`;
  const closes = async (was: string, is: string, merged?: string) => {
    const issue = await repo.openIssue({ title: 'Garden', body: was });
    const sprint = sprintOf(await ask(issue, merged && (await merging(await ask(issue), merged))));
    const contract = contractFor(sprint.story.items.find(({ met }) => !met).text);
    return closesIssue({
      ...sprint,
      contract,
      shipped: contract,
      issueNow: standingIn({ title: 'Retitled', body: is }, sprint.story),
    });
  };
  const [one, two] = [listOf('plots'), listOf('plots', 'fees')];
  expect([await closes(one, two), await closes(two, one)]).toEqual([false, true]);
  expect(await closes(two.replace('[ ]', '[x]'), two)).toBe(false);
  expect([await closes('A title.', 'A title.'), await closes('A title.', one)]).toEqual([true, false]);
  expect([await closes(set(), set(), 'plots'), await closes(set(), set('rent'), 'plots')]).toEqual([true, false]);
});

test.for([
  ['our line, as a person edited it', ['plots'], 'Closes #1, fixes #77', 'open'],
  ['a person’s own line', ['plots', 'fees'], 'Closes #1', 'closed'],
] as const)('an issue with work left, closed by %s', async ([, items, body, state]) => {
  const { repo, client, ask } = hub(`left-${state}`);
  const forge = {
    findIssues: (name) => findIssues(client, name),
    reopen: (...numbers) => reopen(client, store, ...numbers),
  };
  const issue = await repo.openIssue({ title: 'Garden', body: listOf(...items) });
  await repo.commit('topic', { 'a.txt': '' });
  const begun = sprintOf(await ask(issue));
  const pull = await repo.openPull({ title: 'Plots', head: 'topic', body });
  const contract = contractFor('plots');
  const sprint = { ...begun, contract, shipped: contract, pullRequest: { number: pull.number } };
  issue.body = listOf('plots', 'fees');
  const heard = await withIssueNow(forge, sprint);
  await pull.merge();
  expect(issue.state).toBe('closed');
  await merged(forge, heard, await readPullRequest(client, pull.number, config));
  expect(issue.state).toBe(state);
});

test('a merge for a Story in a file ticks no box of the issue that asked for it', async () => {
  const { repo, client } = hub('ticking');
  const issue = await repo.openIssue({ title: 'Other', body: listOf(README) });
  const host = { forge: { tick: (...args) => tick(client, store, ...args) } };
  const after = async (specReference) => {
    const current = { id: 'S-02', issue: issue.number, specReference };
    await advance.perform({ host }, { request: { workflow: { name: 'bugfix' } }, current, toTick: [README] });
    return issue.body;
  };
  expect(await after('.agent-core/specs/a-story.md')).toBe(listOf(README));
  expect(await after(null)).toContain('[x]');
});

test('an item that only models took for met is not said to be done', async () => {
  const source = { ...BLANK, title: 'S-01: Export', body: listOf(README) };
  const { text } = (await reading({ source, settled: [{ story: 'S-01', text: README, how: 'already_met' }] }, empty))
    .state.ending;
  expect(text).not.toContain('All items are done');
  expect(text).toContain(`No gate proved these:\n\n- ${README}`);
});

test('maintainers’ comments reach the roles whole, and any that do not fit are named', async () => {
  const { repo, client } = hub('talked');
  const issue = await repo.openIssue({ title: 'One', body: listOf(README) });
  const frozen = () => freeze({ client, store, run: 'talked' }, issue, Date.now() + 5000, config);
  for (let count = 0; count < 31; count++) await issue.comment(`Remark ${count}`);
  await issue.comment('x'.repeat(60_000));
  const { comments, warnings } = await frozen();
  expect([comments[0].body, comments.at(-1).body.length, warnings]).toEqual(['Remark 0', 60_000, []]);
  for (let count = 0; count < 3; count++) await issue.comment('x'.repeat(60_000));
  expect((await frozen()).warnings).toEqual([expect.stringContaining('no role got the first 31')]);
});

test('an open sub-issue in another repository is named, also when all else is done', async () => {
  const [{ repo, ask }, other] = [hub('parent'), hub('elsewhere')];
  const epic = await repo.openIssue({ title: 'Epic', body: `## Definition of Done\n\n- [x] ${README}\n` });
  epic.subIssues.push(await other.repo.openIssue({ title: 'Part' }));
  expect((await ask(epic)).state.ending.text).toContain(
    'Open sub-issues in other repositories are no part of this run.',
  );
});
