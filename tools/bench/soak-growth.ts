import { lstat, readdir } from 'node:fs/promises';
import { join } from 'node:path';
import { NO_QUEUE } from '../../src/adapters/local/loop.ts';
import { PREFIX } from '../../src/adapters/redis/queues.ts';
import { dropOldRuns } from '../../src/engine/retention.ts';
import { SPENT } from '../../src/server/queue-handlers.ts';
import { createEngine } from '../../src/workflows/all.ts';
import type { Cluster, Worker } from '../../test/support/cluster/cluster.ts';
import type { Repository } from '../../test/support/github/repository.ts';

/** By kind of key, or by folder. */
type Sizes = Record<string, { count: number; bytes: number }>;

export interface Sample {
  runs: number;
  redis: Sizes;
  /** The longest of BullMQ's streams of events. */
  longestStream: number;
  /** Of all workers together. */
  dataFolder: Sizes;
  /** The repositories on GitHub, of which each worker has a mirror. */
  repositoryBytes: number;
}

const DAY_MS = 86_400_000;
const RETENTION_DAYS = 90;
/** What stays so that no id is given twice, and no old webhook or tick counts again. */
const LASTING = ['dropped', 'issue', 'heard', 'ticks', 'edits'];
const LASTING_BYTES_A_RUN = 1024;
/** A fixed number of keys for each repository, or for the App. */
const FIXED = ['ids', 'spend', 'pulls', 'turn', 'environment', 'live-edits', 'deliveries', 'retention', 'queues'];
const FIXED_KEYS = 40;
/** BullMQ trims a stream to about 10,000. */
const LONGEST_STREAM = 10_500;
/** These follow the repositories' own size. A mirror also has trees that were never pushed. */
const COPIES = ['mirrors', 'histories'];
const MIRROR_TIMES = 3;
const SLACK_BYTES = 256 * 1024;

function add(sizes: Sizes, kind: string, bytes: number): void {
  const { count = 0, bytes: before = 0 } = sizes[kind] ?? {};
  sizes[kind] = { count: count + 1, bytes: before + bytes };
}

async function addFiles(sizes: Sizes, folder: string): Promise<Sizes> {
  for (const path of await readdir(folder, { recursive: true })) {
    const found = await lstat(join(folder, path));
    if (!found.isDirectory()) add(sizes, path.replace(/\/.*/, ''), found.size);
  }
  return sizes;
}

const bytesOf = (sizes: Sizes, isCounted = (_kind: string): boolean => true): number =>
  Object.entries(sizes).reduce((sum, [kind, { bytes }]) => sum + (isCounted(kind) ? bytes : 0), 0);

/** Runs the App's own daily pass as if the retention period had gone by `times` over. Gives the runs that it dropped. */
export async function passTime({ store, redis: { client } }: Cluster, times: number): Promise<string[]> {
  const onError = (error: unknown): never => {
    throw error;
  };
  const now = Date.now() + times * (RETENTION_DAYS + 1) * DAY_MS;
  // Redis's own clock cannot be moved, so the blobs that it would expire are removed.
  for (const key of await client.keys(`${PREFIX}:blobs:*`)) if ((await client.ttl(key)) > 0) await client.del(key);
  return dropOldRuns(createEngine(store, NO_QUEUE), store, { days: RETENTION_DAYS, spent: SPENT, onError }, now);
}

export async function sample(
  cluster: Cluster,
  workers: Worker[],
  repositories: Repository[],
  runs: number,
): Promise<Sample> {
  const { client } = cluster.redis;
  const taken: Sample = { runs, redis: {}, longestStream: 0, dataFolder: {}, repositoryBytes: 0 };
  for (const key of await client.keys('*')) {
    const kind = new RegExp(`^${PREFIX}:(?:document:([\\w-]+)|(blobs):)`).exec(key);
    add(taken.redis, kind?.[1] ?? kind?.[2] ?? 'queues', (await client.memory('USAGE', key, 'SAMPLES', 0)) ?? 0);
    if ((await client.type(key)) === 'stream')
      taken.longestStream = Math.max(taken.longestStream, await client.xlen(key));
  }
  for (const { dataDir } of workers) await addFiles(taken.dataFolder, dataDir);
  for (const { gitDir } of repositories) taken.repositoryBytes += bytesOf(await addFiles({}, gitDir));
  return taken;
}

/** What has grown, or could go on growing, beyond the bounds above. */
export function growthFaults(first: Sample, last: Sample, workers: number): string[] {
  const lasting = bytesOf(last.redis, (kind) => LASTING.includes(kind));
  const [before = 0, after = 0] = [first, last].map(({ dataFolder }) =>
    bytesOf(dataFolder, (kind) => !COPIES.includes(kind)),
  );
  const mirrors = Math.max(...COPIES.map((kind) => last.dataFolder[kind]?.bytes ?? 0));
  return [
    ...Object.entries(last.redis).map(
      ([kind, { count }]) =>
        !LASTING.includes(kind) &&
        count > (FIXED.includes(kind) ? FIXED_KEYS : 0) &&
        `Redis keeps ${count} keys of ${kind}`,
    ),
    lasting > last.runs * LASTING_BYTES_A_RUN && `Redis keeps ${lasting} bytes for ${last.runs} dropped runs`,
    last.longestStream > LONGEST_STREAM && `A stream has ${last.longestStream} entries`,
    after > before + SLACK_BYTES &&
      `The data folders grew from ${before} to ${after} bytes, mirrors and histories aside`,
    mirrors > last.repositoryBytes * workers * MIRROR_TIMES &&
      `The mirrors or histories take ${mirrors} bytes, for repositories of ${last.repositoryBytes}`,
  ].filter((fault) => fault !== false);
}
