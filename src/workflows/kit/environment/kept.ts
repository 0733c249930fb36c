import { z } from 'zod';
import { Recipe } from '../../../domain/config/recipe.ts';
import type { Store } from '../../../engine/ports.ts';
import { update } from '../../../engine/update.ts';

/** Enough for the branches that a repository works on at one time. */
const MOST_KEPT = 5;

/** A suite may have been slow only on a busy machine, so it is tried whole again after this. */
const SLOW_FOR_MS = 7 * 86_400_000;

const Kept = z.object({
  inputs: z.string(),
  recipe: Recipe,
  /** Commands that did not end in time, which need not be waited for again. */
  slow: z.array(z.string()),
  /** Its suite takes long enough to be worth measuring while the planner works. */
  isLong: z.boolean().optional(),
});
export type Kept = z.infer<typeof Kept>;
export const AllKept = z.array(Kept.extend({ keptAt: z.number() })).default([]);

/** One repository's proved environments. */
export interface KeptEnvironments {
  find(inputs: string): Promise<Kept | undefined>;
  keep(kept: Kept): Promise<void>;
}

export function keptIn(store: Store, group: string): KeptEnvironments {
  const key = `environment/${group}`;
  return {
    async find(inputs) {
      const kept = AllKept.parse((await store.read(key))?.value).find((one) => one.inputs === inputs);
      return kept && { ...kept, slow: Date.now() - kept.keptAt < SLOW_FOR_MS ? kept.slow : [] };
    },
    async keep(kept) {
      await update(store, key, AllKept, (all) =>
        [{ ...kept, keptAt: Date.now() }, ...all.filter(({ inputs }) => inputs !== kept.inputs)].slice(0, MOST_KEPT),
      );
    },
  };
}
