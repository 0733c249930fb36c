import { mkdirSync, readdirSync, readFileSync, rmdirSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { parse } from 'dotenv';
import { afterAll, expect, test } from 'vitest';
import { flagsOf, planFor } from '../../src/cli/setup/plan.ts';
import { Environment } from '../../src/settings/settings.ts';
import { startGitHub } from '../support/github/server.ts';
import { brokenServer } from '../support/loopback.ts';
import { confirmOnGitHub, startSetup } from './setting-up.ts';
import { launch, useFolders } from './terminal.ts';

const folder = useFolders();
const github = await startGitHub({ isEnterprise: true });
afterAll(async () => {
  await github.close();
  expect(github.violations).toEqual([]);
});
const FLAGS = ['--github', github.url, '--url', 'https://sprints.example.com/'];

const plan = async (flags: object, env = {}) => planFor(flagsOf(flags), Environment.parse(env));

test('on github.com, the manifest goes to the person’s account or the organisation’s', async () => {
  const url = 'https://example.com/sprints';
  expect(await plan({ url })).toMatchObject({
    apiUrl: 'https://api.github.com',
    formUrl: 'https://github.com/settings/apps/new',
    channel: undefined,
    manifest: { hook_attributes: { url: `${url}/api/github/webhooks` }, callback_urls: [`${url}/auth/callback`] },
  });
  expect((await plan({ org: '@acme' }, { SPRINTWRIGHT_PUBLIC_URL: url })).formUrl).toBe(
    'https://github.com/organizations/acme/settings/apps/new',
  );
});

test.for([
  [{}, /--url https:.*--relay/s],
  [{ url: 'http://localhost:3000' }, /--url https:.*--relay/s],
  [{ url: 'sprints.example.com' }, /--url is wrong: must be an address that starts with https/],
  [{ url: 'https://example.com', org: 'github.com/acme' }, /--org is wrong/],
] as const)('%j is refused before anything is registered', ([flags, message]) =>
  expect(plan(flags)).rejects.toThrow(message),
);

test('a relay that gives no channel is named', async () => {
  await expect(plan({ relay: (await brokenServer()).url })).rejects.toThrow(/^The relay at .* gave no channel.*--url/);
});

const EARLIER = `\uFEFFAPP_ID=1\r\nPRIVATE_KEY="an old\r\nkey"\r\nWEBHOOK_PROXY_URL=${github.url}/old\r\nLOG_LEVEL=warn`;

test('an App that is there already is left alone', async () => {
  const cwd = folder({ '.env': EARLIER });
  const { code, stderr } = await launch(['setup', ...FLAGS], cwd).ended;
  expect([code, stderr]).toEqual([1, expect.stringMatching(/already \(APP_ID, PRIVATE_KEY\).*--replace/)]);
  expect([readdirSync(cwd), readFileSync(join(cwd, '.env'), 'utf8')]).toEqual([['.env'], EARLIER]);
});

test('with --replace, nothing is lost, even when GitHub and then the disk fail on the way', async () => {
  const cwd = join(folder({ 'Jo’s apps #1/.env': EARLIER }), 'Jo’s apps #1');
  const setup = await startSetup([...FLAGS, '--replace'], cwd, { WEBHOOK_SECRET: 'from-the-shell' });
  const back = await confirmOnGitHub(setup.url);
  const visit = async (url: string) => fetch(url).then(async (reply) => `${reply.status} ${await reply.text()}`);

  expect(await visit(new URL(setup.url).origin)).toMatch(/^403/);
  expect(await visit(back.replace('state=', 'state=0'))).toMatch(/^403/);
  github.fault({ path: /conversions$/, status: 502, message: '<b>Away</b>' });
  expect(await visit(back)).toMatch(/^500.*&lt;b&gt;Away.*Reload the page/s);
  const keyPath = join(cwd, 'sprintwright.4242.pem');
  mkdirSync(keyPath);
  expect(await visit(back)).toMatch(/^500.*Cannot store.*reload the page/s);
  rmdirSync(keyPath);
  expect(await visit(back)).toMatch(/^200/);

  const { exitCode, stdout } = await setup.ended();
  expect(exitCode).toBe(0);
  expect(stdout).toMatch(/replace APP_ID, WEBHOOK_PROXY_URL, PRIVATE_KEY\..*This shell sets WEBHOOK_SECRET/s);
  const text = readFileSync(join(cwd, '.env'), 'utf8');
  expect(text.startsWith(EARLIER)).toBe(true);
  expect(parse(text)).toMatchObject({
    APP_ID: '4242',
    PRIVATE_KEY: '',
    PRIVATE_KEY_PATH: keyPath,
    WEBHOOK_PROXY_URL: '',
    LOG_LEVEL: 'warn',
    SPRINTWRIGHT_PUBLIC_URL: 'https://sprints.example.com',
    SPRINTWRIGHT_OPERATORS: 'maintainer',
  });
  expect(statSync(join(cwd, '.env')).mode & 0o777).toBe(0o600);
});

test('with --if-needed, it registers an App once, on the address that --host names', async () => {
  const cwd = folder();
  const flags = [...FLAGS, '--if-needed', '--host', '127.0.0.2'];
  const setup = await startSetup(flags, cwd);
  expect(new URL(setup.url).hostname).toBe('127.0.0.2');
  await fetch(await confirmOnGitHub(setup.url));
  expect(await setup.ended()).toMatchObject({ exitCode: 0, stdout: expect.not.stringContaining('sprintwright serve') });
  const settings = readFileSync(join(cwd, '.env'), 'utf8');
  expect(await launch(['setup', ...flags], cwd).ended).toMatchObject({ code: 0, stdout: '' });
  expect(readFileSync(join(cwd, '.env'), 'utf8')).toBe(settings);
});
