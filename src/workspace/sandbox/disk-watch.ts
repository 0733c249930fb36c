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

/** Counts what a sandbox writes to disk. Its folders are walked only once the file system has grown by what they have left. */
export class DiskWatch {
  private readonly dir: string;
  private readonly limit: DiskUse;
  private readonly copied: DiskUse;
  private readonly onExcess: (excess: Excess) => Promise<void>;
  private readonly timer = setInterval(() => void this.look(), LOOK_MS).unref();
  private measured: DiskUse = { bytes: 0, files: 0 };
  private measuredAt = Date.now();
  private growth: DiskUse = { bytes: 0, files: 0 };
  private fileSystem: DiskUse;
  private looking: Promise<void> | undefined;

  constructor(
    dir: string,
    limits: SandboxLimits,
    copied: DiskUse | undefined,
    onExcess: (excess: Excess) => Promise<void>,
  ) {
    this.dir = dir;
    this.limit = { bytes: limits.diskBytes, files: limits.diskFiles };
    this.copied = copied ?? { bytes: 0, files: 0 };
    this.onExcess = onExcess;
    this.fileSystem = useOfFileSystem(dir);
  }

  get isOver(): boolean {
    return KINDS.some((kind) => this.measured[kind] > this.limit[kind]);
  }

  /** Returns when all that has been written so far is accounted for. */
  async settle(): Promise<void> {
    await this.looking;
    await this.look();
  }

  stop(): void {
    clearInterval(this.timer);
  }

  private look(): Promise<void> {
    // The folder is removed when its sandbox stops, perhaps in the middle of a look.
    this.looking ??= this.check()
      .catch(() => {})
      .finally(() => {
        this.looking = undefined;
      });
    return this.looking;
  }

  private async check(): Promise<void> {
    const { limit, measured: before, growth } = this;
    const now = useOfFileSystem(this.dir);
    for (const kind of KINDS) growth[kind] += Math.max(0, now[kind] - this.fileSystem[kind]);
    this.fileSystem = now;
    const mayBeOver = KINDS.some((kind) => before[kind] + growth[kind] > limit[kind]);
    if (!mayBeOver && Date.now() - this.measuredAt < MEASURE_MS) return;

    const use = await diskUseOf(this.dir);
    for (const kind of KINDS) use[kind] -= this.copied[kind];
    [this.measured, this.measuredAt, this.growth] = [use, Date.now(), { bytes: 0, files: 0 }];
    // A command that removes files must be able to run.
    const kind = KINDS.find((each) => use[each] > Math.max(limit[each], before[each]));
    if (!kind) return;
    const amount = (of: DiskUse): string => (kind === 'bytes' ? mebibytes(of.bytes) : `${of.files} files`);
    await this.onExcess({
      message: `/workspace and the home folder hold ${amount(use)}, over the sandbox's limit of ${amount(limit)}`,
      variable: VARIABLES[kind],
      isFinal: before[kind] > limit[kind] && use[kind] > 2 * limit[kind],
    });
  }
}
