import { join } from 'node:path';
import { check } from 'proper-lockfile';
import { withLock } from '../../workspace/lock.ts';

/** One process at a time drives a run. The lock of one that was killed lapses after ten seconds. */
export class RunLock {
  readonly #path: string;

  constructor(storeFolder: string, runId: string) {
    this.#path = join(storeFolder, runId);
  }

  isHeld(): Promise<boolean> {
    return check(this.#path, { realpath: false });
  }

  /** Does nothing when `shutdown` comes before the lock does. */
  async hold(work: () => Promise<void>, shutdown: AbortSignal): Promise<void> {
    await withLock(this.#path, work, shutdown).catch((error: unknown) => {
      if (error !== shutdown.reason) throw error;
    });
  }
}
