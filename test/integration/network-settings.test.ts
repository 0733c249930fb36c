import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { EnvHttpProxyAgent, request } from 'undici';
import { expect, onTestFinished, test, vi } from 'vitest';
import { redactAtOnce } from '../../src/domain/secrets.ts';
import { caVariables } from '../../src/settings/network.ts';
import { proxyVariables } from '../../src/settings/proxy.ts';
import { Environment, secretsOf } from '../../src/settings/settings.ts';
import { certificatesIn } from '../../src/workspace/environment/toolchains/trust.ts';
import { upstreamFor } from '../../src/workspace/sandbox/network/proxy.ts';
import { systemBundle } from '../../src/workspace/sandbox/network/registries.ts';
import { useFolders } from '../cli/terminal.ts';
import { serveOnLoopback } from '../support/loopback.ts';
import { makePrivateCa } from '../support/private-ca.ts';

const folder = useFolders();

test('each proxy variable is written in both cases, and the lower case wins', () => {
  expect(proxyVariables({ NO_PROXY: 'corp.test', HTTPS_PROXY: ' ' })).toEqual({});
  expect(proxyVariables({ https_proxy: 'me:a%23b@one.test', HTTPS_PROXY: 'http://two.test:3128' })).toMatchObject({
    HTTPS_PROXY: 'http://me:a%23b@one.test:80',
    https_proxy: 'http://me:a%23b@one.test:80',
    http_proxy: '',
  });
  expect(proxyVariables({ HTTP_PROXY: 'http://one.test:3128/' })).toMatchObject({
    https_proxy: 'http://one.test:3128',
    http_proxy: 'http://one.test:3128',
  });
  expect(proxyVariables({ HTTP_PROXY: 'one.test:3128', no_proxy: 'a.test,*' })).toMatchObject({
    HTTPS_PROXY: '',
    HTTP_PROXY: '',
  });
});

test.for(['http://me:sword#fish@proxy.test', 'http://me:12/swordfish@proxy.test', 'me:sword%fish@a', 'socks5://fish'])(
  'HTTPS_PROXY=%s is refused, and not shown',
  (HTTPS_PROXY) => {
    expect(() => proxyVariables({ HTTPS_PROXY })).toThrow(/^HTTPS_PROXY is wrong(?!.*fish)/);
  },
);

test.for([
  [{}, false],
  [{ NO_PROXY: 'orp.test' }, false],
  [{ NO_PROXY: 'corp.test' }, true],
  [{ no_proxy: 'a.test *.Corp.test' }, true],
  [{ no_proxy: '', NO_PROXY: 'a.test, .git.corp.test' }, true],
  [{ NO_PROXY: 'git.corp.test:8443' }, true],
] as const)('with %j, fetch, git and the sandbox all go directly: %s', async ([given, isDirect]) => {
  const asked: string[] = [];
  const answerAs = (name: string) => serveOnLoopback((_, reply) => void reply.end(String(asked.push(name))));
  const [proxy, host] = await Promise.all([answerAs('proxy'), answerAs('host')]);
  const env = proxyVariables({ HTTP_PROXY: proxy.url, ...given });
  const url = `http://git.corp.test:${host.port}/`;

  const lookup = (_name, _options, found) => found(null, [{ address: '127.0.0.1', family: 4 }]);
  const options = { httpProxy: env.http_proxy, noProxy: env.no_proxy, proxyTunnel: false };
  const dispatcher = new EnvHttpProxyAgent({ ...options, connect: { lookup, autoSelectFamily: true } });
  onTestFinished(() => dispatcher.destroy());
  await request(url, { dispatcher });
  const resolved = `http.curloptResolve=git.corp.test:${host.port}:127.0.0.1`;
  await execa('git', ['-c', resolved, 'ls-remote', url], { env, reject: false });

  expect(asked.length).toBeGreaterThan(1);
  expect(new Set(asked)).toEqual(new Set([isDirect ? 'host' : 'proxy']));
  expect(upstreamFor({ host: 'git.corp.test', port: 443 }, env) === undefined).toBe(isDirect);
});

test('a proxy’s password is redacted as it is written, as it is meant and as it is sent', () => {
  vi.stubEnv('HTTPS_PROXY', 'http://me:sword%2Dfish@proxy.test:80');
  onTestFinished(() => void vi.unstubAllEnvs());
  const text = `sword%2Dfish sword-fish ${btoa('me:sword-fish')}`;
  expect(redactAtOnce(text, secretsOf(Environment.parse({})))).toBe('[redacted] [redacted] [redacted]');
});

test('a private CA is added to the CAs that each program had, and a bundle that has it is left alone', async () => {
  const [{ ca }, own, dataDir] = [makePrivateCa(folder(), []), makePrivateCa(folder(), []).ca, folder()];
  expect(await caVariables({ GIT_SSL_CAINFO: own }, dataDir)).toEqual({});

  const variables = await caVariables({ NODE_EXTRA_CA_CERTS: ca, GIT_SSL_CAINFO: own }, dataDir);
  const all = [ca, own, systemBundle()].flatMap(certificatesIn);
  expect(new Set(certificatesIn(variables.GIT_SSL_CAINFO))).toEqual(new Set(all));
  expect(variables.REQUESTS_CA_BUNDLE).toBe(variables.GIT_SSL_CAINFO);

  const whole = join(folder({ 'whole.pem': readFileSync(variables.SSL_CERT_FILE) }), 'whole.pem');
  expect((await caVariables({ NODE_EXTRA_CA_CERTS: ca, SSL_CERT_FILE: whole }, dataDir)).SSL_CERT_FILE).toBe(whole);
});
