import { mkdtemp, readdir, readFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { basename, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { PREFIX } from '../../../src/adapters/redis/queues.ts';
import { RedisStore } from '../../../src/adapters/redis/redis-store.ts';
import type { Run } from '../../../src/engine/run.ts';
import { checkoutsIn, namesIn, removeFolder } from '../../../src/workspace/checkout/folders.ts';
import type { Issue } from '../github/issue.ts';
import { startGitHub } from '../github/server.ts';
import { startModel } from '../model/server.ts';
import { type Env, type Running, startProgram } from '../program.ts';
import { envFor } from '../stage.ts';
import { startRedis } from './redis.ts';
import { startTap } from './tap.ts';

export type Cluster = Awaited<ReturnType<typeof startCluster>>;
export type Worker = Running & { dataDir: string };

export interface WorkerOptions {
  env?: Env;
  /** By default a new one. */
  dataDir?: string;
  /** A command that runs the worker. */
  wrapper?: string[];
}

/** Looks until the answer is truthy. */
export async function until<Value>(look: () => Value, timeoutMs = 600_000): Promise<NonNullable<Awaited<Value>>> {
  for (const deadline = Date.now() + timeoutMs; Date.now() < deadline; await sleep(250)) {
    const value = await look();
    if (value) return value;
  }
  throw new Error(`Waited ${timeoutMs} ms for ${look}`);
}

/** The id of an issue's first run. */
export const runIdOf = (issue: Issue): string => `gh-${issue.repository.id}-${issue.number}-1`;

/** The stand-ins, a Redis and a process that takes webhooks. Workers share nothing but that Redis. */
export async function startCluster(overrides: Env = {}) {
  const dir = await mkdtemp(join(tmpdir(), 'cluster-'));
  const [github, model, redis] = await Promise.all([startGitHub(), startModel(), startRedis(join(dir, 'redis'))]);
  const store = new RedisStore(redis.client);
  const read = async (id: string) => (await store.read(`run/${id}`))?.value as Run | undefined;
  const tap = await startTap(join(dir, 'tap'), redis.address, read);
  const env = { ...envFor(github, model.url, dir), SPRINTWRIGHT_REDIS_URL: redis.address, ...overrides };
  const front = await startProgram(['serve', '--no-worker'], env, dir);
  github.deliverTo(front.url);
  const starting: Promise<Worker>[] = [];

  async function family(id: string): Promise<Run[]> {
    const run = await read(id);
    return run ? [run, ...(await Promise.all(run.children.map(family))).flat()] : [];
  }

  return {
    dir,
    github,
    model,
    redis,
    store,
    tap,
    front,
    family,

    /** The youngest run of an issue that is going, or else its Story's. */
    async runOf(issue: Issue): Promise<Run | undefined> {
      const runs = await family(runIdOf(issue));
      return runs.findLast(({ status }) => status !== 'ended') ?? runs[0];
    },

    startWorker({ dataDir = join(dir, `worker-${starting.length}`), ...options }: WorkerOptions = {}): Promise<Worker> {
      const own = { ...env, SPRINTWRIGHT_DATA_DIR: dataDir, ...options.env };
      const worker = startProgram(['worker'], own, dir, options.wrapper).then((running) => ({ ...running, dataDir }));
      starting.push(worker);
      return worker;
    },

    /** Jobs, but for the recurring upkeep, and what is kept about runs that are going. */
    async leftInRedis(): Promise<string[]> {
      const lasting = /^\w+:(document:|blobs:|upkeep:|\w+:(meta|id|events|marker|pc|stalled|stalled-check)$)/;
      return (await redis.client.keys(`${PREFIX}:*`)).filter((key) => !lasting.test(key));
    },

    checkoutsOf: ({ dataDir }: Worker): Promise<string[]> => namesIn(checkoutsIn(dataDir)),

    /** The commands of the processes that name a worker's data folder, as its git does, or mount it, as its sandboxes do. */
    async processesLeft(): Promise<string[]> {
      const commands: string[] = [];
      for (const id of (await readdir('/proc')).filter((name) => /^\d+$/.test(name))) {
        const [command = '', mounts = ''] = await Promise.all(
          ['cmdline', 'mountinfo'].map((file) => readFile(`/proc/${id}/${file}`, 'utf8').catch(() => '')),
        );
        if ((command + mounts).includes(`${basename(dir)}/worker-`)) commands.push(command.replaceAll('\0', ' '));
      }
      return commands;
    },

    async close(): Promise<void> {
      const workers = starting.map(async (worker) => (await worker).stop('SIGKILL'));
      await Promise.allSettled([...workers, front.stop('SIGKILL')]);
      tap.close();
      await Promise.all([github.close(), model.close(), redis.close()]);
      await removeFolder(dir);
    },
  };
}
