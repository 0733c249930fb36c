import { z } from 'zod';
import { type Engine, lineKey } from './engine.ts';
import type { Store } from './ports.ts';
import { rootOf, runKey } from './run.ts';

/** A store that can also let go. Removing what is not there does nothing. */
export interface Eraser {
  remove(key: string): Promise<void>;
  removeBlobs(runId: string): Promise<void>;
}

export interface Retention {
  /** 0 keeps every run. */
  days: number;
  /** Runs to keep whatever their age. */
  spared?: readonly string[];
  /** By the prefix of their keys: whether a document that belongs to no run is of no more use. */
  spent?: Record<string, (value: unknown, now: number) => boolean>;
  onError(error: unknown, id: string): void;
}

const DAY_MS = 86_400_000;
const LAST_LOOK = 'retention';
/** The documents that adapters keep beside a root run. */
const COMPANIONS = ['published', 'summary'];
const droppedKey = (id: string): string => `dropped/${id}`;

/** Tells a run that is gone from one that is not stored yet, so that its id is never given again. */
export const wasDropped = async (store: Store, id: string): Promise<boolean> =>
  (await store.read(droppedKey(id))) !== undefined;

/** Looking reads every run, so one process does it once a day. */
async function takeTurn(store: Store, now: number): Promise<boolean> {
  const last = await store.read(LAST_LOOK);
  const isDue = now - z.number().default(0).parse(last?.value) >= DAY_MS;
  return isDue && store.write(LAST_LOOK, last?.revision ?? 0, now);
}

/** Drops each family of runs whose last member ended over `days` ago, and returns their roots' ids. */
export async function dropOldRuns(
  engine: Pick<Engine, 'ids' | 'family'>,
  store: Store & Eraser,
  { days, spared = [], spent = {}, onError }: Retention,
  now = Date.now(),
): Promise<string[]> {
  if (days === 0 || !(await takeTurn(store, now))) return [];
  const dropped: string[] = [];
  const dropIfOld = async (root: string): Promise<void> => {
    const family = await engine.family(root);
    const isOld = family.every(({ status, enteredAt }) => status === 'ended' && now - enteredAt > days * DAY_MS);
    if (!isOld || family.length === 0) return;
    await store.write(droppedKey(root), 0, now);
    for (const kind of COMPANIONS) await store.remove(`${kind}/${root}`);
    await store.remove(lineKey(root));
    // Parents go last, so that what a crash leaves is found again.
    for (const { id } of family.toReversed()) {
      await store.removeBlobs(id);
      await store.remove(runKey(id));
    }
    dropped.push(root);
  };
  const kept = new Set(spared);
  for (const root of new Set((await engine.ids()).map(rootOf))) {
    if (!kept.has(root)) await dropIfOld(root).catch((error: unknown) => onError(error, root));
  }
  for (const [prefix, isSpent] of Object.entries(spent)) {
    for (const key of await store.keys(prefix)) {
      if (isSpent((await store.read(key))?.value, now)) await store.remove(key);
    }
  }
  return dropped;
}
