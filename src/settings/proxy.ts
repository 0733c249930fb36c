import { isIP } from 'node:net';
import { unescape as decode } from 'node:querystring';
import { Problem } from '../domain/problem.ts';
import type { HostEnv } from '../workspace/sandbox/settings.ts';

const LOOPBACK = ['localhost', '127.0.0.1', '::1'];

function proxyIn(env: HostEnv, upperCase: string): URL | undefined {
  const name = [upperCase.toLowerCase(), upperCase].find((each) => env[each]?.trim());
  const text = name && env[name]?.trim();
  if (!text) return undefined;
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  // A sign such as # or / in a password makes the rest of the address a path.
  if (url && /^https?:\/\/[^/]+\/$/.test(url.href) && !/%(?![\da-f]{2})/i.test(text)) return url;
  throw new Problem(
    `${name} is wrong: it must be like http://USER:PASSWORD@HOST:PORT, with signs in the password percent-encoded.`,
  );
}

/** Git, Node's libraries and Google's each know only some of the ways to write an entry. */
function spellingsOf(entry: string): string[] {
  const host = isIP(entry) ? entry : entry.replace(/^\*?\.|:\d+$|[[\]]/g, '').toLowerCase();
  if (isIP(host) === 6) return [host, `[${host}]`];
  return isIP(host) || host.includes('/') ? [host] : [host, `.${host}`];
}

/** The proxy variables, written so that every library and program reads them alike. Empty when there is no proxy. */
export function proxyVariables(env: HostEnv): Record<string, string> {
  const [secure, plain] = [proxyIn(env, 'HTTPS_PROXY'), proxyIn(env, 'HTTP_PROXY')];
  if (!secure && !plain) return {};
  const direct = [...LOOPBACK, ...((env.no_proxy || env.NO_PROXY)?.match(/[^\s,]+/g) ?? [])];
  // Git takes a proxy without a port to be on 1080.
  const written = (url: URL | undefined): string =>
    !url || direct.includes('*')
      ? ''
      : url.href.slice(0, -1) + (url.port ? '' : url.protocol === 'http:' ? ':80' : ':443');
  const values = {
    HTTPS_PROXY: written(secure ?? plain),
    HTTP_PROXY: written(plain),
    NO_PROXY: direct.includes('*') ? '*' : [...new Set(direct.flatMap(spellingsOf))].join(','),
  };
  return Object.fromEntries(
    Object.entries(values).flatMap(([name, value]) => [name, name.toLowerCase()].map((each) => [each, value])),
  );
}

/** A proxy's password, and its whole login, which is sent in base64. */
export const proxySecretsOf = (env: HostEnv): string[] =>
  [env.HTTPS_PROXY, env.HTTP_PROXY].flatMap((text) => {
    const url = URL.parse(text ?? '');
    return url?.password ? [decode(url.password), decode(`${url.username}:${url.password}`)] : [];
  });
