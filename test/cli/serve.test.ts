import { createPrivateKey, generateKeyPairSync } from 'node:crypto';
import { join } from 'node:path';
import { afterAll, expect, onTestFinished, test, vi } from 'vitest';
import { appSettingsOf } from '../../src/settings/credentials.ts';
import { Environment } from '../../src/settings/settings.ts';
import { startGitHub } from '../support/github/server.ts';
import { brokenServer } from '../support/loopback.ts';
import { startProgram } from '../support/program.ts';
import { envFor } from '../support/stage.ts';
import { launch, useFolders } from './terminal.ts';

const folder = useFolders();
const github = await startGitHub();
afterAll(() => github.close());

const serve = (env = {}) => launch(['serve'], folder(), { GITHUB_API_URL: github.url, ...env }).ended;

test('with no credentials, each is named with where to get it', async () => {
  const { code, stdout, stderr } = await serve();
  expect([code, stdout]).toEqual([1, '']);
  for (const name of ['APP_ID', 'PRIVATE_KEY or PRIVATE_KEY_PATH', 'WEBHOOK_SECRET', 'ANTHROPIC_API_KEY']) {
    expect(stderr).toMatch(new RegExp(`^ {2}${name}: \\w`, 'm'));
  }
  expect(stderr).toContain('docs/getting-started.md');
});

test('wrong values are named together, and a misspelt name is pointed out', async () => {
  const { code, stderr } = await serve({ APP_ID: 'Iv23liAbc', PORT: 'http', SPRINTWRIGHT_ALLOWED_OWNER: 'acme' });
  expect(code).toBe(1);
  expect(stderr).toMatch(/Did you mean SPRINTWRIGHT_ALLOWED_OWNERS\?.*APP_ID is wrong.*Client ID.*PORT is wrong/s);
});

test('a .env file from Windows is read, and the environment wins over it', async () => {
  const settings = { ...envFor(github, github.url, join(folder(), 'data')), PORT: 'not this one' };
  const lines = Object.entries(settings).map(([name, value]) => `${name} = "${value}" # A remark\n  \n`);
  const cwd = folder({ '.env': `\uFEFF${lines.join('')}`.replaceAll('\n', '\r\n') });
  const app = await startProgram(['serve', '--no-worker'], { PORT: '0' }, cwd);
  const health = await fetch(new URL('/healthz', app.url));
  expect([health.status, await app.stop()]).toEqual([200, 0]);
});

const sound = () => envFor(github, github.url, folder());

test.for([
  ['an App that GitHub does not know', () => ({ APP_ID: '7' }), /^GitHub does not accept.*Check APP_ID/],
  ['a port in use', (PORT) => ({ PORT }), /^Cannot listen on 127.*EADDRINUSE.*Set HOST or PORT/],
  [
    'an unreachable Redis',
    (port) => ({ SPRINTWRIGHT_REDIS_URL: `redis://:swordfish@127.0.0.1:${port}` }),
    /^Redis at redis:\/\/127.*cannot be reached.*Start it/,
  ],
  ['a Redis address of another kind', () => ({ SPRINTWRIGHT_REDIS_URL: 'http://127.0.0.1' }), /must be a redis:/],
] as const)('%s ends the start with one line', async ([, wrong, line]) => {
  const env = { ...sound(), ...wrong((await brokenServer()).port) };
  const { code, stdout, stderr } = await launch(['serve', '--no-worker'], folder(), env).ended;
  expect([code, stdout, stderr.trimEnd().split('\n')]).toEqual([1, '', [expect.stringMatching(line)]]);
});

test('a missing permission and an unreachable model are logged with their cures, and the App starts', async () => {
  const lacking = await startGitHub({ permissions: { contents: 'read' } });
  const app = await startProgram(['serve'], envFor(lacking, (await brokenServer()).url, folder()), folder());
  onTestFinished(() => app.stop().then(() => lacking.close()));
  const errors = () => app.log.filter(({ level }) => level === 50).map(({ msg, err }) => err ?? msg);
  await vi.waitFor(() => expect(errors()).toHaveLength(2), 60_000);
  expect(errors()).toEqual([
    expect.stringMatching(/^The App lacks the permission contents: write\. Grant it at http/),
    expect.stringMatching(/^The model .* gave no answer.*ANTHROPIC_BASE_URL/),
  ]);
});

const { privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
const PEM = privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();
const keyFrom = (env: object) =>
  appSettingsOf(Environment.parse({ APP_ID: '1', ...env }), { webhooks: false, model: false }).privateKey;

test.for([
  ['with \\n escapes', PEM.replaceAll('\n', '\\n')],
  ['with \\r\\n escapes and quotes', `"${PEM.replaceAll('\n', '\\r\\n')}"`],
  ['as base64', Buffer.from(PEM).toString('base64')],
])('a private key can be given %s', ([, PRIVATE_KEY]) => {
  expect(createPrivateKey(keyFrom({ PRIVATE_KEY })).equals(privateKey)).toBe(true);
});

test('a private key can be given as a file, which must exist', () => {
  const dir = folder({ 'app.pem': PEM });
  expect(createPrivateKey(keyFrom({ PRIVATE_KEY_PATH: join(dir, 'app.pem') })).equals(privateKey)).toBe(true);
  expect(() => keyFrom({ PRIVATE_KEY_PATH: join(dir, 'absent.pem') })).toThrow(/PRIVATE_KEY_PATH.*no such file/);
});

test('a key that was cut short is refused, and not shown', async () => {
  const env = { APP_ID: '1', PRIVATE_KEY: PEM.slice(0, 400), WEBHOOK_SECRET: 'secret', ANTHROPIC_API_KEY: 'key' };
  const { code, stderr } = await serve(env);
  expect([code, stderr]).toEqual([1, expect.stringMatching(/^PRIVATE_KEY does not give a private key.*\.pem file/)]);
  expect(stderr).not.toContain(PEM.slice(40, 80));
});
