import { dirname } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import { type HostView, PLAYWRIGHT, RIPGREP, TRUSTED, viewOfHost } from './host-view.ts';
import { AllowList } from './network/allow-list.ts';
import { certificateEnv, hostsIn, PUBLIC_REGISTRIES, readRegistries, withoutDefaults } from './network/registries.ts';
import {
  DEFAULT_LIMITS,
  type HostEnv,
  PROXY_PORT,
  type SandboxLimits,
  type SandboxSettings,
  type Toolset,
} from './settings.ts';
import { findProgram, findToolchains, isWithin, pathEntries } from './toolchains.ts';

/** What every sandbox on this machine starts from. Worked out once. */
export interface Machine {
  settings: SandboxSettings;
  limits: SandboxLimits;
  allowList: AllowList;
  /** Undefined when there is no sandbox. */
  view: HostView | undefined;
  env: Record<string, string> & { PATH: string };
  /** All the variables that name CAs. `env` has only those that differ from the default. */
  certificateEnv: Record<string, string>;
  homeFiles: Record<string, string>;
  fingerprint: string;
  program(name: string): string;
}

/** Variables that name a place with the operator's credentials. */
const SECRET_PLACES = [
  ...['HOME', 'PRIVATE_KEY_PATH', 'GOOGLE_APPLICATION_CREDENTIALS', 'CLOUDSDK_CONFIG', 'AWS_CONFIG_FILE'],
  ...['AWS_SHARED_CREDENTIALS_FILE', 'AWS_WEB_IDENTITY_TOKEN_FILE', 'AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE'],
];
const PROXIES = ['http_proxy', 'https_proxy', 'HTTP_PROXY', 'HTTPS_PROXY'];
const NO_PROXIES = ['no_proxy', 'NO_PROXY'];
/** uv carries its own CAs, and without SSL_CERT_FILE must be told to take the system's. Older versions know the second name. */
const UV_SYSTEM_CERTIFICATES = { UV_SYSTEM_CERTS: '1', UV_NATIVE_TLS: '1' };
const SYSTEM_PATH = ['/usr/bin', '/bin', '/usr/sbin', '/sbin'];

const DEFAULTS = {
  LANG: 'C.UTF-8',
  TERM: 'dumb',
  GIT_TERMINAL_PROMPT: '0',
  // Otherwise npx fetches a test runner that is not installed.
  npm_config_yes: 'false',
  npm_config_audit: 'false',
  npm_config_fund: 'false',
  npm_config_update_notifier: 'false',
  COREPACK_ENABLE_AUTO_PIN: '0',
  PIP_DISABLE_PIP_VERSION_CHECK: '1',
  // A cached module is trusted by its source's size and second, which a quick edit may both keep.
  PYTHONDONTWRITEBYTECODE: '1',
  // .NET would otherwise make a file in memory that is far past the limit on a file's size, and be ended for it.
  DOTNET_EnableWriteXorExecute: '0',
};

const pick = (env: HostEnv, names: string[]): Record<string, string> =>
  Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, env[name]]] : [])));

function proxyEnv(): Record<string, string> {
  const url = `http://127.0.0.1:${PROXY_PORT}`;
  const java = ['http', 'https'].map((kind) => `-D${kind}.proxyHost=127.0.0.1 -D${kind}.proxyPort=${PROXY_PORT}`);
  return {
    ...Object.fromEntries([...PROXIES, 'YARN_HTTP_PROXY', 'YARN_HTTPS_PROXY'].map((name) => [name, url])),
    ...Object.fromEntries(NO_PROXIES.map((name) => [name, 'localhost,127.0.0.1,::1,0.0.0.0'])),
    GRADLE_OPTS: java.join(' '),
    MAVEN_OPTS: java.join(' '),
  };
}

/** `ours` are folders that no sandbox may see. */
export function describeMachine(settings: SandboxSettings, ours: string[]): Machine {
  const { hostEnv, setupEnv } = settings;
  const sandboxed = settings.mode === 'bubblewrap';
  const toolchains = findToolchains(hostEnv);
  const registries = readRegistries(hostEnv, sandboxed);
  // At its own path, a file in the data folder would keep that folder from being covered.
  const named = Object.entries(certificateEnv(hostEnv));
  const trusted = named.find(([, path]) => sandboxed && ours.some((dir) => isWithin(path, dir)))?.[1];
  const allCertificates = Object.fromEntries(named.map(([name, path]) => [name, path === trusted ? TRUSTED : path]));
  const certificates = withoutDefaults(allCertificates);
  const npmCertificates = registries.homeFiles['.npmrc']?.match(/(?<=^cafile *= *)\/.*/gm) ?? [];
  const shown = [...Object.values({ ...certificates, ...pick(registries.env, ['PIP_CERT']) }), ...npmCertificates];
  const secret = Object.values(pick(hostEnv, SECRET_PLACES));
  const view = sandboxed ? viewOfHost(toolchains, shown, [...ours, ...secret, process.cwd(), '/usr/src']) : undefined;

  const dirs = [...new Set([...pathEntries(hostEnv), ...SYSTEM_PATH])];
  const visible = view && [...view.mounts, ...Object.keys(view.links)];
  const isVisible = (dir: string): boolean =>
    visible?.some((path) => isWithin(dir, path) || dir === dirname(path)) ?? true;
  const visibleDirs = dirs.filter(isVisible);
  const machineHosts = [...registries.hosts, ...hostsIn(Object.values(setupEnv).join('\n'))];
  const allowList = new AllowList(settings.allowedHosts ?? [...PUBLIC_REGISTRIES, ...machineHosts]);
  // Tests behave differently when they see a proxy, so it is named only where nothing else leads to a registry.
  const proxies = sandboxed ? allowList.needsProxyVariables && proxyEnv() : pick(hostEnv, [...PROXIES, ...NO_PROXIES]);
  return {
    settings,
    limits: { ...DEFAULT_LIMITS, ...settings.limits },
    allowList,
    view: view && { ...view, trusted },
    certificateEnv: allCertificates,
    env: {
      ...DEFAULTS,
      ...toolchains.env,
      ...(hostEnv.SSL_CERT_FILE && !certificates.SSL_CERT_FILE && UV_SYSTEM_CERTIFICATES),
      ...registries.env,
      ...certificates,
      ...proxies,
      PLAYWRIGHT_CORE: sandboxed ? PLAYWRIGHT.inside : PLAYWRIGHT.host,
      PATH: visibleDirs.join(':'),
    },
    homeFiles: registries.homeFiles,
    fingerprint: toolchains.fingerprint,
    program(name) {
      const path = findProgram(name, name === 'bwrap' ? pathEntries(hostEnv) : visibleDirs);
      if (path) return path;
      throw new Problem(`\`${name}\` is not on PATH. Install ${PACKAGES[name] ?? name}.`);
    },
  };
}

const PACKAGES: Record<string, string> = {
  bwrap: 'bubblewrap (apt-get install bubblewrap)',
  setpriv: 'util-linux',
  prlimit: 'util-linux',
  unshare: 'util-linux',
};

type Env = Record<string, string>;

/** The machine's variables, then those of the repository's tools, then the repository's own. */
export function commandEnv(
  machine: Machine,
  { home, tmp, root }: { home: string; tmp: string; root: string },
  { toolset, env = {} }: { toolset?: Toolset; env?: Env },
): Env {
  const over = (base: Env, added: Env): Env => {
    const expand = (value: string): string =>
      value
        .replace(/(?<=^|[:=\s])\/workspace(?=$|[/:\s])/g, () => root)
        .replace(/\$(?:(PATH|HOME)\b|\{(PATH|HOME)\})/g, (_, bare, braced) => base[bare ?? braced] ?? '');
    return { ...base, ...Object.fromEntries(Object.entries(added).map(([name, value]) => [name, expand(value)])) };
  };
  const kept = Object.entries(machine.env).filter(([name]) => !toolset?.unset.includes(name));
  const inHome = ['.local', 'go', '.cargo', '.gem'].map((name) => `$HOME/${name}/bin`);
  const rg = machine.view ? RIPGREP.inside : RIPGREP.host;
  const PATH = [...(toolset?.pathFirst ?? []), '$PATH', ...inHome, ...(toolset?.pathLast ?? []), dirname(rg)].join(':');
  const base = { ...Object.fromEntries(kept), HOME: home, TMPDIR: tmp, USER: 'sandbox', RIPGREP: rg };
  // Ruby's own folder for gems is read-only.
  return over(over(base, { GEM_HOME: '$HOME/.gem', ...toolset?.env, PATH }), env);
}
