import { statfsSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { mebibytes, type SandboxLimits } from './settings.ts';

const LOOK_MS = 500;
/** For a file system that does not tell how full it is, or on which others free as much as a sandbox writes. */
const MEASURE_MS = 60_000;
const KINDS = ['bytes', 'files'] as const;
const VARIABLES = { bytes: 'SPRINTWRIGHT_MAX_DISK_GIB', files: 'SPRINTWRIGHT_MAX_DISK_FILES' };

export type DiskUse = Record<(typeof KINDS)[number], number>;

export interface Excess {
  message: string;
  /** The one that raises the limit. */
  variable: string;
  /** It has gone on to twice the limit. */
  isFinal: boolean;
}

function useOfFileSystem(dir: string): DiskUse {
  const { blocks, bfree, bsize, files, ffree } = statfsSync(dir);
  return { bytes: (blocks - bfree) * bsize, files: files - ffree };
}

/** A file that goes meanwhile makes `du` fail, and its total still stands. */
export async function diskUseOf(dir: string): Promise<DiskUse> {
  const folders = ['work', 'home'].map((name) => join(dir, name));
  const total = async (unit: string): Promise<number> => {
    const { stdout } = await execa('du', ['-scx', unit, ...folders], { env: { LC_ALL: 'C' }, reject: false });
    return Number(/^(\d+)\ttotal$/m.exec(stdout)?.[1] ?? 0);
  };
  return { bytes: await total('--block-size=1'), files: await total('--inodes') };
}

export interface DiskWatch {
  isOver(): boolean;
  /** Returns when all that has been written so far is accounted for. */
  settle(): Promise<void>;
  stop(): void;
}

/** Counts what a sandbox writes to disk. Its folders are walked only once the file system has grown by what they have left. */
export function watchDisk(
  { dir, copied }: { dir: string; copied?: DiskUse },
  limits: SandboxLimits,
  onExcess: (excess: Excess) => Promise<void>,
): DiskWatch {
  const limit = { bytes: limits.diskBytes, files: limits.diskFiles };
  let [measured, measuredAt, growth] = [{ bytes: 0, files: 0 }, Date.now(), { bytes: 0, files: 0 }];
  let fileSystem = useOfFileSystem(dir);
  let looking: Promise<void> | undefined;

  async function check(): Promise<void> {
    const [before, now] = [measured, useOfFileSystem(dir)];
    for (const kind of KINDS) growth[kind] += Math.max(0, now[kind] - fileSystem[kind]);
    fileSystem = now;
    const mayBeOver = KINDS.some((kind) => before[kind] + growth[kind] > limit[kind]);
    if (!mayBeOver && Date.now() - measuredAt < MEASURE_MS) return;
    const use = await diskUseOf(dir);
    for (const kind of KINDS) use[kind] -= copied?.[kind] ?? 0;
    [measured, measuredAt, growth] = [use, Date.now(), { bytes: 0, files: 0 }];
    // A command that removes files must be able to run.
    const kind = KINDS.find((each) => use[each] > Math.max(limit[each], before[each]));
    if (!kind) return;
    const amount = (of: DiskUse): string => (kind === 'bytes' ? mebibytes(of.bytes) : `${of.files} files`);
    await onExcess({
      message: `/workspace and the home folder hold ${amount(use)}, over the sandbox's limit of ${amount(limit)}`,
      variable: VARIABLES[kind],
      isFinal: before[kind] > limit[kind] && use[kind] > 2 * limit[kind],
    });
  }

  function look(): Promise<void> {
    // The folder is removed when its sandbox stops, perhaps in the middle of a look.
    looking ??= check()
      .catch(() => {})
      .finally(() => {
        looking = undefined;
      });
    return looking;
  }

  const timer = setInterval(look, LOOK_MS).unref();
  return {
    isOver: () => KINDS.some((kind) => measured[kind] > limit[kind]),
    settle: () => Promise.resolve(looking).then(look),
    stop: () => clearInterval(timer),
  };
}
