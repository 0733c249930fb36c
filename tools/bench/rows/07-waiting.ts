import { Queues } from '../../../src/adapters/redis/queues.ts';
import { type Cluster, until } from '../../../test/support/cluster/cluster.ts';
import { medians, type Row, ratio, result } from '../row.ts';
import { comeToRest, openStory, timeSprint, withCluster } from '../sprint.ts';
import { multiply } from '../waiting-runs.ts';

const WAITING = 10_000;

/** Also warms the worker up. */
async function firstSprint(cluster: Cluster): Promise<string> {
  await cluster.startWorker();
  const issue = await openStory(cluster);
  await timeSprint(cluster, issue);
  await comeToRest(cluster, issue);
  return until(async () => (await cluster.redis.client.zrange('sprintwright:resting', '0', '0'))[0]);
}

async function bytesInUse({ redis }: Cluster): Promise<number> {
  const info = await redis.client.info('memory');
  const field = (name: string): number => Number(new RegExp(`^${name}:(\\d+)`, 'm').exec(info)?.[1]);
  return field('used_memory') - field('mem_aof_buffer');
}

/** The sweep is what waiting runs cost, so one begins with each sprint. */
async function timeBesideSweep(cluster: Cluster): Promise<number> {
  const issue = await openStory(cluster);
  const upkeep = (await Queues.open(cluster.redis.client)).all().find(({ name }) => name === 'upkeep');
  await upkeep?.add('upkeep', {});
  const ms = await timeSprint(cluster, issue);
  await comeToRest(cluster, issue);
  return ms;
}

async function compare(crowded: Cluster, empty: Cluster) {
  const [waiting] = await Promise.all([firstSprint(crowded), firstSprint(empty)]);
  const before = await bytesInUse(crowded);
  await multiply(crowded, waiting, WAITING);
  const kilobytes = ((await bytesInUse(crowded)) - before) / WAITING / 1000;
  const times = await medians({ ours: () => timeBesideSweep(crowded), baseline: () => timeBesideSweep(empty) });
  return [
    ratio('A sprint while 10,000 runs wait', { ...times, unit: 'ms', beside: 'With none' }, { atMost: 1.1 }),
    result('Redis memory per waiting run', kilobytes, 'KB', { atMost: 20 }),
  ];
}

export const row: Row = {
  name: 'waiting',
  run: () => withCluster({}, (crowded) => withCluster({}, (empty) => compare(crowded, empty))),
};
