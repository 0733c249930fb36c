import { statfs } from 'node:fs/promises';
import { execa } from 'execa';
import type { Logger } from 'pino';
import { checkDurability, connect, FAIL_FAST, whyNoWrites } from '../../adapters/redis/connection.ts';
import { checkPrivateRedis } from '../../adapters/redis/private-redis.ts';
import { Problem } from '../../domain/problem.ts';
import { dataDirOf, type Environment, makeDataDir, sandboxOf } from '../../settings/settings.ts';
import {
  ALLOW_CONDA_FORGE,
  findMicromamba,
  INSTALL_MICROMAMBA,
  mayDownload,
} from '../../workspace/environment/toolchains/micromamba.ts';
import { describeMachine } from '../../workspace/sandbox/machine.ts';
import { checkSandbox } from '../../workspace/sandbox/probe.ts';
import { findProgram } from '../../workspace/sandbox/toolchains.ts';
import type { Check } from './finding.ts';
import { checkNetwork } from './network.ts';

/** The first with `merge-tree --write-tree`. */
const OLDEST_GIT = '2.38';
const ROOMY_GIB = 5;
const TOOLCHAINS = {
  Node: ['node', 'npm'],
  Python: ['python3'],
  Go: ['go'],
  Rust: ['cargo'],
  Java: ['javac'],
  Maven: ['mvn'],
  Dart: ['dart'],
  Swift: ['swift'],
};

export async function checkRedis(env: Environment, log: Logger): ReturnType<Check> {
  if (!env.SPRINTWRIGHT_REDIS_URL) return checkPrivateRedis(dataDirOf(env));
  const redis = await connect(env.SPRINTWRIGHT_REDIS_URL, log, FAIL_FAST);
  const [risks, refusal] = await Promise.all([checkDurability(redis), whyNoWrites(redis)]).finally(() =>
    redis.disconnect(),
  );
  if (refusal) throw new Problem(`${refusal}. Give the address of a primary that has room.`);
  return risks.length > 0 ? { warning: risks.join(' ') } : 'It answers, drops nothing and keeps an append-only file.';
}

async function checkDataFolder(env: Environment): ReturnType<Check> {
  const folder = await makeDataDir(env);
  const { bavail, bsize } = await statfs(folder);
  const gib = (bavail * bsize) / 2 ** 30;
  const line = `${folder} has ${gib.toFixed(1)} GiB free.`;
  return gib >= ROOMY_GIB ? line : { warning: `${line} Make room, or set SPRINTWRIGHT_DATA_DIR to a larger disk.` };
}

async function checkIsolation(env: Environment): ReturnType<Check> {
  await checkSandbox(sandboxOf(env));
  if (env.SPRINTWRIGHT_SANDBOX !== 'none') return 'Bubblewrap runs.';
  return { warning: 'There is none, so a model can do all that this user can. Unset SPRINTWRIGHT_SANDBOX.' };
}

async function checkGit(): ReturnType<Check> {
  const { stdout } = await execa('git', ['--version'], { reject: false });
  const version = /\d+\.\d+(\.\d+)?/.exec(stdout ?? '')?.[0];
  if (version && version.localeCompare(OLDEST_GIT, 'en', { numeric: true }) >= 0) return `Version ${version}.`;
  const cause = version ? `Git ${version} cannot merge without a checkout` : 'Git is not on PATH';
  throw new Problem(`${cause}. Install git ${OLDEST_GIT} or later.`);
}

/** As a sandbox finds it, which sees less than this process does. */
function programFinder(env: Environment): (program: string) => boolean {
  const folders = describeMachine(sandboxOf(env), []).env.PATH.split(':');
  return (program) => findProgram(program, folders) !== undefined;
}

async function checkToolchains(env: Environment): ReturnType<Check> {
  const has = programFinder(env);
  const those = (areThere: boolean): string =>
    Object.entries(TOOLCHAINS)
      .flatMap(([name, programs]) => (programs.every(has) === areThere ? name : []))
      .join(', ');
  const [found, absent] = [those(true), those(false)];
  const cure = absent && `Not found: ${absent}. Those on conda-forge are installed when a repository needs them.`;
  return found ? `${found}. ${cure}`.trim() : { warning: cure };
}

async function checkMicromamba(env: Environment): ReturnType<Check> {
  const settings = sandboxOf(env);
  const only = "so a repository can use only this machine's tools";
  if (!mayDownload(describeMachine(settings, []))) {
    return { warning: `conda-forge is not allowed, ${only}. ${ALLOW_CONDA_FORGE}.` };
  }
  const program = findMicromamba(settings.hostEnv);
  const options = { env: { PATH: '/usr/bin:/bin' }, extendEnv: false, reject: false };
  const help = program ? await execa(program, ['create', '--help'], options) : undefined;
  if (help?.stdout?.includes('--skip-run-link-scripts')) return `It installs tools in ${settings.toolchainsDir}.`;
  const cause = program ? `${program} is too old or does not run` : 'It is missing';
  return { warning: `${cause}, ${only}. ${INSTALL_MICROMAMBA}.` };
}

async function checkBrowser(env: Environment): ReturnType<Check> {
  if (['chromium', 'chromium-browser'].some(programFinder(env))) return 'Chromium is installed.';
  return { warning: 'No user interface can be tried in a browser. Install Chromium (apt-get install chromium).' };
}

export const machineChecks = (env: Environment): Record<string, Check> => ({
  'Data folder': () => checkDataFolder(env),
  Sandbox: () => checkIsolation(env),
  Git: checkGit,
  Network: checkNetwork,
  Toolchains: () => checkToolchains(env),
  micromamba: () => checkMicromamba(env),
  Browser: () => checkBrowser(env),
});
