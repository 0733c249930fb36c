import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { describeMachine } from '../../src/workspace/sandbox/machine.ts';
import { AllowList } from '../../src/workspace/sandbox/network/allow-list.ts';
import { upstreamFor } from '../../src/workspace/sandbox/network/proxy.ts';
import { systemBundle } from '../../src/workspace/sandbox/network/registries.ts';
import { PROXY_PORT } from '../../src/workspace/sandbox/settings.ts';
import { sandboxSettings } from '../support/workspace.ts';
import { checkoutForTest, fixtureForTest, listen, sh } from './support.ts';

const PLAIN = `curl -fsS --proxy http://127.0.0.1:${PROXY_PORT}`;
const TUNNELLED = `${PLAIN} --proxytunnel`;

test('a listener outside is out of reach, directly and through the proxy, which says what it refused', async () => {
  let connections = 0;
  const { server, port } = await listen((_, response) => response.end());
  server.on('connection', () => connections++);
  const checkout = await checkoutForTest({ allowedHosts: ['localhost', '127.0.0.1'] });

  expect(await checkout.run(`curl -fsS http://127.0.0.1:${port}`)).toMatchObject({ exitCode: 7, refusedHosts: [] });
  for (const curl of [PLAIN, TUNNELLED]) {
    const result = await checkout.run(`${curl} http://127.0.0.1:${port} || ${curl} http://localhost:${port}`);
    expect(result.stderr).toContain('403');
    expect(result.refusedHosts).toEqual([`127.0.0.1:${port}`, `localhost:${port}`]);
  }
  expect(connections).toBe(0);
});

test('a listed host and port is reached, with its body both ways', async () => {
  const { port } = await listen((request, response) => request.pipe(response));
  const checkout = await checkoutForTest({ allowedHosts: [`127.0.0.1:${port}`] });
  await sh(checkout, 'head -c 900000 /dev/urandom > sent');
  for (const curl of [PLAIN, TUNNELLED, 'curl -fsS']) {
    const result = await checkout.run(`${curl} --data-binary @sent http://127.0.0.1:${port} | cmp - sent`);
    expect(result, curl).toMatchObject({ exitCode: 0, refusedHosts: [] });
  }
});

test("allowed hosts are reached through the machine's own proxy", async () => {
  const registry = await listen((request, response) => response.end(request.headers.host));
  const upstream = await listen(() => {});
  const asked: unknown[] = [];
  upstream.server.on('connect', (request, client) => {
    asked.push([request.url, request.headers['proxy-authorization']]);
    client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(registry.port, '127.0.0.1')).pipe(client);
  });
  const hostEnv = { PATH: process.env.PATH, HTTPS_PROXY: `http://me:pw@127.0.0.1:${upstream.port}` };
  const checkout = await checkoutForTest({ allowedHosts: ['registry.test'], hostEnv });

  expect(await sh(checkout, `${PLAIN} http://registry.test`)).toBe('registry.test');
  expect((await checkout.run(`${PLAIN} http://other.test`)).refusedHosts).toEqual(['other.test']);
  expect(asked).toEqual([['registry.test:80', `Basic ${btoa('me:pw')}`]]);
});

test.for([
  ['corp.test', 'corp.test', true],
  ['corp.test', 'npm.corp.test', true],
  ['.corp.test', 'corp.test', true],
  ['a.test, *.corp.test', 'npm.corp.test', true],
  ['a.test,*', 'corp.test', true],
  ['', 'localhost', true],
  ['', 'corp.test', false],
  ['corp.test', 'notcorp.test', false],
] as const)('with NO_PROXY=%s, %s is reached directly: %s', ([NO_PROXY, host, isDirect]) => {
  const upstream = upstreamFor({ host, port: 443 }, { NO_PROXY, HTTP_PROXY: 'proxy.test:3128' });
  expect(upstream?.href).toBe(isDirect ? undefined : 'http://proxy.test:3128/');
});

test('with no proxy variable, an allowed name leads to its own host and ports, and a refused one is named', async () => {
  const registry = await listen((request, response) => response.end(request.headers.host));
  const upstream = await listen(() => {});
  const asked: unknown[] = [];
  upstream.server.on('connect', (request, client) => {
    asked.push(request.url);
    client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(registry.port, '127.0.0.1')).pipe(client);
  });
  const hostEnv = {
    PATH: process.env.PATH,
    HTTPS_PROXY: `http://127.0.0.1:${upstream.port}`,
    SSL_CERT_FILE: systemBundle(),
  };
  const checkout = await checkoutForTest({ allowedHosts: ['registry.test', '*.cdn.test:80'], hostEnv });
  await checkout.writeFile(
    'env.test.mjs',
    `import assert from 'node:assert';
    assert.doesNotMatch(JSON.stringify(process.env), /proxy|SSL_CERT_FILE/i);`,
  );
  await sh(checkout, 'node --test env.test.mjs');

  expect(await sh(checkout, 'curl -fsS http://Registry.test')).toBe('Registry.test');
  expect(await sh(checkout, `node -e 'fetch("http://a.cdn.test").then((r) => r.text()).then(console.log)'`)).toBe(
    'a.cdn.test',
  );
  expect(await checkout.run('curl -fsS http://registry.test:8080')).toMatchObject({ exitCode: 7 });
  expect(await checkout.run('curl -fsS https://a.cdn.test')).toMatchObject({ exitCode: 7 });
  expect(await checkout.run('curl -fsS https://other.test')).toMatchObject({
    exitCode: 6,
    refusedHosts: ['other.test'],
  });
  expect(asked).toEqual(['registry.test:80', 'a.cdn.test:80']);
});

test("a listed port stays free for the repository's own server, and its host is still reached", async () => {
  const registry = await listen((request, response) => response.end(request.headers.host));
  const upstream = await listen(() => {});
  upstream.server.on('connect', (_, client) => {
    client.on('error', () => {}).write('HTTP/1.1 200 OK\r\n\r\n');
    client.pipe(connect(registry.port, '127.0.0.1')).pipe(client);
  });
  const hostEnv = { PATH: process.env.PATH, HTTPS_PROXY: `http://127.0.0.1:${upstream.port}` };
  const checkout = await checkoutForTest({ allowedHosts: ['registry.test', 'registry.test:8080'], hostEnv });

  expect(await sh(checkout, 'getent hosts registry.test >/dev/null && curl -fsS http://registry.test:8080')).toBe(
    'registry.test:8080',
  );
  await sh(checkout, `node -e 'net.createServer().listen(8080, "0.0.0.0", () => process.exit())'`);
});

test('a host that cannot be reached sends no text, and the sandbox’s own names are not refused', async () => {
  const upstream = await listen(() => {});
  upstream.server.on('connect', (_, client) => client.on('error', () => {}).end('HTTP/1.1 503 Away\r\n\r\n'));
  const hostEnv = { PATH: process.env.PATH, HTTPS_PROXY: `http://127.0.0.1:${upstream.port}` };
  const checkout = await checkoutForTest({ allowedHosts: ['registry.test'], hostEnv });

  const reading = 'net.connect(443, "registry.test").on("error", (e) => console.log(e.code)).pipe(process.stdout)';
  expect(await sh(checkout, `node -e '${reading}'`)).toBe('ECONNRESET');
  const asking =
    'for (const name of ["localhost", "app.localhost", "sandbox"]) dns.promises.resolve4(name).then(String).then(console.log)';
  expect(await checkout.run(`getent ahostsv6 localhost >/dev/null; node -e '${asking}'`)).toMatchObject({
    stdout: '127.0.0.1\n'.repeat(3),
    refusedHosts: [],
  });
});

test("setup gets every certificate variable under the repository's own, and later commands none that names the default", async () => {
  const hostEnv = { PATH: process.env.PATH, SSL_CERT_FILE: systemBundle(), SSL_CERT_DIR: '/etc/ssl/certs' };
  const fixture = await fixtureForTest({ hostEnv });
  const setup = [{ run: 'echo $SSL_CERT_FILE $SSL_CERT_DIR > seen', cwd: '.' }];
  const preparation = { setup, env: { SSL_CERT_DIR: 'own' } };
  const checkout = await fixture.checkout(await fixture.commit({ a: '' }), { preparation });
  expect(await sh(checkout, 'cat seen; echo $SSL_CERT_FILE')).toBe(`${systemBundle()} own`);
});

test('a listed address has no name to resolve, so commands are told of the proxy', () => {
  const proxyWith = (host: string) => describeMachine(sandboxSettings({ allowedHosts: [host] }), []).env.https_proxy;
  expect(proxyWith('192.0.2.1:8081')).toBe(`http://127.0.0.1:${PROXY_PORT}`);
  expect(proxyWith('127.0.0.1:8081')).toBeUndefined();
});

test('an entry allows its own host and ports, and a name alone never leads to this machine', async () => {
  const list = new AllowList([
    ' Registry.test ',
    '*.cdn.test',
    'https://db.test:8443/path',
    'localhost',
    'ｗｉｄｅ.test',
  ]);
  const allows = (host: string, port = 443) => list.names({ host, port });
  expect([
    allows('registry.test'),
    allows('a.cdn.test', 80),
    allows('db.test', 8443),
    allows('wide.test'),
  ]).not.toContain(false);
  expect([
    allows('registry.test', 22),
    allows('a.registry.test'),
    allows('evilcdn.test'),
    allows('db.test'),
  ]).not.toContain(true);
  expect(await list.addressesOf({ host: 'localhost', port: 80 })).toEqual([]);
  expect(() => new AllowList(['not a host'])).toThrow(/SPRINTWRIGHT_ALLOWED_HOSTS/);
});

test("by default the public registries and the machine's are allowed, and no login is passed on", () => {
  const hostEnv = { PIP_INDEX_URL: 'https://me:pw@pip.test/simple', GOPROXY: 'https://go.test,direct' };
  const { allowList, env } = describeMachine(sandboxSettings({ hostEnv }), []);
  const hosts = ['pypi.org', 'pip.test', 'go.test', 'github.com'];
  expect(hosts.map((host) => allowList.names({ host, port: 443 }))).toEqual([true, true, true, false]);
  expect(env.PIP_INDEX_URL).toBe('https://pip.test/simple');
});
