import { chmod, mkdir, realpath, rename, writeFile } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import { messageOf, Problem } from '../domain/problem.ts';
import { digest } from '../workspace/checkout/folders.ts';
import { asPem, certificatesIn, trustedBy } from '../workspace/environment/toolchains/trust.ts';
import { certificateEnv, systemBundle } from '../workspace/sandbox/network/registries.ts';
import type { HostEnv } from '../workspace/sandbox/settings.ts';
import { proxyVariables } from './proxy.ts';
import { dataDirOf, type Environment } from './settings.ts';

/** Each names all the CAs that its readers trust, where NODE_EXTRA_CA_CERTS adds to Node's. */
const BUNDLE_VARIABLES = [
  ...['SSL_CERT_FILE', 'CURL_CA_BUNDLE', 'REQUESTS_CA_BUNDLE', 'CARGO_HTTP_CAINFO'],
  ...['GIT_SSL_CAINFO', 'GIT_PROXY_SSL_CAINFO'],
];

async function writeBundle(certificates: string[], dataDir: string): Promise<string> {
  const path = join(dataDir, 'trusted', `${digest(certificates)}.pem`);
  const draft = `${path}.${crypto.randomUUID()}`;
  try {
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    await writeFile(draft, asPem(certificates));
    // A sandbox may run as another user.
    await chmod(draft, 0o644);
    await rename(draft, path);
    return await realpath(path);
  } catch (error) {
    throw new Problem(`Cannot write in the data folder (${messageOf(error)}). Set SPRINTWRIGHT_DATA_DIR to another.`);
  }
}

/** The variables with which git and a sandbox's programs also trust the CAs of NODE_EXTRA_CA_CERTS. */
export async function caVariables(env: HostEnv, dataDir: string): Promise<Record<string, string>> {
  const extra = certificatesIn(env.NODE_EXTRA_CA_CERTS);
  if (extra.length === 0) return {};
  const given: HostEnv = { ...env, ...certificateEnv(env) };
  const bundleOf = (name: string): string => given[name] || (systemBundle() ?? '');
  const lacking = [...new Set(BUNDLE_VARIABLES.map(bundleOf))].filter((path) => {
    const known = new Set(certificatesIn(path));
    return !extra.every((certificate) => known.has(certificate));
  });
  const whole =
    lacking.length > 0 &&
    (await writeBundle([...new Set([...trustedBy(env), ...lacking.flatMap(certificatesIn)])], dataDir));
  return {
    ...Object.fromEntries(
      BUNDLE_VARIABLES.map((name) => [name, whole && lacking.includes(bundleOf(name)) ? whole : bundleOf(name)]),
    ),
    // A sandbox's user may be unable to read the operator's own file.
    NODE_EXTRA_CA_CERTS: whole || resolve(env.NODE_EXTRA_CA_CERTS ?? ''),
  };
}

/** Makes this process, and the programs that it starts, follow the operator's proxy and private CA. */
export async function joinNetwork(env: Pick<Environment, 'SPRINTWRIGHT_DATA_DIR'>): Promise<void> {
  Object.assign(process.env, proxyVariables(process.env), await caVariables(process.env, dataDirOf(env)));
  if (!process.env.HTTPS_PROXY) return;
  const { EnvHttpProxyAgent, setGlobalDispatcher } = await import('undici');
  // Node's `fetch`, which all our SDKs use, takes it from here. Most proxies give no tunnel for plain HTTP.
  setGlobalDispatcher(new EnvHttpProxyAgent({ proxyTunnel: false }));
}
