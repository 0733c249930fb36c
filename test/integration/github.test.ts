import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pino } from 'pino';
import { afterAll, expect, test } from 'vitest';
import { App } from '../../src/adapters/github/api/app.ts';
import { ensureCheck } from '../../src/adapters/github/api/checks.ts';
import { failingPart } from '../../src/adapters/github/api/failed-checks.ts';
import { imagesIn, isGitHubs } from '../../src/adapters/github/api/images.ts';
import { ensurePullRequest } from '../../src/adapters/github/api/pulls.ts';
import { rateLimitMs } from '../../src/adapters/github/api/refusals.ts';
import { checkRules } from '../../src/adapters/github/api/rules.ts';
import { redeliverFailed } from '../../src/adapters/github/inbound/redeliver.ts';
import { takeLiveEdit } from '../../src/adapters/github/publish/live-edits.ts';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { startGitHub } from '../support/github/server.ts';

const github = await startGitHub();
const folder = await mkdtemp(join(tmpdir(), 'store-'));
const store = new FileStore(folder);
const { id: appId, privateKey, webhookSecret } = github.app;
const settings = { appId, privateKey, webhookSecret, apiUrl: github.url, allowedOwners: undefined, retryMs: 1 };
const app = new App(settings, pino({ level: 'silent' }));

afterAll(async () => {
  await Promise.all([github.close(), rm(folder, { recursive: true })]);
  expect(github.violations).toEqual([]);
});

function place(name: string) {
  const repo = github.createRepository({ name, files: { 'README.md': '' } });
  const { installationId: installation, id, owner, cloneUrl } = repo;
  return { repo, client: app.clientFor({ installation, id, owner, repo: name, cloneUrl }) };
}

test('deliveries that failed are asked for once, across pages and past one that GitHub refuses', async () => {
  const { repo } = place('deliveries');
  for (const title of ['Refused', 'Lost']) await repo.openIssue({ title });
  const [refused, lost] = github.deliveries;
  if (!refused || !lost) throw new Error('No delivery was recorded');
  for (let count = 1n; count <= 120n; count++) {
    github.deliveries.push({ ...lost, id: lost.id + count, guid: `fine-${count}`, statusCode: 200 });
  }
  github.deliveries.push({ ...lost, id: lost.id + 121n, guid: 'fine-1', statusCode: 502 });
  github.fault({ path: new RegExp(`${refused.id}/attempts`), status: 422 });
  await redeliverFailed(app, store);
  const asked = github.requests.flatMap(({ path }) => /(\d+)\/attempts/.exec(path)?.[1] ?? []);
  expect(asked).toEqual([String(refused.id), String(lost.id)]);
});

test.each([
  [403, { 'retry-after': '7' }, 'You have exceeded a secondary rate limit', 1, 7000],
  [403, {}, 'You have exceeded a secondary rate limit', 1, 60_000],
  [429, { 'x-ratelimit-remaining': '12' }, '', 3, 240_000],
  [403, { 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': '1' }, '', 1, 1000],
  [403, {}, 'Resource not accessible by integration', 1, undefined],
  [502, { 'retry-after': '7' }, '', 1, undefined],
])('the wait after %i %j "%s", attempt %i, is %s ms', (status, headers, message, attempt, wait) => {
  expect(rateLimitMs(Object.assign(new Error(message), { status, response: { headers } }), attempt)).toBe(wait);
});

test('progress edits of one installation stay at 140 in an hour, however many ask', async () => {
  let taken = 0;
  for (let now = 0; now < 3_600_000; now += 10_000) taken += Number(await takeLiveEdit(store, 1, now));
  expect(taken).toBe(140);
  expect(await takeLiveEdit(store, 2, 3_600_000)).toBe(true);
});

test('a Check Run gets all its annotations once, and a completed one is replaced, not reopened', async () => {
  const { repo, client } = place('checks');
  const untested = Array.from({ length: 120 }, (_, index) => ({
    path: 'a.js',
    startLine: index + 1,
    endLine: index + 1,
  }));
  const check = { head: repo.tip('main'), title: 'Title', summary: '庭'.repeat(30_000), text: '', untested: [] };
  github.fault({ method: 'PATCH', path: /check-runs/, status: 502, afterEffect: true });
  await client.persist(() => ensureCheck(client, { ...check, conclusion: 'success', untested }));
  await ensureCheck(client, { ...check, conclusion: null });
  expect(repo.checkRuns.map(({ status, annotations }) => [status, annotations.length])).toEqual([
    ['completed', 120],
    ['in_progress', 0],
  ]);
});

test('a pull request that was closed before the run noted it is not opened again', async () => {
  const { repo, client } = place('pulls');
  const settings = { draft: false, labels: [], reviewers: [], signOff: false };
  const draft = { branch: 'work', base: 'main', title: 'Title', body: 'Body', settings };
  const head = await repo.commit('work', { a: 'a' });
  await ensurePullRequest(client, { ...draft, head });
  await repo.pulls[0]?.close();
  expect(await ensurePullRequest(client, { ...draft, head })).toMatchObject({ number: 1 });
  expect(await ensurePullRequest(client, { ...draft, head: await repo.commit('work', { a: 'b' }) })).toMatchObject({
    number: 2,
  });
});

test('a rule that forbids a branch is named, unless the App may bypass it or the plan has no rulesets', async () => {
  const { repo, client } = place('rules');
  repo.rules = [{ type: 'creation', branches: /^(?!feature\/)/ }];
  await expect(checkRules(client, 'ticket-1')).rejects.toThrow(/forbids creating.*branchTemplate/);
  await expect(checkRules(client, 'feature/1')).resolves.toBeUndefined();
  github.fault({ path: /rules\/branches/, status: 403, message: 'Upgrade to GitHub Pro to enable this feature.' });
  await expect(checkRules(client, 'ticket-1')).resolves.toBeUndefined();
  repo.rules = [{ type: 'creation', isBypassed: true }];
  await expect(checkRules(client, 'ticket-1')).resolves.toBeUndefined();
});

test('a repository with pull requests turned off is refused with its rules, before a model is paid', async () => {
  const { repo, client } = place('no-pulls');
  repo.hasPullRequests = false;
  await client.follow();
  await expect(checkRules(client, 'ticket-1')).rejects.toThrow('pull requests turned off');
});

test.each([
  ['https://api.github.com', 'https://private-user-images.githubusercontent.com/1.png', true],
  ['https://api.github.com', 'https://github.com/acme/shop/raw/main/1.png', false],
  ['https://api.acme.ghe.com', 'https://acme.ghe.com/user-attachments/assets/1', true],
  ['https://api.acme.ghe.com', 'https://raw.acme.ghe.com/1.png', true],
  ['https://api.acme.ghe.com', 'https://other.ghe.com/user-attachments/assets/1', false],
  ['https://git.example.com/api/v3', 'https://media.git.example.com/1.png', true],
  ['https://git.example.com/api/v3', 'https://example.com/1.png', false],
])('with the API at %s, %s is GitHub’s own: %s', (api, image, isOwn) => {
  expect(isGitHubs(new URL(image), api)).toBe(isOwn);
});

test('an annotation has no secret, and fits its limit', async () => {
  const { repo, client } = place('annotation');
  const says = `ghp_${'aB3'.repeat(12)} is ${'庭'.repeat(30_000)}`;
  const untested = [{ path: 'a.js', startLine: 1, endLine: 1, says }];
  await ensureCheck(client, {
    head: repo.tip('main'),
    title: 'T',
    summary: 'S',
    text: '',
    conclusion: 'success',
    untested,
  });
  expect(repo.checkRuns[0].annotations).toMatchObject([{ message: expect.stringContaining('[redacted]') }]);
});

test('a job’s log is read up to its last error, and whole when it marks none', () => {
  const stamped = (...lines: string[]) =>
    `\uFEFF${lines.map((line) => `2026-01-01T00:00:00.1234567Z ${line}`).join('\r\n')}`;
  expect(failingPart(stamped('\x1b[31mbad\x1b[0m', '##[error]Exit 1', 'Cleaning'))).toBe('bad\n##[error]Exit 1');
  expect(failingPart(stamped('slow', 'slower'))).toBe('slow\nslower');
});

test('emoji are not images, and a file that is no image is listed', async () => {
  const url = github
    .attachImage(Buffer.from('text'))
    .replace(/user-attachments\/assets(.*)/, 'private-user-images$1.png?jwt=x');
  const html = `<img class="emoji" src="${github.url}/emoji.png"><img alt="" src="${url}">`;
  expect(await imagesIn(html, github.url, async () => {})).toEqual({
    images: [],
    warnings: ['Image 1 of the issue was skipped: it is not a PNG, JPEG, GIF or WebP image.'],
  });
});
