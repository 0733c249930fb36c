import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { afterAll, beforeEach, expect, onTestFinished, test, vi } from 'vitest';
import { versionsOf } from '../../src/workspace/environment/toolchains/micromamba.ts';
import { trustedBy } from '../../src/workspace/environment/toolchains/trust.ts';
import { describeMachine } from '../../src/workspace/sandbox/machine.ts';
import { NOTES_FILES, noteRoles, noteStory, writeNote } from '../support/cluster/notes.ts';
import { PROXY_PASSWORD, startCompany } from '../support/company.ts';
import { PIXEL } from '../support/doubling.ts';
import { oidOf, pointerTo } from '../support/github/lfs.ts';
import { serveOnLoopback } from '../support/loopback.ts';
import { mcpServer } from '../support/mcp-server.mjs';
import { AWS, GOOGLE } from '../support/model/clouds.ts';
import { startModel } from '../support/model/server.ts';
import { bash, fork, report } from '../support/model/turns.ts';
import { startProgram } from '../support/program.ts';
import { envFor } from '../support/stage.ts';
import { sandboxSettings } from '../support/workspace.ts';
import { startSetup } from './setting-up.ts';
import { launch, useFolders, useProjects } from './terminal.ts';

// As for the scenarios, which also run whole sprints.
vi.setConfig({ testTimeout: 600_000 });
const folder = useFolders();
const project = useProjects();
const [company, model] = await Promise.all([startCompany(), startModel()]);
const { github, reached } = company;
afterAll(async () => {
  await Promise.all([company.close(), model.close()]);
  expect(github.violations).toEqual([]);
});
beforeEach(() => void reached.splice(0));

const MODEL_URL = company.host('model.corp.test', model.url);
const NO_PROXIES = Object.fromEntries(
  ['https_proxy', 'http_proxy', 'no_proxy', 'all_proxy'].flatMap((name) => [[name], [name.toUpperCase()]]),
);
const INSIDE = { ...NO_PROXIES, HTTPS_PROXY: company.proxyUrl, NODE_EXTRA_CA_CERTS: company.ca };
const settings = () => ({ ...envFor(github, MODEL_URL, folder()), ...INSIDE });

async function doctor(env: object, ...flags: string[]) {
  const { json, stdout, stderr } = await launch(['doctor', '--json', ...flags], folder(), { ...settings(), ...env })
    .ended;
  expect(stdout + stderr).not.toMatch(/horse|swordfish/);
  return Object.fromEntries(json.checks.map(({ check, result, text }) => [check, `${result}: ${text}`]));
}

test('the App works through the proxy and the private CA, and shows the proxy’s password to nobody', async () => {
  const registry = company.host(
    'registry.corp.test',
    (await serveOnLoopback((_, reply) => reply.end('a package\n'))).url,
  );
  const { clientId, clientSecret } = github.app;
  const env = {
    ...settings(),
    HTTPS_PROXY: undefined,
    LOG_LEVEL: 'trace',
    SPRINTWRIGHT_ALLOWED_HOSTS: 'registry.corp.test',
    SPRINTWRIGHT_PUBLIC_URL: 'http://127.0.0.1',
    GITHUB_CLIENT_ID: clientId,
    GITHUB_CLIENT_SECRET: clientSecret,
  };
  const app = await startProgram(['serve'], env, folder({ '.env': `https_proxy=${company.secureProxyUrl}\n` }));
  onTestFinished(async () => void (await app.stop()));
  github.deliverTo(app.url);

  const files = { ...NOTES_FILES, '.gitattributes': '*.bin filter=lfs -text\n', 'old.bin': pointerTo('old') };
  const repository = github.createRepository({ name: 'notes', files });
  repository.lfs.set(oidOf('old'), Buffer.from('old'));
  const downloads = [
    `curl -fsS ${registry}`,
    `node -e 'fetch("${registry}").then((reply) => reply.text()).then((text) => process.stdout.write(text))'`,
    `python3 -c 'import urllib.request as r; print(r.urlopen("${registry}").read().decode(), end="")'`,
  ];
  const script = model.script('There is a note first', {
    ...noteRoles('first'),
    'ticket-executor': fork(
      bash(downloads.join(' && ')),
      bash('cat /proc/[0-9]*/environ ~/.npmrc ~/.m2/settings.xml | grep -ac "hors[e]"; cat old.bin old.bin > new.bin'),
      writeNote('first'),
      report({ summary: 'Adds the note.' }),
    ),
  });
  const { title, body } = noteStory('first');
  const image = github.attachImage(Buffer.from(PIXEL, 'base64'));
  const issue = await repository.openIssue({ title, body: `![](${image})\n\n${body}` });
  await issue.label('generate');
  const pull = await repository.nextPull();

  const said = script.requests.findLast(({ role }) => role === 'ticket-executor').toolResults;
  expect(said[0].text).toContain('a package\na package\na package');
  expect(said[1].text).toMatch(/^0$/m);
  expect(String(repository.lfs.get(oidOf('oldold')))).toBe('oldold');
  expect(JSON.stringify(script.requests[0].messages)).toContain(PIXEL);

  await pull.failCheck({ log: 'It broke' });
  await github.until(() => script.requests.some(({ brief }) => brief.includes('It broke')));

  const visit = (url: string, cookie = '') => fetch(url, { redirect: 'manual', headers: { cookie } });
  const invited = await visit(new URL('/auth/sign-in', app.url).href);
  const confirmed = await visit(company.direct(invited.headers.get('location')), 'user=maintainer');
  const callback = new URL(`/auth/callback${new URL(confirmed.headers.get('location')).search}`, app.url);
  const signedIn = await visit(callback.href, invited.headers.getSetCookie()[0].split(';')[0]);
  expect(signedIn.headers.getSetCookie()).toContainEqual(expect.stringMatching(/^sprintwright=./));

  expect(new Set(reached)).toEqual(new Set(['github.corp.test', 'model.corp.test', 'registry.corp.test']));
  const sent = [app.log, github.requests, script.requests.map(({ messages }) => messages)];
  for (const secret of ['horse', btoa(`worker:${PROXY_PASSWORD}`)]) expect(JSON.stringify(sent)).not.toContain(secret);
});

test('setup gets the App’s key through the proxy', async () => {
  const cwd = folder();
  const setup = await startSetup(['--github', github.url, '--url', 'https://sprints.example.com'], cwd, INSIDE);
  const page = await (await fetch(setup.url)).text();
  const [action, manifest] = [/action="(.*?)"/, /value="(.*?)"/].map((each) => each.exec(page)[1]);
  const body = new URLSearchParams({ manifest: manifest.replaceAll('&quot;', '"') });
  await fetch(/href="(.*?)"/.exec(await (await fetch(company.direct(action), { method: 'POST', body })).text())[1]);
  expect((await setup.ended()).exitCode).toBe(0);
  expect(readFileSync(join(cwd, '.env'), 'utf8')).toContain(github.app.webhookSecret);
});

test('a local run reaches its model through the proxy', async () => {
  const { cli, story, env } = project();
  const ANTHROPIC_BASE_URL = company.host('local.corp.test', env.ANTHROPIC_BASE_URL);
  const { code } = await cli(['run', story, '--dry-run'], { env: { ...INSIDE, ANTHROPIC_BASE_URL } });
  expect([code, new Set(reached)]).toEqual([0, new Set(['local.corp.test'])]);
});

test('Bedrock and an MCP server are reached through the proxy, and loopback directly', async () => {
  const tools = await serveOnLoopback(async (request, response) => {
    const transport = new StreamableHTTPServerTransport({ sessionIdGenerator: undefined });
    await mcpServer().connect(transport);
    await transport.handleRequest(request, response);
  });
  const servers = { far: { url: company.host('tools.corp.test', tools.url) }, near: { url: tools.url } };
  for (const server of Object.values(servers)) Object.assign(server, { roles: ['implementer'] });
  const env = {
    HTTP_PROXY: company.proxyUrl,
    SPRINTWRIGHT_PROVIDER: 'bedrock',
    AWS_REGION: 'eu-west-1',
    AWS_BEARER_TOKEN_BEDROCK: AWS.bearer,
    AWS_EC2_METADATA_DISABLED: 'true',
    ANTHROPIC_BEDROCK_BASE_URL: MODEL_URL,
    SPRINTWRIGHT_MCP_SERVERS: JSON.stringify(servers),
  };
  expect(await doctor(env, '--local')).toMatchObject({
    Model: expect.stringMatching(/^ok/),
    'Model extras': expect.stringMatching(/^ok: .*far offers.*near offers/),
    Network: expect.stringMatching(/^ok: All goes through http:\/\/127\.0\.0\.1:\d+, except to localhost, 127/),
  });
  expect(new Set(reached)).toEqual(new Set(['model.corp.test', 'tools.corp.test']));
});

test('a server with OpenAI’s API is reached through the proxy', async () => {
  const server = await serveOnLoopback(({ url }, response) => response.writeHead(401).end(`Asked for ${url}`));
  const endpoints = { other: { url: `${company.host('openai.corp.test', server.url)}/v1`, key: 'a-key', api: 'chat' } };
  const found = await doctor({ SPRINTWRIGHT_ENDPOINTS: JSON.stringify(endpoints) }, '--local');
  expect(found['Model extras']).toContain('Asked for /v1/chat/completions');
});

test('Vertex AI and Google’s exchange of tokens are reached through the proxy', async () => {
  const subject = join(folder({ subject: GOOGLE.subject }), 'subject');
  const credentials = JSON.stringify({
    type: 'external_account',
    audience: 'the-stand-in',
    subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
    token_url: `${company.host('tokens.corp.test', model.url)}/token`,
    credential_source: { file: subject },
  });
  const env = {
    SPRINTWRIGHT_PROVIDER: 'vertex',
    ANTHROPIC_VERTEX_PROJECT_ID: 'shop',
    ANTHROPIC_VERTEX_BASE_URL: `${MODEL_URL}/v1`,
    GOOGLE_APPLICATION_CREDENTIALS: join(folder({ 'google.json': credentials }), 'google.json'),
    GOOGLE_CLOUD_PROJECT: 'shop',
    METADATA_SERVER_DETECTION: 'none',
    GCE_METADATA_IP: model.url,
  };
  expect((await doctor(env, '--local')).Model).toMatch(/^ok/);
  expect(new Set(reached)).toEqual(new Set(['model.corp.test', 'tokens.corp.test']));
});

test.for([
  ['no private CA', { NODE_EXTRA_CA_CERTS: undefined }, /^failed: .*set NODE_EXTRA_CA_CERTS/],
  ['no login', { HTTPS_PROXY: company.proxyUrl.replace(/\/\/.*@/, '//') }, /^failed: .*Put the proxy’s login in/],
] as const)('with %s, doctor names the cure', async ([, env, cure]) => {
  expect((await doctor({ ...env, SPRINTWRIGHT_SANDBOX: 'none' }))['App key']).toMatch(cure);
  expect(reached).toEqual([]);
});

test('micromamba reads a channel through the proxy', async () => {
  const tool = { name: 'tool', version: '4.2', build: '0', build_number: 0, depends: [], subdir: 'noarch' };
  const channel = await serveOnLoopback(({ url }, response) => {
    if (!url.endsWith('/repodata.json.zst')) return response.writeHead(404).end();
    const index = JSON.stringify({ packages: url.includes('noarch') ? { 'tool-4.2-0.tar.bz2': tool } : {} });
    // A zstd frame of one block that is not compressed. Node 20 has no zstd.
    const head = Buffer.of(0x28, 0xb5, 0x2f, 0xfd, 0x20, index.length, 0, 0, 0);
    head.writeUIntLE(index.length * 8 + 1, 6, 3);
    response.end(Buffer.concat([head, Buffer.from(index)]));
  });
  company.host('conda.anaconda.org', channel.url);
  const hostEnv = { PATH: process.env.PATH, https_proxy: company.proxyUrl, NODE_EXTRA_CA_CERTS: company.ca };
  const machine = describeMachine(sandboxSettings({ hostEnv }), []);
  const install = { machine, scratch: folder(), trusted: trustedBy(hostEnv), signal: new AbortController().signal };
  const distrustful = { ...install, scratch: folder(), trusted: trustedBy({}) };
  await expect(versionsOf(distrustful, 'tool')).rejects.toThrow(/^(?!.*horse).*SSL.*certificate/s);
  expect(await versionsOf(install, 'tool')).toEqual(['4.2']);
});
