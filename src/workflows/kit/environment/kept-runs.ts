import { z } from 'zod';
import type { Store } from '../../../engine/ports.ts';
import { update } from '../../../engine/update.ts';
import { KeptRun, type KeptRuns } from '../../../gates/runtime/kept-run.ts';

const MOST_KEPT = 20;
const MOST_BYTES = 2 * 1024 * 1024;
/** Dependencies that no lock file pins, and the date itself, change what a test does. */
const KEPT_FOR_MS = 3 * 86_400_000;

export const AllKeptRuns = z.array(KeptRun.extend({ keptAt: z.number() })).default([]);
type All = z.infer<typeof AllKeptRuns>;

/** The newest come first, and stay. */
function withinLimits(all: All): All {
  let bytes = 0;
  const fits = (run: All[number]): boolean => {
    const size = JSON.stringify(run).length;
    if (bytes + size > MOST_BYTES) return false;
    bytes += size;
    return true;
  };
  return all
    .filter(({ keptAt }) => Date.now() - keptAt < KEPT_FOR_MS)
    .filter(fits)
    .slice(0, MOST_KEPT);
}

export const keepsNoRun = (stored: unknown): boolean => withinLimits(AllKeptRuns.parse(stored)).length === 0;

export function keptRunsIn(store: Store, group: string): KeptRuns {
  const key = `suite/${group}`;
  return {
    all: async () => withinLimits(AllKeptRuns.parse((await store.read(key))?.value)),
    async keep(run) {
      await update(store, key, AllKeptRuns, (all) => withinLimits([{ ...run, keptAt: Date.now() }, ...all]));
    },
  };
}
