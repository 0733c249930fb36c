import { NewerRun } from '../../../engine/migrate.ts';
import { Readings } from '../../../engine/readings.ts';
import { rootOf } from '../../../engine/run.ts';
import type { RunSource } from './source.ts';
import { Summary, summaryOf } from './summary.ts';

/** Open pages keep asking the process that takes webhooks, so a reading is reused for a multiple of what it took. */
const REST_FACTOR = 20;
const LONGEST_REST_MS = 20_000;

/**
 * A summary of every run. One that has ended never changes, so it is read whole only once: its summary is then kept
 * in the store, and in this process.
 */
export class Catalogue {
  readonly #source: RunSource;
  readonly #summaries = new Readings((id) => this.#read(id), hasEnded);
  #recent: Promise<Summary[]> | undefined;

  constructor(source: RunSource) {
    this.#source = source;
  }

  /** `list`, shared among those who ask at about the same time. */
  recent(): Promise<Summary[]> {
    const began = Date.now();
    const forget = (): void => {
      this.#recent = undefined;
    };
    this.#recent ??= this.list().finally(() => {
      setTimeout(forget, Math.min((Date.now() - began) * REST_FACTOR, LONGEST_REST_MS)).unref();
    });
    return this.#recent;
  }

  /** The last to move comes first. */
  async list(): Promise<Summary[]> {
    const roots = (await this.#source.engine.ids()).filter((id) => id === rootOf(id));
    const summaries = await this.#summaries.of(roots, (await this.#source.restingSince?.()) ?? new Map());
    return summaries.sort((a, b) => b.movedAt - a.movedAt);
  }

  async #read(id: string): Promise<Summary | undefined> {
    const { engine } = this.#source;
    const key = `summary/${id}`;
    const stored = await engine.store.read(key);
    const kept = stored && Summary.safeParse(stored.value).data;
    if (kept) return kept;
    const family = await engine.family(id).catch((error: unknown) => {
      if (error instanceof NewerRun) return [];
      throw error;
    });
    const summary = await summaryOf(this.#source, family);
    if (summary && hasEnded(summary)) await engine.store.write(key, stored?.revision ?? 0, summary);
    return summary;
  }
}

export const hasEnded = ({ status }: Summary): boolean => ['done', 'stopped', 'failed'].includes(status);
