import { execFileSync, spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, describe, expect, test, vi } from 'vitest';
import type { Repository } from '../../support/github/repository.ts';
import { bash, blocked, fork } from '../../support/model/turns.ts';
import { HANDOFF } from '../../support/scenario.ts';
import {
  commitsOf,
  held,
  noting,
  planning,
  proposed,
  reproved,
  saidOn,
  statusOf,
  storyOf,
  useNotes,
} from './support.ts';

const SLOWLY = { timeout: 300_000, interval: 500 };
const ASKS = { planner: fork(blocked('Which plots?')) };

describe('GitHub’s faults', () => {
  const { stage, notes, requestsOf } = useNotes({ SPRINTWRIGHT_ALLOWED_OWNERS: 'acme limited leaving' });
  const deliveriesOf = ({ id }: Repository) =>
    stage.github.deliveries.filter(({ payload }) => payload.repository?.id === id);

  test.concurrent('a 502 after each kind of write took effect does nothing twice', async () => {
    const config = 'pullRequest: {labels: [bot], reviewers: [maintainer]}';
    const executor = [noting('First.', bash("printf '\\0' > zero.dat")), noting('Second.')];
    const { repo, issue } = await notes({ config, roles: { 'ticket-executor': executor } });
    // The first try of each write fails, except where one operation makes several in a row.
    const tried = new Set<string>();
    stage.github.onRequest(({ method, path, body }, moment) => {
      if (moment === 'after' || method === 'GET' || !path.startsWith(`/repos/${repo.fullName}/`)) return;
      const write = `${method} ${path} ${/<!-- sprintwright:(?!wrote ).*-->/.exec(String(body?.body))?.[0] ?? ''}`;
      if (!tried.has(write))
        stage.github.fault({ method, path: new RegExp(`^${path}$`), status: 502, afterEffect: true });
      tried.add(write);
    });
    await issue.label('generate');
    const pull = await proposed(repo);
    await reproved(pull, () =>
      pull.review({ state: 'changes_requested', comments: [{ path: 'README.md', body: 'More.' }] }),
    );
    await statusOf(issue);
    expect([commitsOf(pull).length, pull.reviewComments.length]).toEqual([2, 2]);
    await pull.merge();
    await issue.nextComment('All items are done');

    const markers = saidOn(issue).map((body) => body.split('\n').at(-1));
    expect(markers).toEqual([...new Set(markers)]);
    expect([markers.length, repo.pulls.length, repo.branches().length, repo.checkRuns.length]).toEqual([4, 1, 2, 2]);
    expect([issue.body, issue.labels, issue.reactions.length]).toEqual([storyOf('plots').replace('[ ]', '[x]'), [], 1]);
    const failed = requestsOf(repo).filter(({ status }) => status === 502);
    const kinds = failed.map(
      ({ method, path }) => `${method} ${path.match(/(?<=\/)(?!generate|heads)[a-z_-]+(?=\/|$)/g)?.at(-1)}`,
    );
    const made = 'blobs check-runs comments commits labels pulls reactions refs replies requested_reviewers trees';
    expect([...new Set(kinds)].sort()).toEqual([
      'DELETE labels',
      ...['check-runs', 'comments', 'issues', 'pulls', 'refs'].map((kind) => `PATCH ${kind}`),
      ...made.split(' ').map((kind) => `POST ${kind}`),
    ]);
  });

  test.concurrent('a rate limit is waited out, by the whole installation', async () => {
    const { repo, issue } = await notes({ repository: { owner: 'limited' }, roles: ASKS });
    const other = await repo.openIssue({ title: 'Another' });
    const reset = Math.ceil(Date.now() / 1000) + 3;
    const headers = { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': String(reset) };
    const path = /^\/repos\/limited\//;
    stage.github.fault({ path, status: 403, headers, message: 'API rate limit exceeded' });
    stage.github.fault({
      method: 'POST',
      path: /^\/repos\/limited\/.*comments$/,
      status: 429,
      headers: { 'retry-after': '1' },
    });
    const times: number[] = [];
    stage.github.onRequest(
      (request, moment) => moment === 'before' && path.test(request.path) && times.push(Date.now()),
    );
    await issue.label('generate');
    await stage.github.until(() => requestsOf(repo).some(({ status }) => status === 403));
    await vi.waitUntil(() => stage.app.log.some(({ msg }) => msg === 'Waiting out a rate limit'), SLOWLY);
    await statusOf(other);
    await issue.nextComment(HANDOFF);
    expect(times.slice(1).filter((time) => time < reset * 1000)).toEqual([]);
  });

  test.concurrent('lists are read past their first page', async () => {
    const { repo, issue, script } = await notes();
    const chatter = await issue.comment('Me too.', { as: 'visitor' });
    for (let count = 0; count < 120; count++) issue.comments.push({ ...chatter, id: repo.hub.nextId() });
    await issue.comment('On the second page.');
    stage.github.fault({
      method: 'POST',
      path: new RegExp(`${repo.name}/issues/1/comments`),
      status: 502,
      afterEffect: true,
    });
    await issue.label('generate');
    const pull = await proposed(repo);
    const remark = await pull.review({
      state: 'commented',
      as: 'visitor',
      comments: [{ path: 'README.md', body: 'Hm.' }],
    });
    for (let count = 0; count < 120; count++) {
      pull.reviews.push({ ...remark, id: repo.hub.nextId() });
      pull.reviewComments.push({ id: repo.hub.nextId(), review: remark, path: 'README.md', body: 'Hm.' });
    }
    await reproved(pull, () =>
      pull.review({ state: 'changes_requested', comments: [{ path: 'README.md', body: 'The last.' }] }),
    );
    expect(script.forks('ticket-executor')[1]?.brief).toMatch(/On the second page.*The last/s);
    expect(saidOn(issue).filter((body) => body.startsWith('## Sprint'))).toHaveLength(1);
  });

  test.concurrent('events that come again, late or for a deleted comment do not touch a later run', async () => {
    const { github } = stage;
    const { repo, issue, script } = await notes({ roles: ASKS });
    const unheard = async (action: () => Promise<unknown>) => {
      github.dropDeliveries();
      await action();
    };
    await unheard(() => issue.label('generate'));
    await issue.close();
    await github.redeliver(deliveriesOf(repo).find(({ statusCode }) => statusCode === 0) ?? expect.unreachable());
    await issue.nextComment('This issue is closed');
    await issue.reopen();

    await issue.comment('/generate');
    await issue.nextComment(HANDOFF);
    await issue.comment('/sprint stop');
    await issue.nextComment('The sprint was stopped');
    await issue.comment('/generate');
    await issue.nextComment(HANDOFF);
    await unheard(async () => issue.deleteComment(await issue.comment('/escalate abort')));
    const ofPeople = deliveriesOf(repo).filter(({ payload }) => JSON.stringify(payload.sender).includes('maintainer'));
    for (const delivery of ofPeople.reverse()) await github.redeliver(delivery);
    expect(await statusOf(issue)).toContain('an answer to the Handoff Document. (S-0002');
    expect(script.forks()).toHaveLength(2);
  });

  test.concurrent('a locked issue gets its pull request, and its comments once it is unlocked', async () => {
    const { repo, issue } = await notes();
    issue.locked = true;
    await issue.label('generate');
    await proposed(repo);
    expect(saidOn(issue)).toEqual([]);
    issue.locked = false;
    await statusOf(issue);
    await issue.nextComment('Pull request #2');
  });

  test.concurrent('a deleted issue, a repository that loses the App and a removed App each end the work', async () => {
    const endings = [
      ['acme', ({ issues }: Repository) => issues[0]?.delete()],
      ['acme', (repo: Repository) => repo.removeApp()],
      ['leaving', () => stage.github.uninstall('leaving')],
    ] as const;
    for (const [index, [owner, end]] of endings.entries()) {
      const command = `sleep 9${index}${process.pid}`;
      const { repo, issue, script } = await notes({
        repository: { owner },
        roles: { planner: fork(bash(command, 600)) },
      });
      const isRunning = () => spawnSync('pgrep', ['-fx', command]).status === 0;
      await issue.label('generate');
      await vi.waitUntil(isRunning, SLOWLY);
      await end(repo);
      await vi.waitUntil(() => !isRunning(), SLOWLY);
      expect(script.requests).toHaveLength(1);
    }
  });

  test.concurrent('an owner that is not allowed costs not even a request', async () => {
    const { repo, issue } = await notes({ repository: { owner: 'stranger' } });
    await issue.label('generate');
    await vi.waitUntil(() => stage.app.log.some(({ owner }) => owner === 'stranger'), SLOWLY);
    expect(requestsOf(repo)).toEqual([]);
  });

  test.concurrent('an existing branch is left alone, a refused push keeps the commit, and an unsigned one says so', async () => {
    const planner = held(planning());
    const { repo, issue, script } = await notes({ roles: { planner: planner.fork } });
    const branch = 'ticket-T-0001-explain-plots';
    repo.signsApiCommits = false;
    repo.rules = [{ type: 'required_signatures' }];
    await issue.label('generate');
    await planner.asked;
    const theirs = await repo.commit(branch, { 'mine.txt': 'Mine.' });
    planner.release();
    expect(await issue.nextComment(HANDOFF)).toContain('exists and is not this run’s');
    expect(repo.tip(branch)).toBe(theirs);
    await repo.deleteBranch(branch);
    await issue.comment('/escalate retry');
    expect(await issue.nextComment(HANDOFF)).toMatch(/A rule requires signed commits.*SPRINTWRIGHT_SIGNING_KEY/);

    repo.rules = [{ type: 'creation' }];
    await issue.comment('/escalate retry');
    expect(await issue.nextComment(HANDOFF)).toContain('creations being restricted');
    repo.rules = [];
    await issue.comment('/escalate retry');
    const pull = await proposed(repo);
    expect(pull.body).toContain('A commit is not signed, because GitHub did not sign it');
    expect([commitsOf(pull).length, script.replies]).toEqual([1, 3]);
  });
});

describe('with SPRINTWRIGHT_SIGNING_KEY', () => {
  const folder = mkdtempSync(join(tmpdir(), 'key-'));
  const key = join(folder, 'key');
  execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
  afterAll(() => rmSync(folder, { recursive: true }));
  const { opened } = useNotes({
    SPRINTWRIGHT_SIGNING_KEY: key,
    SPRINTWRIGHT_SIGNING_AUTHOR: 'Robot <robot@example.com>',
  });

  test('git signs the commit, and a key that GitHub does not know is said aloud', async () => {
    const { repo, pull } = await opened();
    writeFileSync(`${key}.signers`, `robot@example.com ${readFileSync(`${key}.pub`)}`);
    const log = ['-c', `gpg.ssh.allowedSignersFile=${key}.signers`, 'log', '-1', '--format=%G? %ce', pull.headSha];
    expect(repo.git.run(log)).toBe('G robot@example.com');
    expect(pull.body).not.toContain('does not verify');
    repo.knowsSigningKeys = false;
    await reproved(pull, () => pull.comment('/revise'));
    expect(pull.body).toContain('GitHub does not verify it (unknown_key)');
  });
});
