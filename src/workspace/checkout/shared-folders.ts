import { existsSync } from 'node:fs';
import { mkdir, rename, stat, utimes, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { withLock } from '../lock.ts';
import { checkoutsIn, DAY_MS, makeOwnedFolder, namesIn, removeFolder } from './folders.ts';

export interface Retention {
  kept: number;
  maxIdleMs: number;
  /** Covers the moment between a checkout's claim and an eviction that had already looked for claims. */
  minIdleMs: number;
}

const RETENTION: Retention = { kept: 12, maxIdleMs: 7 * DAY_MS, minIdleMs: 60_000 };

export interface Claim {
  key: string;
  /** The folder of the checkout that uses it. It is not evicted while that exists. */
  user: string;
  signal?: AbortSignal;
}

/** Folders that are built once, by whichever process asks first, and never change afterwards. */
export class SharedFolders {
  private readonly dataDir: string;
  private readonly dir: string;
  private readonly retention: Retention;

  constructor(dataDir: string, kind: string, retention = RETENTION) {
    this.retention = retention;
    this.dataDir = dataDir;
    this.dir = join(dataDir, kind);
  }

  /** Whether it is there. Asking counts as a use. */
  find(key: string): Promise<boolean> {
    return touch(join(this.dir, key));
  }

  async obtain({ key, user, signal }: Claim, build: (draft: string) => Promise<void>): Promise<string> {
    const path = join(this.dir, key);
    await writeFile(join(user, `uses-${key}`), '');
    if (await touch(path)) return path;
    await mkdir(this.dir, { recursive: true, mode: 0o700 });
    const buildOnce = async (): Promise<void> => {
      if (existsSync(path)) return;
      const draft = await makeOwnedFolder(this.dataDir);
      try {
        await build(draft);
        await rename(draft, path);
      } catch (error) {
        await removeFolder(draft);
        if (!existsSync(path)) throw error;
      }
    };
    await withLock(path, buildOnce, signal);
    await this.evict();
    return path;
  }

  private async evict(): Promise<void> {
    const { kept, maxIdleMs, minIdleMs } = this.retention;
    const keys = (await namesIn(this.dir)).filter((name) => !name.endsWith('.lock'));
    const entries = await Promise.all(keys.map(async (key) => ({ key, idle: await idleMs(join(this.dir, key)) })));
    const old = entries.sort((a, b) => a.idle - b.idle).filter(({ idle }, rank) => rank >= kept || idle > maxIdleMs);
    for (const { key } of old) {
      const checkouts = checkoutsIn(this.dataDir);
      const isUsed = (await namesIn(checkouts)).some((name) => existsSync(join(checkouts, name, `uses-${key}`)));
      if (isUsed) continue;
      // Moved away first, so that nobody finds half of it.
      const bin = await makeOwnedFolder(this.dataDir);
      const path = join(this.dir, key);
      if ((await idleMs(path)) > minIdleMs) await rename(path, join(bin, key)).catch(() => {});
      await removeFolder(bin);
    }
  }
}

const touch = (path: string): Promise<boolean> =>
  utimes(path, new Date(), new Date()).then(
    () => true,
    () => false,
  );

const idleMs = (path: string): Promise<number> =>
  stat(path).then(
    ({ mtimeMs }) => Date.now() - mtimeMs,
    () => 0,
  );
