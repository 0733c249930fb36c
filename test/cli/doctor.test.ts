import { generateKeyPairSync } from 'node:crypto';
import { chmodSync, readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test } from 'vitest';
import { App } from '../../src/adapters/github/api/app.ts';
import {
  checkEvents,
  checkInstallations,
  checkKey,
  checkPermissions,
  checkWebhook,
} from '../../src/adapters/github/registration.ts';
import { createLog } from '../../src/server/log.ts';
import { appSettingsOf } from '../../src/settings/credentials.ts';
import { Environment } from '../../src/settings/settings.ts';
import { startRedis } from '../support/cluster/redis.ts';
import { startGitHub } from '../support/github/server.ts';
import { brokenServer, serveOnLoopback } from '../support/loopback.ts';
import { startModel } from '../support/model/server.ts';
import { envFor } from '../support/stage.ts';
import { launch, useFolders } from './terminal.ts';

const folder = useFolders();
const [github, model] = await Promise.all([startGitHub(), startModel()]);
const repo = github.createRepository({ name: 'shop', files: { 'README.md': '' } });
afterAll(async () => {
  await Promise.all([github.close(), model.close()]);
  expect(github.violations).toEqual([]);
});

const settings = (server = github) => envFor(server, model.url, folder());
const appWith = (env = {}, server = github) =>
  new App(
    appSettingsOf(Environment.parse({ ...settings(server), ...env }), { webhooks: true, model: false }),
    createLog('silent', []),
  );

async function findings(env: object, cwd = folder()) {
  const { code, json, stderr } = await launch(['doctor', '--json'], cwd, { ...settings(), ...env }).ended;
  expect([code, stderr]).toEqual([json.ok ? 0 : 1, '']);
  return Object.fromEntries(json.checks.map(({ check, result, text }) => [check, `${result}: ${text}`]));
}

test('a sound installation is ready', async () => {
  github.deliverTo((await serveOnLoopback((_, response) => response.end())).url);
  await repo.openIssue({ title: 'A webhook' });
  const { code, stdout } = await launch(['doctor'], folder(), settings()).ended;
  for (const check of ['App key', 'Permissions', 'Events', 'Installations', 'Redis', 'Model', 'Sandbox', 'Git']) {
    expect(stdout).toMatch(new RegExp(`^ok +${check} +\\S`, 'm'));
  }
  expect(stdout).toMatch(
    /^ok +Webhooks .*the last one arrived.*^ok +Toolchains +Node.*^ok +micromamba .*\n\nReady\.\n$/ms,
  );
  expect(code).toBe(0);
});

test('an App without what is optional gets a warning that names it', async () => {
  const events = ['check_run', 'issue_comment', 'issues', 'pull_request', 'pull_request_review', 'push'];
  const older = await startGitHub({ events });
  onTestFinished(() => older.close());
  for (const name of ['merge_queues', 'statuses']) delete older.app.permissions[name];
  const app = appWith({}, older);
  expect(await checkPermissions(app)).toEqual({
    warning: expect.stringContaining('merge_queues: read, statuses: read. Grant it at'),
  });
  expect(await checkEvents(app)).toEqual({
    warning: expect.stringContaining('pull_request_review_comment, status, merge_group. Subscribe at'),
  });
});

test('everything that is wrong is named at once, each with its cure', async () => {
  const lacking = await startGitHub({ permissions: { checks: 'read' }, events: ['issues', 'push'] });
  const redis = await startRedis(folder());
  onTestFinished(() => Promise.all([lacking.close(), redis.close()]));
  await redis.client.config('SET', 'maxmemory-policy', 'allkeys-lru');
  const refusing = await serveOnLoopback((request, response) =>
    response.writeHead(401).end(`Bad key ${request.headers.authorization ?? request.headers['x-api-key']}`),
  );
  const bin = folder({ git: '#!/bin/sh\necho git version 2.9.5\n', micromamba: '#!/bin/sh\nenv > "$0.env"\n' });
  for (const name of ['git', 'micromamba']) chmodSync(join(bin, name), 0o755);
  for (const name of ['sh', 'rm']) symlinkSync(`/bin/${name}`, join(bin, name));
  const cwd = folder({ '.env': 'LOG_LEVEL=info\n' });
  chmodSync(join(cwd, '.env'), 0o644);

  const env = { ANTHROPIC_BASE_URL: refusing.url, PORT: refusing.port, SPRINTWRIGHT_REDIS_URL: redis.address };
  const found = await findings({ ...settings(lacking), ...env, PATH: bin }, cwd);
  const page = `${lacking.url}/organizations/acme/settings/apps/sprintwright`;
  expect(found).toMatchObject({
    Permissions: `failed: The App lacks the permission checks: write. Grant it at ${page}/permissions`,
    Events: expect.stringMatching(/^failed: .*not subscribed to check_run, issue_comment.*Subscribe at/),
    Installations: expect.stringMatching(/^failed: .*not installed anywhere.*\/installations\/new$/),
    Webhooks: `failed: The App has no webhook URL. Set one at ${page}`,
    'Secret files': 'warning: Other users may read them. Run: chmod 600 .env',
    Port: expect.stringMatching(/^failed: .*EADDRINUSE.*Set HOST or PORT/),
    Redis: expect.stringMatching(/^failed: .*allkeys-lru.*Set maxmemory-policy to noeviction/),
    Model: expect.stringMatching(/^failed: .*Bad key .*\[redacted\].*ANTHROPIC_API_KEY/),
    Sandbox: expect.stringMatching(/^failed: .*apt-get install bubblewrap/),
    Git: 'failed: Git 2.9.5 cannot merge without a checkout. Install git 2.38 or later.',
    micromamba: expect.stringMatching(/^warning: .*too old.*Put micromamba/),
  });
  expect(readFileSync(join(bin, 'micromamba.env'), 'utf8')).not.toMatch(/KEY|SECRET/);
});

test('a wrong key spares the checks that need it, and the others go on', async () => {
  const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const { url, port } = await brokenServer();
  const found = await findings({
    PRIVATE_KEY: privateKey.export({ type: 'pkcs1', format: 'pem' }),
    ANTHROPIC_BASE_URL: url,
    SPRINTWRIGHT_REDIS_URL: `redis://:p@ssw0rd-of-redis@127.0.0.1:${port}`,
    SPRINTWRIGHT_SANDBOX: 'none',
    SPRINTWRIGHT_ALLOWED_HOSTS: 'registry.test',
  });
  expect(found).toMatchObject({
    'App key': expect.stringMatching(/^failed: GitHub does not accept.*Check APP_ID, the private key/),
    Permissions: 'skipped: It needs the key.',
    Redis: expect.stringContaining(`failed: Redis at redis://127.0.0.1:${port} cannot be reached`),
    Model: expect.stringMatching(/^failed: .*ANTHROPIC_BASE_URL/),
    Sandbox: expect.stringMatching(/^warning: .*Unset SPRINTWRIGHT_SANDBOX/),
    micromamba: expect.stringMatching(/^warning: .*Add conda\.anaconda\.org to SPRINTWRIGHT_ALLOWED_HOSTS/),
  });
});

test('--local needs no App and no Redis, and reads no .env', async () => {
  const env = { ANTHROPIC_API_KEY: 'a-key', ANTHROPIC_BASE_URL: model.url, SPRINTWRIGHT_DATA_DIR: folder() };
  const { code, stdout } = await launch(['doctor', '--local'], folder({ '.env': 'SPRINTWRIGHT_SANDBOX=x' }), env).ended;
  expect([code, stdout]).toEqual([0, expect.not.stringMatching(/App key|Redis/)]);
});

test('an address that is not GitHub’s API is told from a GitHub that is away', async () => {
  const site = await serveOnLoopback((_, response) => response.end('<html>Sign in</html>'));
  await expect(checkKey(appWith({ GITHUB_API_URL: site.url }))).rejects.toThrow(/ends in \/api\/v3/);
  const { url } = await brokenServer();
  await expect(checkKey(appWith({ GITHUB_API_URL: url }))).rejects.toThrow(`GitHub cannot be reached at ${url}`);
  await expect(checkKey(appWith({ APP_ID: '7' }))).rejects.toThrow('Check APP_ID');
});

test('an installation that is not served, and a webhook that failed, are named', async () => {
  const picky = appWith({ SPRINTWRIGHT_ALLOWED_OWNERS: 'another' });
  await expect(checkInstallations(picky)).rejects.toThrow('only for acme. Name one in SPRINTWRIGHT_ALLOWED_OWNERS');
  async function afterAnswering(status: number) {
    github.deliverTo((await serveOnLoopback((_, response) => response.writeHead(status).end())).url);
    await repo.openIssue({ title: 'A webhook' });
    return checkWebhook(appWith(), undefined);
  }
  await expect(afterAnswering(400)).rejects.toThrow('Make WEBHOOK_SECRET the same');
  expect(await afterAnswering(502)).toEqual({ warning: expect.stringContaining('Start `sprintwright serve`') });
});
