import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { withoutLogin } from '../../git/remote.ts';
import { type HostEnv, PROXY_PORT } from '../settings.ts';

const BUNDLES = ['/etc/ssl/certs/ca-certificates.crt', '/etc/pki/tls/certs/ca-bundle.crt', '/etc/ssl/cert.pem'];

/** Most of their readers take the system's CAs anyway. */
const FOR_SYSTEM_LIBRARIES = ['SSL_CERT_FILE', 'SSL_CERT_DIR', 'CURL_CA_BUNDLE', 'GIT_SSL_CAINFO', 'CARGO_HTTP_CAINFO'];
/** Node and Python's `requests` carry CAs of their own, and know of the system's only through these. */
const FOR_OWN_BUNDLES = ['NODE_EXTRA_CA_CERTS', 'REQUESTS_CA_BUNDLE'];

export const systemBundle = (): string | undefined => BUNDLES.find((path) => existsSync(path));

/** The machine's settings. */
export function certificateEnv(hostEnv: HostEnv): Record<string, string> {
  // `requests` falls back on curl's variable.
  const given: HostEnv = { ...hostEnv, REQUESTS_CA_BUNDLE: hostEnv.REQUESTS_CA_BUNDLE || hostEnv.CURL_CA_BUNDLE };
  return Object.fromEntries(
    [...FOR_SYSTEM_LIBRARIES, ...FOR_OWN_BUNDLES].flatMap((name) => (given[name] ? [[name, given[name]]] : [])),
  );
}

/** Leaves out those that only name the default: a repository's tests may depend on their absence. */
export function withoutDefaults(certificates: Record<string, string>): Record<string, string> {
  const isDefault = (path: string): boolean => path === systemBundle() || /^\/etc\/ssl\/certs\/?$/.test(path);
  return Object.fromEntries(
    Object.entries(certificates).filter(([name, path]) => FOR_OWN_BUNDLES.includes(name) || !isDefault(path)),
  );
}

/** How this machine's package managers are set up, with every credential left behind. */
export interface Registries {
  env: Record<string, string>;
  homeFiles: Record<string, string>;
  hosts: string[];
}

const words = (text: string): string[] => text.trim().split(/\s+/);

export const PUBLIC_REGISTRIES = words(`
  registry.npmjs.org registry.yarnpkg.com repo.yarnpkg.com pypi.org files.pythonhosted.org
  proxy.golang.org sum.golang.org crates.io index.crates.io static.crates.io repo.maven.apache.org repo1.maven.org
  plugins.gradle.org plugins-artifacts.gradle.org services.gradle.org pub.dev rubygems.org index.rubygems.org
  packagist.org repo.packagist.org api.nuget.org globalcdn.nuget.org`);

const VARIABLES = words(`
  npm_config_registry NPM_CONFIG_REGISTRY YARN_REGISTRY YARN_NPM_REGISTRY_SERVER COREPACK_NPM_REGISTRY
  PIP_INDEX_URL PIP_EXTRA_INDEX_URL PIP_TRUSTED_HOST PIP_CERT PIP_DEFAULT_TIMEOUT UV_INDEX UV_INDEX_URL UV_DEFAULT_INDEX
  UV_EXTRA_INDEX_URL UV_NATIVE_TLS UV_SYSTEM_CERTS GOPROXY GOSUMDB GONOSUMDB GONOPROXY GOPRIVATE GOFLAGS GOTOOLCHAIN PUB_HOSTED_URL`);

const NPM_SETTING = /^\s*((@[\w.-]+:)?registry|cafile|strict-ssl|nodedir|omit-lockfile-registry-resolved)\s*=.*/gm;
const PIP_SETTING = /^(index.url|extra.index.url|trusted.host|cert)\s*[=:](.*(?:\r?\n[ \t]+\S.*)*)/gm;

const textOf = (paths: (string | undefined)[]): string =>
  paths.map((path) => (path && existsSync(path) ? readFileSync(path, 'utf8').replace(/^\uFEFF/, '') : '')).join('\n');

export const hostsIn = (text: string): string[] =>
  (text.match(/https?:\/\/[^\s"'<,|]+/g) ?? []).flatMap((url) => URL.parse(url)?.host ?? []);

export function readRegistries(hostEnv: HostEnv, behindProxy: boolean): Registries {
  const inHome = (...names: string[]): string[] =>
    names.flatMap((name) => (hostEnv.HOME ? join(hostEnv.HOME, name) : []));
  const found: HostEnv = {};
  const pip = textOf(['/etc/pip.conf', ...inHome('.pip/pip.conf', '.config/pip/pip.conf'), hostEnv.PIP_CONFIG_FILE]);
  for (const [, key = '', value = ''] of pip.matchAll(PIP_SETTING)) {
    found[`PIP_${key.toUpperCase().replaceAll('-', '_')}`] = words(value).join(' ');
  }
  for (const [, key = '', value] of textOf(inHome('.config/go/env')).matchAll(/^(\w+)=(.*)/gm)) found[key] = value;
  const env: Record<string, string> = {};
  for (const name of VARIABLES) {
    const value = hostEnv[name] ?? found[name];
    if (value) env[name] = withoutLogin(value);
  }

  const npm = textOf(['/etc/npmrc', '/usr/etc/npmrc', '/usr/local/etc/npmrc', ...inHome('.npmrc')]);
  const cargoHome = hostEnv.CARGO_HOME ?? inHome('.cargo')[0];
  const maven = textOf(['/etc/maven/settings.xml', ...inHome('.m2/settings.xml')]).replace(/<!--.*?-->/gs, '');
  const mirrors = (maven.match(/<mirror>.*?<\/mirror>/gs) ?? []).filter((mirror) => !mirror.includes('<blocked>'));
  const homeFiles = {
    '.npmrc': withoutLogin(`${npm.match(NPM_SETTING)?.join('\n') ?? ''}\n`),
    '.cargo/config.toml': withoutLogin(cargoSources(textOf([cargoHome && join(cargoHome, 'config.toml')]))),
    '.m2/settings.xml': withoutLogin(mavenSettings(mirrors, behindProxy)),
  };
  return { env, homeFiles, hosts: hostsIn([...Object.values(env), ...Object.values(homeFiles)].join('\n')) };
}

function cargoSources(toml: string): string {
  const tables = toml.split(/^(?=\[)/m).filter((table) => /^\[(source|registries)\./.test(table));
  return tables.flatMap((table) => table.match(/^(\[|\s*(replace-with|registry|index)\s*=).*/gm) ?? []).join('\n');
}

// Maven reads no proxy from the environment.
function mavenSettings(mirrors: string[], behindProxy: boolean): string {
  const address = `<host>127.0.0.1</host><port>${PROXY_PORT}</port><nonProxyHosts>localhost|127.0.0.1</nonProxyHosts>`;
  const proxies = ['http', 'https'].map(
    (kind) => `<proxy><id>${kind}</id><protocol>${kind}</protocol>${address}</proxy>`,
  );
  return `<settings><mirrors>${mirrors.join('')}</mirrors><proxies>${behindProxy ? proxies.join('') : ''}</proxies></settings>\n`;
}
