import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { execa } from 'execa';
import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import type { Machine } from '../../sandbox/machine.ts';
import type { HostEnv } from '../../sandbox/settings.ts';
import { findProgram, pathEntries } from '../../sandbox/toolchains.ts';
import { asPem } from './trust.ts';

export const INSTALL_MICROMAMBA =
  'Put micromamba on the PATH of Sprintwright (https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html)';
export const CONDA_FORGE = { host: 'conda.anaconda.org', port: 443 };
export const CHECK_MACHINE = `Check that this machine reaches ${CONDA_FORGE.host} and has room on its disk`;
export const ALLOW_CONDA_FORGE = `Add ${CONDA_FORGE.host} to SPRINTWRIGHT_ALLOWED_HOSTS`;

const LINES_SHOWN = 12;
const CONDA_FORGE_ALONE = ['--no-rc', '--no-env', '--override-channels', '--channel', 'conda-forge'];
const OTHER_SYSTEM = process.platform === 'linux' ? /^__(win|osx)\b/ : /^__(win|linux)\b/;

const Found = z.object({
  result: z.object({ pkgs: z.array(z.object({ version: z.string(), depends: z.array(z.string()).default([]) })) }),
});

export const findMicromamba = (env: HostEnv): string | undefined => findProgram('micromamba', pathEntries(env));

/** A repository chooses what is downloaded, so an operator's own list holds for it, as it does for submodules. */
export const mayDownload = ({ settings, allowList }: Machine): boolean =>
  !settings.allowedHosts || allowList.names(CONDA_FORGE);

/** One install's calls. Downloads go to `scratch`, so no later install meets a broken one. */
export interface Install {
  machine: Machine;
  scratch: string;
  trusted: string[];
  signal: AbortSignal;
}

export async function versionsOf(install: Install, name: string): Promise<string[]> {
  const { pkgs } = Found.parse(JSON.parse(await call(install, ['search', '--json', name]))).result;
  const usable = pkgs.filter(({ depends }) => !depends.some((each) => OTHER_SYSTEM.test(each)));
  return [...new Set(usable.map(({ version }) => version))];
}

/** Writes to `prefix` what will work at `place`. Nothing of a package is run: compiling .pyc files would run its Python. */
export async function createPrefix(install: Install, prefix: string, place: string, specs: string[]): Promise<void> {
  const inert = ['--skip-run-link-scripts', '--no-pyc', '--no-allow-softlinks'];
  await call(install, [
    'create',
    '--yes',
    '--quiet',
    ...inert,
    '--prefix',
    prefix,
    '--relocate-prefix',
    place,
    ...specs,
  ]);
}

/** With `--json`, it gives its errors in its answer. */
const loggedIn = (answer: string): string =>
  [...answer.matchAll(/^\s*"message": (".*"),?$/gm)].map(([, text = '']) => String(JSON.parse(text))).join('\n');

async function call({ machine, scratch, trusted, signal }: Install, args: string[]): Promise<string> {
  const { settings } = machine;
  if (!mayDownload(machine)) {
    throw new Problem(
      `The operator does not allow conda-forge. ${ALLOW_CONDA_FORGE}, or put the tool on the PATH of Sprintwright.`,
    );
  }
  const program = findMicromamba(settings.hostEnv);
  if (!program) throw new Problem(`micromamba, which would install it, is missing. ${INSTALL_MICROMAMBA}.`);
  const bundle = join(scratch, 'trusted.pem');
  await writeFile(bundle, asPem(trusted));
  const proxies = Object.entries(settings.hostEnv).filter(([name]) => /^(https?|no)_proxy$/i.test(name));
  const places = ['--root-prefix', join(scratch, 'root'), '--ssl-verify', bundle];
  const result = await execa(program, [...args, ...CONDA_FORGE_ALONE, ...places], {
    cwd: scratch,
    env: { ...Object.fromEntries(proxies), HOME: scratch, PATH: '/usr/bin:/bin' },
    extendEnv: false,
    stdin: 'ignore',
    killSignal: 'SIGKILL',
    cancelSignal: signal,
    reject: false,
  });
  signal.throwIfAborted();
  if (!result.failed) return result.stdout;
  const said = (result.stderr || loggedIn(result.stdout ?? '') || result.shortMessage || '')
    .replaceAll(scratch, '')
    .replace(/\/\/[^/\s]*@/g, '//');
  const shown = said.trim().split('\n').slice(-LINES_SHOWN).join('\n');
  throw new Problem(
    `micromamba could not install it from conda-forge. ${CHECK_MACHINE}, or name another version under \`tools\` in the configuration.\n\n~~~~~~text\n${shown}\n~~~~~~`,
  );
}
