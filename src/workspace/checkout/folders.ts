import { createHash, randomBytes } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { mkdir, readdir, stat } from 'node:fs/promises';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { execa } from 'execa';

export const DAY_MS = 86_400_000;

export const digest = (value: unknown): string =>
  createHash('sha256').update(JSON.stringify(value)).digest('hex').slice(0, 32);

const HOST = digest(hostname()).slice(0, 8);

export const checkoutsIn = (dataDir: string): string => join(dataDir, 'checkouts');

export const namesIn = (dir: string): Promise<string[]> => (existsSync(dir) ? readdir(dir) : Promise.resolve([]));

/** Go's module cache and an overlay's work folder are read-only even to their owner. Neither tool follows links. */
export async function removeFolder(dir: string): Promise<void> {
  const script = 'rm -rf "$1" 2>/dev/null || { chmod -R u+rwx "$1"; rm -rf "$1"; }';
  const { failed, stderr, shortMessage } = await execa('sh', ['-c', script, 'sh', dir], { reject: false });
  if (failed) throw new Error(`Cannot remove ${dir}: ${stderr || shortMessage}`);
}

/** With its start time, since ids are used again, above all in a restarted container. Undefined when it is gone. */
function identityOf(pid: number): string | undefined {
  try {
    if (process.platform !== 'linux') return process.kill(pid, 0) && `${pid}`;
    const stat = readFileSync(`/proc/${pid}/stat`, 'latin1');
    const fields = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return fields[0] === 'Z' ? undefined : `${pid}.${fields[19]}`;
  } catch {
    return undefined;
  }
}

/** A new folder whose name says which process it belongs to. */
export async function makeOwnedFolder(dataDir: string): Promise<string> {
  await mkdir(checkoutsIn(dataDir), { recursive: true, mode: 0o700 });
  const dir = join(checkoutsIn(dataDir), `${HOST}-${identityOf(process.pid)}-${randomBytes(6).toString('hex')}`);
  await mkdir(dir);
  return dir;
}

/** Removes what dead processes left. Whether one on another machine lives is unknown, so its folders get a day. */
export async function sweepCheckouts(dataDir: string): Promise<void> {
  for (const name of await namesIn(checkoutsIn(dataDir))) {
    const dir = join(checkoutsIn(dataDir), name);
    const [host, owner = ''] = name.split('-');
    const age = Date.now() - ((await stat(dir).catch(() => undefined))?.mtimeMs ?? 0);
    const isAbandoned = host === HOST ? identityOf(Number.parseInt(owner, 10)) !== owner : age > DAY_MS;
    if (isAbandoned) await removeFolder(dir);
  }
}
