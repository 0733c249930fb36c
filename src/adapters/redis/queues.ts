import { Queue } from 'bullmq';
import type { Redis } from 'ioredis';
import { z } from 'zod';
import type { Jobs } from '../../engine/ports.ts';
import type { RestingSince } from '../../engine/readings.ts';
import type { Run } from '../../engine/run.ts';

export const PREFIX = 'sprintwright';
export const QUEUES = ['events', 'work', 'brief', 'publish', 'upkeep'] as const;
export type QueueName = (typeof QUEUES)[number];

export const WorkJob = z.object({ id: z.string(), visit: z.int() });
export const PublishJob = z.object({ id: z.string(), failures: z.int().default(0) });

/** The wait before a failed job is tried again. */
export const backoffMs = (failures: number): number => Math.min(1000 * 2 ** (failures - 1), 5 * 60_000);

const defaultJobOptions = {
  // A job that was kept would swallow a later one with its id.
  removeOnComplete: true,
  removeOnFail: true,
  // About a day's worth, since nothing brings back an event that is given up.
  attempts: 300,
  backoff: { type: 'custom' },
};

/** The Stories that have not ended, or whose end is not yet published. The sweep reads no others. */
const UNFINISHED = `${PREFIX}:unfinished`;
/** Those of them that only wait for a message and are published, by when that was last seen. */
const RESTING = `${PREFIX}:resting`;
/** How many of these each sweep looks at all the same, in case the job for a message was lost. */
const RESTING_SWEPT = 20;
/** A repository's runs that have work, by when they came. */
const backlogKey = (group: string): string => `${PREFIX}:backlog:${group}`;

export class Queues implements Jobs {
  readonly #redis: Redis;
  readonly #queues: Record<QueueName, Queue>;

  private constructor(redis: Redis, queues: Record<QueueName, Queue>) {
    this.#redis = redis;
    this.#queues = queues;
  }

  /** A queue that is first used while Redis is away waits for it, even on a connection that is told to fail fast. */
  static async open(redis: Redis): Promise<Queues> {
    const queues = QUEUES.map((name) =>
      // The connection reports its own errors, once.
      new Queue(name, { connection: redis, prefix: PREFIX, defaultJobOptions }).on('error', () => {}),
    );
    await Promise.all(queues.map((queue) => queue.waitUntilReady()));
    const byName = Object.fromEntries(queues.map((queue) => [queue.name, queue]));
    return new Queues(redis, byName as Record<QueueName, Queue>);
  }

  async event(event: { id: string }): Promise<void> {
    await this.#queues.events.add('event', event, { jobId: `event-${event.id}` });
  }

  /** Every repository's first run goes before any repository's second, so that a busy one cannot starve the rest. */
  async work({ id, visit, group }: Pick<Run, 'id' | 'visit' | 'group'>, isLightweight: boolean): Promise<void> {
    const [, rank] = await Promise.all([
      this.#redis.zadd(backlogKey(group), 'NX', Date.now(), id),
      this.#redis.zrank(backlogKey(group), id),
    ]);
    const options = { jobId: `${id}-v${visit}`, priority: (rank ?? 0) + 1 };
    await this.#queues[isLightweight ? 'brief' : 'work'].add('phase', { id, visit }, options);
  }

  async rest({ id, group }: Pick<Run, 'id' | 'group'>): Promise<void> {
    await this.#redis.zrem(backlogKey(group), id);
  }

  /** One job at a time for each run, and one more if the run changes meanwhile. */
  async publish(id: string, failures = 0): Promise<void> {
    await this.#redis.sadd(UNFINISHED, id);
    // BullMQ's own retry would swallow every newer job while it waits.
    const options = { deduplication: { id, keepLastIfActive: true }, attempts: 1 };
    await this.#queues.publish.add('now', { id, failures }, options);
  }

  async publishLater(id: string, delay: number, failures = 0): Promise<void> {
    const deduplication = { id: `${failures ? 'retry' : 'later'}-${id}`, keepLastIfActive: true };
    await this.#queues.publish.add('later', { id, failures }, { delay, deduplication });
  }

  all(): Queue[] {
    return Object.values(this.#queues);
  }

  async counts(): Promise<{ queue: QueueName; state: string; count: number }[]> {
    const counts = QUEUES.map(async (queue) => {
      const found = await this.#queues[queue].getJobCounts('waiting', 'prioritized', 'active', 'delayed');
      const { waiting = 0, prioritized = 0, active = 0, delayed = 0 } = found;
      const states = { waiting: waiting + prioritized, active, delayed };
      return Object.entries(states).map(([state, count]) => ({ queue, state, count }));
    });
    return (await Promise.all(counts)).flat();
  }

  unfinished(): Promise<string[]> {
    return this.#redis.smembers(UNFINISHED);
  }

  async setResting(id: string, isResting: boolean): Promise<void> {
    await (isResting ? this.#redis.zadd(RESTING, Date.now(), id) : this.#redis.zrem(RESTING, id));
  }

  async restingSince(): Promise<RestingSince> {
    const flat = await this.#redis.zrange(RESTING, '0', '-1', 'WITHSCORES');
    return new Map(flat.flatMap((id, index) => (index % 2 === 0 ? [[id, Number(flat[index + 1])]] : [])));
  }

  /** The unfinished Stories that do not rest, and those that have rested longest. */
  async dueForSweep(): Promise<string[]> {
    await this.#redis.zpopmin(RESTING, RESTING_SWEPT);
    const [unfinished, resting] = await Promise.all([this.unfinished(), this.restingSince()]);
    return unfinished.filter((id) => !resting.has(id));
  }

  /** A worker that had read a run before it ended may have put it back in the backlog. */
  async finish(id: string, family: readonly Pick<Run, 'id' | 'group'>[]): Promise<void> {
    await Promise.all(family.map((run) => this.rest(run)));
    await this.#redis.srem(UNFINISHED, id);
  }

  /** One worker does it now, and one every `every` milliseconds. */
  async scheduleUpkeep(every: number): Promise<void> {
    await this.#queues.upkeep.upsertJobScheduler('upkeep', { every }, { opts: { attempts: 1 } });
    await this.#queues.upkeep.add('upkeep', {}, { attempts: 1, deduplication: { id: 'at-start' } });
  }
}
