import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, isAbsolute, join } from 'node:path';
import { rgPath } from '@vscode/ripgrep';
import { WORKSPACE } from './settings.ts';
import { isWithin, type Toolchains } from './toolchains.ts';

/** What a sandbox sees of the host. Everything is read-only, and at its own path. */
export interface HostView {
  mounts: string[];
  links: Record<string, string>;
  /** Within the mounts, and covered up. */
  hiddenFolders: string[];
  hiddenFiles: string[];
  /** A bundle of CAs in the data folder, shown at `TRUSTED`. */
  trusted?: string | undefined;
}

/** Our copy of Playwright, which sandboxes get so that a repository need not have one. */
export const PLAYWRIGHT = {
  host: dirname(createRequire(import.meta.url).resolve('playwright-core/package.json')),
  inside: '/run/sprintwright/playwright',
};

/** Our copy of ripgrep, which is linked statically and so runs whatever the machine has. */
export const RIPGREP = { host: rgPath, inside: '/run/sprintwright/bin/rg' };

export const TRUSTED = '/run/sprintwright/trusted.pem';

const SYSTEM = ['/usr', '/bin', '/sbin', '/lib', '/lib32', '/lib64', '/nix/store'];
const ETC =
  /^(alternatives|ca-certificates|crypto-policies|fonts|java.*|ld\.so\..*|localtime|maven|mime\.types|os-release|protocols|python3.*|services|chromium(\.d)?|postgresql-common)$/;
const CERTIFICATES = ['ssl/certs', 'ssl/cert.pem', 'ssl/openssl.cnf', 'pki/tls/certs', 'pki/ca-trust', 'pki/java'];

// Where an installation keeps its own registry logins.
const LOGIN_FILES = ['etc/npmrc', 'local/etc/npmrc', 'pip.conf', 'settings.xml', 'conf/settings.xml', '.condarc'];

export const isRoot = (): boolean => process.getuid?.() === 0;

/** The folder nearest to `/` on the way to `path` that other users cannot enter. */
export function closedAncestor(path: string): string | undefined {
  const parent = dirname(path);
  if (parent === path) return undefined;
  return closedAncestor(parent) ?? (statSync(parent).mode & 0o001 ? undefined : parent);
}

const outermost = (paths: string[]): string[] =>
  [...new Set(paths)].filter((path) => !paths.some((other) => other !== path && isWithin(path, other)));

/** `shown` and `secret` are further files or folders. A secret stays hidden even where it lies in a mount. */
export function viewOfHost(toolchains: Toolchains, shown: string[], secret: string[]): HostView {
  const system = SYSTEM.filter((path) => existsSync(path));
  const systemLinks = system.filter((path) => lstatSync(path).isSymbolicLink());
  const etc = [...readdirSync('/etc').filter((name) => ETC.test(name)), ...CERTIFICATES].map((name) => `/etc/${name}`);
  const wanted = [...system, ...etc, ...toolchains.mounts, ...shown].filter(
    (path) => isAbsolute(path) && existsSync(path) && !isWithin(path, WORKSPACE),
  );
  const covered = outermost(wanted);
  const mounts = covered.filter((path) => !systemLinks.includes(path));
  const links = [
    ...systemLinks.map((path) => [path, readlinkSync(path)]),
    ...Object.entries(toolchains.links).filter(([path]) => ![...covered, WORKSPACE].some((dir) => isWithin(path, dir))),
  ];

  const logins = wanted.flatMap((dir) => LOGIN_FILES.map((name) => join(dir, name)));
  const hidden = outermost(
    [...secret, ...logins]
      .filter((path) => existsSync(path))
      .map((path) => realpathSync(path))
      .filter((path) => !wanted.some((needed) => isWithin(needed, path)))
      .flatMap((path) => mounts.flatMap((mount) => placeIn(mount, path) ?? [])),
  );
  return {
    mounts,
    links: Object.fromEntries(links),
    hiddenFolders: hidden.filter((path) => statSync(path).isDirectory()),
    hiddenFiles: hidden.filter((path) => !statSync(path).isDirectory()),
  };
}

/** Where `path` would show inside. The sandbox's user can cover up only what it can reach. */
function placeIn(mount: string, path: string): string | undefined {
  const source = realpathSync(mount);
  if (!isWithin(path, source)) return undefined;
  let outer = path;
  for (let dir = dirname(path); isRoot() && dir.length > source.length; dir = dirname(dir)) {
    if (!(statSync(dir).mode & 0o001)) outer = dir;
  }
  return mount + outer.slice(source.length);
}
