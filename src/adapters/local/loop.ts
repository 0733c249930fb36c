import { join } from 'node:path';
import { check } from 'proper-lockfile';
import { type Performer, perform } from '../../engine/perform.ts';
import type { Jobs } from '../../engine/ports.ts';
import type { Run } from '../../engine/run.ts';
import { withLock } from '../../workspace/lock.ts';

/** One process at a time drives a run. The lock of one that was killed lapses after ten seconds. */
export const isDriven = (storeFolder: string, runId: string): Promise<boolean> =>
  check(join(storeFolder, runId), { realpath: false });

/** Does nothing when `shutdown` comes before the lock does. */
export const withRunLock = (folder: string, runId: string, shutdown: AbortSignal, work: () => Promise<void>) =>
  withLock(join(folder, runId), work, shutdown).catch((error: unknown) => {
    if (error !== shutdown.reason) throw error;
  });

/** The loop finds its work in the stored runs, so nothing needs queueing. */
export const NO_QUEUE: Jobs = { work: async () => {}, publish: async () => {} };

/** Works until the run and its children have ended, wait for a person, or are interrupted. */
export async function drive<PhaseContext>(
  performer: Performer<PhaseContext>,
  rootId: string,
  onPhase: (run: Run) => void,
): Promise<void> {
  const { engine, shutdown } = performer;
  const going = new Map<string, Promise<string>>();
  try {
    while (!shutdown.aborted) {
      if (going.size === 0) await engine.catchUp(rootId);
      for (const run of await engine.due(rootId)) {
        if (going.has(run.id)) continue;
        onPhase(run);
        const job = perform(performer, run.id, run.visit).then(() => run.id);
        // A failure is thrown by the race, which may begin only after it.
        job.catch(() => {});
        going.set(run.id, job);
      }
      if (going.size === 0) return;
      going.delete(await Promise.race(going.values()));
    }
  } finally {
    await Promise.allSettled(going.values());
  }
}
