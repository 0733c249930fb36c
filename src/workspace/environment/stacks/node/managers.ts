import { posix } from 'node:path';
import { z } from 'zod';
import { parseManifest, Strings, Table } from '../kit/manifest.ts';
import { isInstalled, titled } from '../kit/shell.ts';
import type { Folder, Package } from '../stack.ts';

export interface PackageManager {
  name: 'npm' | 'pnpm' | 'yarn' | 'bun';
  /** Runs the shell command that follows it, with the package's programs on `PATH`. */
  exec: string;
  /** Gets the manager if need be, then installs without writing a lock file. */
  setup: string[];
  /** The plain form of that last step, where it takes `--ignore-scripts`. */
  install?: string;
}

const YarnRc = z.object({ yarnPath: z.string() });

const NPM_EXEC = 'npm exec --call';

/** The newest pnpm that keeps each lock file format as it is. */
const PNPM_FOR_LOCK: Record<string, string> = { '5': '7', '6': '8' };

/** Unlike `npm ci`, this also works with no lock file. It follows one that is there, and never writes it. */
const NPM_INSTALL = 'npm install --no-save --no-audit --no-fund';
const WITH_SCRIPTS = ['preinstall', 'install', 'postinstall']
  .map((name) => `:attr(scripts,[${name}]):not(:root)`)
  .join();

/**
 * A dependency's install script that downloads from a host out of reach fails the whole install. Then each dependency's
 * scripts get their own try, and the checks show whether a failed one mattered. The project's own must still pass.
 */
const despiteScripts = (install: string): string =>
  titled(
    install,
    `${install} || { ${[
      `${install} --ignore-scripts`,
      `for name in $(npm query '${WITH_SCRIPTS}' | sed -n 's/^    "name": "\\(.*\\)",$/\\1/p'); do npm rebuild "$name" || true; done`,
      'npm run --if-present postinstall',
      'npm run --if-present prepare',
    ].join(' && ')}; }`,
  );

/** By force, because two packages may both bring a `yarn`. */
const intoHome = (spec: string): string =>
  `npm install --global --force --prefix "$HOME/.local" --no-audit --no-fund ${spec}`;

/** A manager on the machine is used only if it is the release, or of the major version, that is wanted. */
const obtain = (program: string, npmName: string, version: string): string =>
  titled(
    `Get ${program} ${version}`,
    `{ ${isInstalled(program)} && (cd / && ${program} --version) | grep -qE '^${version}(\\.|$)'; } || ${intoHome(`${npmName}@${version}`)}`,
  );

async function pnpm(root: Folder, pinned?: string): Promise<PackageManager> {
  const lock = await root.read('pnpm-lock.yaml');
  const format = lock?.match(/^lockfileVersion: ['"]?(\d+)/m)?.[1] ?? '';
  const install = `pnpm install ${lock === undefined ? '--no-lockfile' : '--frozen-lockfile'}`;
  return {
    name: 'pnpm',
    install,
    exec: 'pnpm exec sh -c',
    setup: [obtain('pnpm', 'pnpm', pinned ?? PNPM_FOR_LOCK[format] ?? '10'), install],
  };
}

async function yarn(root: Folder, pinned?: string): Promise<PackageManager> {
  const lock = await root.read('yarn.lock');
  const isBerry = pinned ? !pinned.startsWith('1.') : root.has('.yarnrc.yml') || /^__metadata:/m.test(lock ?? '');
  if (!isBerry) {
    const install = `yarn install ${lock === undefined ? '--no-lockfile' : '--frozen-lockfile'}`;
    return {
      name: 'yarn',
      install,
      exec: NPM_EXEC,
      setup: [obtain('yarn', 'yarn', pinned ?? '1'), despiteScripts(install)],
    };
  }
  const version = pinned ?? (/^__metadata:\s+version: [1-6]\s/m.test(lock ?? '') ? '3' : '4');
  // Berry runs no script without a lock file, so where there is none it has to write one.
  const install = `yarn install ${lock === undefined ? '--no-immutable' : '--immutable'}`;
  const release = parseManifest('yaml', YarnRc, await root.read('.yarnrc.yml'))?.yarnPath;
  // Yarn 1 hands over to a checked-in release, which may be one that npm does not have.
  const program =
    release && root.has(posix.normalize(release)) ? intoHome('yarn@1') : obtain('yarn', '@yarnpkg/cli-dist', version);
  return { name: 'yarn', exec: 'yarn exec', setup: [program, install] };
}

const hasBunLock = (root: Folder): boolean => root.has('bun.lock') || root.has('bun.lockb');

/** From its makers' npm package, which has every release. conda-forge has few. */
function bun(root: Folder, pinned = '1'): PackageManager {
  const install = `bun install ${hasBunLock(root) ? '--frozen-lockfile' : '--no-save'}`;
  return { name: 'bun', install, exec: 'bun run sh -c', setup: [obtain('bun', 'bun', pinned), install] };
}

/** The manifest's `packageManager` wins over any lock file. */
export async function managerOf({ root }: Package): Promise<PackageManager> {
  const declared = (await manifestOf(root)).packageManager;
  const [, name, version] = declared.match(/^(npm|pnpm|yarn|bun)@(\d+(?:\.\d+){0,2}(?:-[\w.]+)?)/) ?? [];
  if (name === 'pnpm' || (!name && (root.has('pnpm-lock.yaml') || root.has('pnpm-workspace.yaml')))) {
    return pnpm(root, version);
  }
  // Bun can write a yarn.lock beside its own, but never npm's.
  if (name === 'bun' || (!name && hasBunLock(root) && !root.has('package-lock.json'))) return bun(root, version);
  if (name === 'yarn' || (!name && (root.has('yarn.lock') || root.has('.yarnrc.yml')))) return yarn(root, version);
  return { name: 'npm', install: NPM_INSTALL, exec: NPM_EXEC, setup: [despiteScripts(NPM_INSTALL)] };
}

export const PackageJson = z.object({
  name: z.string().catch(''),
  packageManager: z.string().catch(''),
  scripts: z.record(z.string(), z.string().catch('')).catch({}),
  workspaces: z.union([z.array(z.string()), z.object({ packages: Strings }).transform((w) => w.packages)]).catch([]),
  dependencies: Table,
  devDependencies: Table,
  optionalDependencies: Table,
  peerDependencies: Table,
});
export type PackageJson = z.infer<typeof PackageJson>;

export const parsedManifest = async (folder: Folder): Promise<PackageJson | undefined> =>
  parseManifest('json', PackageJson, await folder.read('package.json'));

export const manifestOf = async (folder: Folder): Promise<PackageJson> =>
  (await parsedManifest(folder)) ?? PackageJson.parse({});

export const declaredIn = (json: PackageJson): string[] =>
  Object.keys({
    ...json.dependencies,
    ...json.devDependencies,
    ...json.optionalDependencies,
    ...json.peerDependencies,
  });
