import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { messageOf, Problem } from '../../domain/problem.ts';
import { removeFolder } from '../checkout/folders.ts';
import { describeMachine, type Machine } from './machine.ts';
import { obstaclesTo, readConfinement } from './obstacles.ts';
import { Sandbox } from './sandbox.ts';
import type { SandboxSettings } from './settings.ts';

const OVERRIDE = 'SPRINTWRIGHT_SANDBOX=none runs without one, which lets a model do all that this user can.';

/** Starts a real sandbox and runs git in it. Throws a `Problem` with the cure where that fails. */
export async function checkSandbox(settings: SandboxSettings): Promise<void> {
  const machine = describeMachine(settings, []);
  if (settings.mode === 'none') return;
  if (process.platform !== 'linux') throw new Problem(`The sandbox needs Linux: use the Docker image. ${OVERRIDE}`);
  const parent = await mkdtemp(join(tmpdir(), 'sprintwright-probe-'));
  try {
    await tryOut(machine, join(parent, 'sandbox'));
  } catch (error) {
    const cause = messageOf(error);
    const obstacles = obstaclesTo(cause, readConfinement(settings.hostEnv));
    throw new Problem([`Bubblewrap cannot run here. ${cause}`, ...obstacles, OVERRIDE].join('\n'));
  } finally {
    await removeFolder(parent);
  }
}

async function tryOut(machine: Machine, dir: string): Promise<void> {
  await mkdir(dir);
  const sandbox = await Sandbox.start(machine, { dir });
  const result = await sandbox.run('git --version').finally(() => sandbox.stop());
  if (result.exitCode !== 0) throw new Error(result.stderr);
}
