import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { attempt, config } from './config.ts';

/** The variable that every process of a command inherits. */
export const MARK = 'SPRINTWRIGHT_COMMAND';

interface Memory {
  pid: number;
  own: number;
  mapped: number;
  files: [inode: number, bytes: number][];
}

const procText = (name: string): string => attempt(() => fs.readFileSync(`/proc/${name}`, 'latin1')) ?? '';
const sumOf = (amounts: number[]): number => amounts.reduce((sum, amount) => sum + amount, 0);

function processes(): { pid: number; parent: number; session: number }[] {
  const pids = (attempt(() => fs.readdirSync('/proc')) ?? []).filter((pid) => /^\d+$/.test(pid));
  return pids.flatMap((pid) => {
    const stat = procText(`${pid}/stat`);
    if (!stat) return [];
    const [state, parent, , session] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
    return state === 'Z' ? [] : [{ pid: Number(pid), parent: Number(parent), session: Number(session) }];
  });
}

/** A process that left the session is still known by its parent, or by the mark in its environment. */
export function endProcesses(mark: string, leader?: number): void {
  const doomed = new Set<number>();
  const isMarked = (pid: number): boolean => procText(`${pid}/environ`).includes(`${MARK}=${mark}`);
  for (let round = 0, known = -1; known < doomed.size && round < 50; round++) {
    known = doomed.size;
    for (const { pid, parent, session } of processes()) {
      if (doomed.has(pid) || !(session === leader || doomed.has(parent) || isMarked(pid))) continue;
      doomed.add(pid);
      attempt(() => process.kill(pid, 'SIGSTOP'));
    }
  }
  for (const pid of leader ? [-leader, ...doomed] : doomed) attempt(() => process.kill(pid, 'SIGKILL'));
}

/** Memory that several processes map is divided among them, where the kernel tells us how. */
function memoryOf(pid: number): Memory {
  const bytesIn = (text: string, field: string): number =>
    1024 * Number(new RegExp(`${field}:\\s*(\\d+)`).exec(text)?.[1]);
  const status = procText(`${pid}/status`);
  const mapped = bytesIn(status, 'RssShmem') || 0;
  const share = mapped && bytesIn(procText(`${pid}/smaps_rollup`), 'Pss_Shmem');
  const files = (attempt(() => fs.readdirSync(`/proc/${pid}/fd`)) ?? [])
    .map((fd) => `/proc/${pid}/fd/${fd}`)
    .flatMap((fd) => attempt(() => fs.readlinkSync(fd).startsWith('/memfd:') && fs.statSync(fd)) || [])
    .map(({ ino, blocks }): [number, number] => [ino, blocks * 512]);
  return { pid, own: bytesIn(status, 'RssAnon') || 0, mapped: Number.isNaN(share) ? mapped : share, files };
}

const sizeOf = ({ own, mapped, files }: Memory): number =>
  own + Math.max(mapped, sumOf(files.map(([, bytes]) => bytes)));

/** The kernel's limit is for each process's own memory; this one is for their sum, and for what they share. */
export function watchMemory(onKill: () => void): void {
  setInterval(() => {
    const users = processes().flatMap(({ pid }) => (pid === 1 || pid === process.pid ? [] : memoryOf(pid)));
    // A memory file or a System V segment takes room although nobody maps it. One that is mapped must not count twice.
    const rows = procText('sysvipc/shm').trim().split('\n').slice(1);
    const segments = sumOf(rows.map((row) => Number(row.trim().split(/\s+/)[14])));
    const held = segments + sumOf([...new Map(users.flatMap(({ files }) => files)).values()]);
    const shared = Math.max(held, sumOf(users.map(({ mapped }) => mapped)));
    if (shared + sumOf(users.map(({ own }) => own)) <= config.memoryBytes) return;
    const [largest] = users.sort((a, b) => sizeOf(b) - sizeOf(a));
    if (largest) attempt(() => process.kill(largest.pid, 'SIGKILL'));
    if (segments > 0) attempt(() => execFileSync('ipcrm', ['--all=shm'], { cwd: '/', env: { PATH: config.path } }));
    onKill();
  }, 500);
}
