import { z } from 'zod';
import { Recipe } from '../../domain/recipe.ts';
import type { Store } from '../../engine/ports.ts';
import { update } from '../../engine/update.ts';

/** Enough for the branches that a repository works on at one time. */
const MOST_KEPT = 5;

const Kept = z.object({
  inputs: z.string(),
  recipe: Recipe,
  /** Commands that did not end in time, which need not be waited for again. */
  slow: z.array(z.string()),
});
export type Kept = z.infer<typeof Kept>;
const AllKept = z.array(Kept).default([]);

/** One repository's proved environments. */
export interface KeptEnvironments {
  find(inputs: string): Promise<Kept | undefined>;
  keep(kept: Kept): Promise<void>;
}

export function keptIn(store: Store, group: string): KeptEnvironments {
  const key = `environment/${group}`;
  return {
    find: async (inputs) => AllKept.parse((await store.read(key))?.value).find((kept) => kept.inputs === inputs),
    async keep(kept) {
      const others = (all: Kept[]): Kept[] => all.filter(({ inputs }) => inputs !== kept.inputs);
      await update(store, key, AllKept, (all) => [kept, ...others(all)].slice(0, MOST_KEPT));
    },
  };
}
