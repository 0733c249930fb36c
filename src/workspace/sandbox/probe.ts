import { existsSync, readFileSync } from 'node:fs';
import { mkdir, mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { messageOf, Problem } from '../../domain/problem.ts';
import { removeFolder } from '../checkout/folders.ts';
import { isRoot } from './host-view.ts';
import { describeMachine, type Machine } from './machine.ts';
import { Sandbox } from './sandbox.ts';
import type { SandboxSettings } from './settings.ts';

const APPARMOR_SWITCH = '/proc/sys/kernel/apparmor_restrict_unprivileged_userns';
const APPARMOR_PROFILE = fileURLToPath(new URL('../../../deploy/apparmor/sprintwright-bwrap', import.meta.url));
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
    throw new Problem([`Bubblewrap cannot run here. ${cause}`, cureFor(cause), OVERRIDE].filter(Boolean).join('\n'));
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

function cureFor(cause: string): string {
  if (cause.includes('is not on PATH')) return '';
  if (cause.includes('Unknown option')) return 'Install bubblewrap 0.8 or later.';
  if (isRoot() && /unshare:|mount:/.test(cause)) return 'Root may not mount here. Run as an ordinary user.';
  if (cause.includes('ip_unprivileged_port_start')) {
    return 'The sandbox sets that in a network of its own, so /proc/sys must not be read-only. Start a container with --security-opt systempaths=unconfined, and a systemd service without ProtectKernelTunables.';
  }
  if (existsSync('/.dockerenv') || existsSync('/run/.containerenv')) {
    return 'Start the container with --security-opt seccomp=unconfined --security-opt apparmor=unconfined --security-opt systempaths=unconfined.';
  }
  if (existsSync(APPARMOR_SWITCH) && readFileSync(APPARMOR_SWITCH, 'utf8').trim() === '1') {
    return `AppArmor restricts user namespaces. Allow them for bubblewrap: sudo cp ${APPARMOR_PROFILE} /etc/apparmor.d/ && sudo apparmor_parser -r /etc/apparmor.d/sprintwright-bwrap`;
  }
  return 'Allow user namespaces: sudo sysctl user.max_user_namespaces=15000 (on Debian also kernel.unprivileged_userns_clone=1).';
}
