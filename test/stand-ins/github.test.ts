import { once } from 'node:events';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { mkdir } from 'node:fs/promises';
import { createServer } from 'node:http';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { Octokit } from '@octokit/rest';
import { execa } from 'execa';
import { createNodeMiddleware, Probot } from 'probot';
import { afterAll, afterEach, describe, expect, onTestFinished, test } from 'vitest';
import { GIT_ENV } from '../support/github/git.ts';
import { startGitHub } from '../support/github/server.ts';

const github = await startGitHub();
const { id: appId, privateKey, webhookSecret: secret } = github.app;
const probot = new Probot({ appId, privateKey, secret, baseUrl: github.url, logLevel: 'fatal' });
const asApp = await probot.auth();
const received = [];
const receiver = createServer(
  await createNodeMiddleware((app) => app.onAny((event) => void received.push(event)), {
    probot,
    webhooksPath: '/hook',
  }),
);
await once(receiver.listen(0, '127.0.0.1'), 'listening');
github.deliverTo(`http://127.0.0.1:${receiver.address().port}/hook`);

afterEach(async () => {
  await github.delivered();
  received.length = 0;
  expect(github.violations.splice(0)).toEqual([]);
});
afterAll(async () => {
  await github.close();
  receiver.close().closeAllConnections();
});

const silent = { debug() {}, info() {}, warn() {}, error() {} };
const client = (auth) => new Octokit({ auth, baseUrl: github.url, log: silent });
const refused = (status, text = '') => ({ status, message: expect.stringContaining(text) });
const data = async (response) => (await response).data;

async function heard() {
  await github.delivered();
  return received
    .splice(0)
    .map(({ name, payload }) => `${name}.${payload.action ?? payload.ref} ${payload.sender.type}`);
}

let count = 0;
function setUp(options = {}) {
  const repo = github.createRepository({ name: `shop-${++count}`, files: { 'README.md': 'Shop\n' }, ...options });
  return { repo, api: client(repo.token()), at: { owner: repo.owner, repo: repo.name } };
}

async function clone(repo, token = repo.token()) {
  const cwd = mkdtempSync(join(tmpdir(), 'clone-'));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  const options = { cwd, env: { ...GIT_ENV, GIT_TERMINAL_PROMPT: '0' }, extendEnv: false };
  const git = (...args) => execa('git', ['-c', 'user.name=t', '-c', 'user.email=t@example.com', ...args], options);
  await git('clone', repo.cloneUrl.replace('//', `//x-access-token:${token}@`), '.');
  return async (branch, path, content = branch) => {
    await mkdir(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content);
    await git('add', '.');
    await git('commit', '-m', 'Change');
    await git('-c', 'http.postBuffer=65536', 'push', 'origin', `HEAD:refs/heads/${branch}`);
  };
}

describe('authentication', () => {
  test('a token reaches only its repositories and permissions, until it expires', async () => {
    const { repo, at } = setUp();
    const other = setUp();
    const mint = (scope) =>
      asApp.rest.apps.createInstallationAccessToken({ installation_id: repo.installationId, ...scope });
    const { token } = await data(mint({ repository_ids: [repo.id], permissions: { contents: 'read' } }));
    const api = client(token);

    expect(await data(api.repos.get(at))).toMatchObject({ clone_url: repo.cloneUrl, default_branch: 'main' });
    expect(await api.paginate(api.apps.listReposAccessibleToInstallation)).toMatchObject([{ id: repo.id }]);
    await expect(api.repos.get(other.at)).rejects.toMatchObject(refused(404));
    await expect(clone(other.repo, token)).rejects.toThrow('not found');
    await expect(api.issues.create({ ...at, title: 'A' })).rejects.toMatchObject(refused(403));
    await expect((await clone(repo, token))('topic', 'a.txt')).rejects.toThrow('403');
    await expect(mint({ permissions: { workflows: 'write' } })).rejects.toMatchObject(refused(422));
    await expect(api.apps.getAuthenticated()).rejects.toMatchObject(refused(401));

    github.expireTokens();
    await expect(api.repos.get(at)).rejects.toMatchObject(refused(401));
    await expect(clone(repo, token)).rejects.toThrow('Authentication failed');
  });

  test('the App reads itself and its installations, and hears of its removal', async () => {
    const { repo, api, at } = setUp({ owner: 'leaver' });
    expect(await data(asApp.rest.apps.getAuthenticated())).toMatchObject({
      id: appId,
      permissions: { checks: 'write' },
    });
    expect(await data(asApp.rest.apps.getRepoInstallation(at))).toMatchObject({ id: repo.installationId });
    expect(await data(asApp.rest.apps.getWebhookConfigForApp())).toMatchObject({ content_type: 'json' });
    expect(await data(api.users.getByUsername({ username: github.app.login }))).toMatchObject({ type: 'Bot' });
    await github.uninstall('leaver');
    expect(await heard()).toEqual(['installation.deleted User']);
    expect(await data(asApp.rest.apps.listInstallations())).not.toContainEqual(
      expect.objectContaining({ id: repo.installationId }),
    );
    await expect(api.repos.get(at)).rejects.toMatchObject(refused(401));
  });

  test("people's permissions are GitHub's base roles", async () => {
    const { api, at } = setUp({ collaborators: { lead: 'maintain' } });
    const of = async (username) =>
      (await data(api.repos.getCollaboratorPermissionLevel({ ...at, username }))).permission;
    expect(await Promise.all(['maintainer', 'lead', 'visitor'].map(of))).toEqual(['write', 'write', 'read']);
    await expect(of('renovate[bot]')).rejects.toMatchObject(refused(404));
  });
});

describe('issues', () => {
  test('a conversation reaches Probot signed and in order, from people and from the App', async () => {
    const { repo, api, at } = setUp();
    const issue = await repo.openIssue({ title: 'Greet', body: 'Say hello' });
    const on = { ...at, issue_number: issue.number };
    await issue.label('sprint:escalated');
    const command = await issue.comment('/generate');
    await api.reactions.createForIssueComment({ ...at, comment_id: command.id, content: 'eyes' });
    const next = issue.nextComment('Done');
    const { id } = await data(api.issues.createComment({ ...on, body: 'Working' }));
    await api.issues.updateComment({ ...at, comment_id: id, body: 'Done' });
    await api.issues.addLabels({ ...on, labels: ['done'] });
    await api.issues.removeLabel({ ...on, name: 'sprint:escalated' });
    await api.issues.update({ ...on, body: 'Said hello', state: 'closed' });

    expect(await next).toBe('Done');
    expect(command.reactions).toMatchObject([{ content: 'eyes' }]);
    expect(issue).toMatchObject({ labels: ['done'], body: 'Said hello', state: 'closed' });
    expect(await heard()).toEqual([
      ...['issues.opened', 'issues.labeled', 'issue_comment.created'].map((event) => `${event} User`),
      ...['issue_comment.created', 'issue_comment.edited'].map((event) => `${event} Bot`),
      ...['labeled', 'unlabeled', 'edited', 'closed'].map((action) => `issues.${action} Bot`),
    ]);
    await expect(api.issues.removeLabel({ ...on, name: 'absent' })).rejects.toMatchObject(refused(404));
    await expect(api.issues.createComment({ ...on, body: 'x'.repeat(65_537) })).rejects.toMatchObject(refused(422));
  });

  test('lists are paged, and relations are listed', async () => {
    const { repo, api, at } = setUp();
    const parent = await repo.openIssue({ title: 'Parent' });
    const on = { ...at, issue_number: parent.number };
    const child = await data(api.issues.create({ ...at, title: 'Child', labels: ['story'] }));
    await api.issues.addSubIssue({ ...on, sub_issue_id: child.id });
    parent.blockedBy.push(await repo.openIssue({ title: 'Blocker' }));
    for (const text of ['1', '2', '3']) await parent.comment(text);
    parent.comments[0].author = null;

    expect(await data(api.issues.listComments({ ...on, per_page: 2 }))).toMatchObject([{ user: null }, { body: '2' }]);
    expect(await api.paginate(api.issues.listComments, { ...on, per_page: 2 })).toHaveLength(3);
    expect(await data(api.issues.listForRepo({ ...at, labels: 'story' }))).toMatchObject([{ title: 'Child' }]);
    expect(await data(api.issues.listSubIssues(on))).toMatchObject([{ title: 'Child' }]);
    expect(await data(api.issues.listDependenciesBlockedBy(on))).toMatchObject([{ title: 'Blocker' }]);
  });

  test('an image can be fetched only by its URL in body_html', async () => {
    const { repo, api, at } = setUp();
    const url = github.attachImage(Buffer.from('pixels'));
    await repo.openIssue({ title: 'Look', body: `![mock](${url})` });
    const issue = await data(api.issues.get({ ...at, issue_number: 1, mediaType: { format: 'full' } }));
    expect((await fetch(url)).status).toBe(404);
    expect(await (await fetch(/src="(.+?)"/.exec(issue.body_html)[1])).text()).toBe('pixels');
  });
});

describe('git', () => {
  test('a push lands and is announced, unless a rule or a workflow file forbids it', async () => {
    const { repo, api, at } = setUp({ defaultBranch: 'trunk' });
    const push = await clone(repo);
    const pastThePostBuffer = Array.from({ length: 60_000 }, (_, index) => Math.sin(index)).join('\n');
    await push('topic', 'a.txt', pastThePostBuffer);
    expect(repo.file('topic', 'a.txt')).toBe(pastThePostBuffer);
    expect(await heard()).toEqual(['push.refs/heads/topic Bot']);

    repo.rules = [
      { type: 'required_signatures', branches: /^signed/ },
      { type: 'creation', branches: /^release/ },
      { type: 'branch_name_pattern', parameters: { operator: 'starts_with', pattern: 'wip', negate: true } },
    ];
    expect(await data(api.repos.getBranchRules({ ...at, branch: 'release/1' }))).toHaveLength(2);
    await expect(push('signed', 'a.txt')).rejects.toThrow(/GH013.*verified signatures/s);
    await expect(push('release/1', 'a.txt')).rejects.toThrow('creations being restricted');
    await expect(push('wip', 'a.txt')).rejects.toThrow('Branch name');
    await expect(push('ci', '.github/workflows/ci.yml')).rejects.toThrow('`workflows` permission');
    expect(repo.branches()).toEqual(['topic', 'trunk']);
    expect(await heard()).toEqual([]);
  });

  test('the data API makes real commits, verified only without a custom author', async () => {
    const { repo, api, at } = setUp({
      from: { gitDir: setUp().repo.gitDir, commit: 'main' },
      files: { 'old.txt': '' },
    });
    repo.rules = [{ type: 'required_signatures' }];
    const base = (await data(api.git.getRef({ ...at, ref: 'heads/main' }))).object.sha;
    const blob = await data(api.git.createBlob({ ...at, content: btoa('exit 0\n'), encoding: 'base64' }));
    const entries = [
      { path: 'bin/run', mode: '100755', type: 'blob', sha: blob.sha },
      { path: 'link', mode: '120000', type: 'blob', content: 'bin/run' },
      { path: 'old.txt', mode: '100644', type: 'blob', sha: null },
    ];
    const tree = await data(api.git.createTree({ ...at, base_tree: base, tree: entries }));
    const commit = (fields) =>
      data(api.git.createCommit({ ...at, message: 'Run', tree: tree.sha, parents: [base], ...fields }));
    const [signed, unsigned] = [await commit({}), await commit({ author: { name: 'A', email: 'a@example.com' } })];
    const create = ({ sha }) => api.git.createRef({ ...at, ref: 'refs/heads/topic', sha });

    expect([signed, unsigned].map(({ verification }) => verification.verified)).toEqual([true, false]);
    await expect(create(unsigned)).rejects.toMatchObject(refused(422, 'verified signatures'));
    await create(signed);
    await expect(create(signed)).rejects.toMatchObject(refused(422, 'already exists'));
    expect(repo.git.lines(['ls-tree', '-r', '--format=%(objectmode) %(path)', 'topic'])).toEqual([
      '100644 README.md',
      '100755 bin/run',
      '120000 link',
    ]);
    const content = (path, format) => data(api.repos.getContent({ ...at, ref: 'topic', path, mediaType: { format } }));
    expect(await content('bin/run', 'raw')).toBe('exit 0\n');
    expect(atob((await content('bin/run')).content)).toBe('exit 0\n');
    expect(await content('bin')).toMatchObject([{ path: 'bin/run' }]);
    expect(repo.git.run(['fsck', '--strict', '--no-dangling'])).toBe('');

    const rewind = { ...at, ref: 'heads/topic', sha: base };
    await expect(api.git.updateRef(rewind)).rejects.toMatchObject(refused(422, 'fast forward'));
    await api.git.updateRef({ ...rewind, force: true });
    expect(await data(api.git.listMatchingRefs({ ...at, ref: 'heads/to' }))).toMatchObject([{ object: { sha: base } }]);
  });
});

describe('pull requests', () => {
  async function withPull(body = '') {
    const { repo, api, at } = setUp();
    const issue = await repo.openIssue({ title: 'Greet' });
    await repo.commit('topic', { 'README.md': 'Hello\n' });
    const open = (fields) => api.pulls.create({ ...at, title: 'Greet', head: 'topic', base: 'main', body, ...fields });
    await open({});
    const pull = await repo.nextPull();
    await heard();
    return { repo, api, at, issue, open, pull, on: { ...at, pull_number: pull.number } };
  }

  test('one is refused when it repeats another, is empty or has no head', async () => {
    const { api, at, open } = await withPull();
    await expect(open({})).rejects.toMatchObject(refused(422, 'already exists'));
    await expect(open({ head: 'main' })).rejects.toMatchObject(refused(422, 'No commits'));
    await expect(open({ head: 'absent' })).rejects.toMatchObject(refused(422, 'head'));
    expect(await data(api.pulls.list({ ...at, head: 'acme:topic' }))).toMatchObject([{ number: 2 }]);
    expect(await data(api.pulls.list({ ...at, head: 'acme:other' }))).toEqual([]);
  });

  test.each([
    ['merge', 2],
    ['squash', 1],
  ])('a %s is real, and closes the issue', async (method, parents) => {
    const { repo, api, at, on, issue, pull } = await withPull('Closes #1');
    const sha = await pull.merge({ method });
    expect(repo.file('main', 'README.md')).toBe('Hello\n');
    expect((await data(api.git.getCommit({ ...at, commit_sha: sha }))).parents).toHaveLength(parents);
    expect(await data(api.pulls.get(on))).toMatchObject({ merged: true, state: 'closed', merge_commit_sha: sha });
    expect(issue.state).toBe('closed');
    expect(await heard()).toEqual(['push.refs/heads/main User', 'pull_request.closed User', 'issues.closed User']);
  });

  test('one follows its branch, and knows when it conflicts', async () => {
    const { repo, api, on } = await withPull();
    const sha = await repo.commit('topic', { 'a.txt': 'a' });
    expect(await heard()).toEqual(['push.refs/heads/topic User', 'pull_request.synchronize User']);
    expect(await data(api.pulls.get(on))).toMatchObject({ mergeable: true, head: { sha } });
    await repo.commit('main', { 'README.md': 'Goodbye\n' });
    expect(await data(api.pulls.get(on))).toMatchObject({ mergeable: false, mergeable_state: 'dirty' });
  });

  test('one is also an issue, which can be commented on, labelled and closed', async () => {
    const { api, at, on, pull } = await withPull();
    const asIssue = { ...at, issue_number: pull.number };
    const { id } = await pull.comment('/revise');
    await api.reactions.createForIssue({ ...asIssue, content: 'eyes' });
    await api.issues.addLabels({ ...asIssue, labels: ['sprint'] });
    expect(await data(api.issues.get(asIssue))).toMatchObject({ pull_request: {}, comments: 1 });
    expect(await data(api.issues.listLabelsOnIssue(asIssue))).toMatchObject([{ name: 'sprint' }]);
    expect(await data(api.issues.getComment({ ...at, comment_id: id }))).toMatchObject({ body: '/revise' });
    await api.issues.deleteComment({ ...at, comment_id: id });
    await api.pulls.update({ ...on, body: 'Withdrawn', state: 'closed' });
    expect(pull).toMatchObject({ body: 'Withdrawn', state: 'closed', merged: false, comments: [] });
    expect(await heard()).toContain('pull_request.closed Bot');
  });

  test('a review is read and answered', async () => {
    const { api, on, pull } = await withPull();
    await api.pulls.requestReviewers({ ...on, reviewers: ['maintainer'] });
    const review = await pull.review({
      state: 'changes_requested',
      comments: [{ path: 'README.md', line: 1, body: 'Why?' }],
    });
    const [comment] = await data(api.pulls.listCommentsForReview({ ...on, review_id: review.id }));
    await api.pulls.createReplyForReviewComment({ ...on, comment_id: comment.id, body: 'Because' });
    expect(await data(api.pulls.listReviews(on))).toMatchObject([
      { state: 'CHANGES_REQUESTED' },
      { state: 'COMMENTED' },
    ]);
    expect(await data(api.pulls.listReviewComments(on))).toMatchObject([{ line: 1 }, { in_reply_to_id: comment.id }]);
    expect(await heard()).toEqual(
      ['User', 'Bot'].flatMap((by) => [
        `pull_request_review.submitted ${by}`,
        `pull_request_review_comment.created ${by}`,
      ]),
    );
    const { id } = await data(api.pulls.createReview({ ...on, event: 'COMMENT', body: 'Fine' }));
    expect(await data(api.pulls.getReview({ ...on, review_id: id }))).toMatchObject({ body: 'Fine' });
  });

  test("check runs keep their annotations, and a failed job's log is served", async () => {
    const { repo, api, at, pull } = await withPull();
    const note = { path: 'README.md', start_line: 1, end_line: 1, annotation_level: 'notice', message: 'Untested' };
    const output = { title: 'Proof', summary: 'Proved', annotations: [note] };
    const { id } = await data(api.checks.create({ ...at, name: 'Sprintwright', head_sha: pull.headSha, output }));
    const update = (fields) => api.checks.update({ ...at, check_run_id: id, ...fields });
    await update({ conclusion: 'success', output });
    await expect(update({ output: { summary: 'あ'.repeat(22_000) } })).rejects.toMatchObject(refused(422, 'bytesize'));
    expect(repo.checkRuns).toMatchObject([{ status: 'completed', annotations: [note, note] }]);
    expect(await data(api.checks.listAnnotations({ ...at, check_run_id: id }))).toMatchObject([note, note]);

    const job = await pull.failCheck({ name: 'lint', log: 'error: unused' });
    expect(await data(api.actions.downloadJobLogsForWorkflowRun({ ...at, job_id: job.id }))).toBe('error: unused');
    expect(await api.paginate(api.checks.listForRef, { ...at, ref: pull.headSha })).toMatchObject([
      { conclusion: 'failure', app: { slug: 'github-actions' }, pull_requests: [{ number: pull.number }] },
      { conclusion: 'success', app: { id: appId } },
    ]);
    expect(await heard()).toContain('check_run.completed Bot');
  });
});

describe('faults', () => {
  test('a write can fail before or after its effect, with hooks on both sides', async () => {
    const { repo, api, at } = setUp();
    const issue = await repo.openIssue({ title: 'Greet' });
    const seen = [];
    onTestFinished(github.onRequest((_, moment) => seen.push(`${moment} ${issue.comments.length}`)));
    github.fault({ method: 'POST', path: /comments$/, status: 500 });
    github.fault({ method: 'POST', path: /comments$/, status: 502, afterEffect: true });
    const post = () => api.issues.createComment({ ...at, issue_number: 1, body: 'Hello' }).catch((error) => error);
    expect([await post(), await post(), await post()].map(({ status }) => status)).toEqual([500, 502, 201]);
    expect(seen).toEqual(['before 0', 'after 0', 'before 0', 'after 1', 'before 1', 'after 2']);
  });

  test('a dropped webhook is listed as failed and can be asked for again', async () => {
    const { repo } = setUp();
    github.dropDeliveries({ event: 'issues' });
    github.repeatDeliveries({ event: 'issue_comment' });
    await (await repo.openIssue({ title: 'Greet' })).comment('Twice');
    expect(await heard()).toEqual(['issue_comment.created User', 'issue_comment.created User']);

    const listed = await asApp.paginate('GET /app/hook/deliveries', { per_page: 20 });
    expect(listed.map(({ id }) => id)).toEqual(github.deliveries.map(({ id }) => id).reverse());
    await asApp.rest.apps.redeliverWebhookDelivery({ delivery_id: listed.find(({ status }) => status !== 'OK').id });
    expect(await heard()).toEqual(['issues.opened User']);
  });

  test("what departs from GitHub's description is a violation", async () => {
    const { api, at } = setUp();
    await expect(api.repos.listTags(at)).rejects.toMatchObject(refused(404));
    await expect(api.issues.create({ ...at, title: 'A', lables: [] })).rejects.toMatchObject(refused(422));
    await expect(api.pulls.list({ ...at, state: 'merged' })).rejects.toMatchObject(refused(422));
    await expect(api.checks.create({ ...at, name: 'A' })).rejects.toMatchObject(refused(422));
    expect(github.violations.splice(0)).toEqual(
      ['no such route', 'lables', 'query/state', 'head_sha'].map((text) => expect.stringContaining(text)),
    );
  });
});
