import { setTimeout as sleep } from 'node:timers/promises';
import type { App } from '../../../adapters/github/api/app.ts';
import type { Client } from '../../../adapters/github/api/client.ts';
import { latestRun } from '../../../adapters/github/registry.ts';
import type { Queues } from '../../../adapters/redis/queues.ts';
import type { RedisStore } from '../../../adapters/redis/redis-store.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Run } from '../../../engine/run.ts';
import { Sprint } from '../../../workflows/sprint/state.ts';

/** The App under test, the repository, and the issue that was opened there. */
export interface Subject {
  app: App;
  client: Client;
  store: RedisStore;
  queues: Queues;
  engine: Pick<Engine, 'family' | 'deliver'>;
  /** Of the commits that the operator's own key signs. */
  signerEmail: string | undefined;
  issue: number;
}

export interface Progress {
  family: Run[];
  sprint: Sprint | undefined;
}

const POLL_MS = 1000;

export async function progressOf({ engine, store, client, issue }: Subject): Promise<Progress> {
  const id = await latestRun(store, { place: client.place, issue });
  const family = id ? await engine.family(id) : [];
  return { family, sprint: family[1] && Sprint.parse(family[1].state) };
}

/** The first truthy answer, or none once `signal` is aborted. A look that hangs, as when Redis is away, is left behind. */
export async function poll<Value>(look: () => Promise<Value>, signal: AbortSignal): Promise<Value | undefined> {
  const aborted = new Promise<undefined>((resolve) => signal.addEventListener('abort', () => resolve(undefined)));
  while (!signal.aborted) {
    const value = await Promise.race([look(), aborted]);
    if (value) return value;
    await Promise.race([sleep(POLL_MS), aborted]);
  }
  return undefined;
}
