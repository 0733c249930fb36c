import type { Cluster } from '../../../test/support/cluster/cluster.ts';
import { medians, millisecondsOf, type Row, ratio } from '../row.ts';
import { comeToRest, inReplies, openStory, timeSprint, withCluster } from '../sprint.ts';

/** Both workers share this machine. With more at once, its cores would be measured and not the workers. */
const SETTINGS = { SPRINTWRIGHT_CONCURRENCY: '1' };
const SLOW = inReplies(2, 1000);

/** With a sprint for each worker. */
async function sprintsPerMinute(cluster: Cluster, workers: number): Promise<number> {
  const issues = await Promise.all(Array.from({ length: workers }, () => openStory(cluster, { roles: SLOW })));
  const ms = await millisecondsOf(() => Promise.all(issues.map((issue) => timeSprint(cluster, issue))));
  for (const issue of issues) await comeToRest(cluster, issue);
  return (workers * 60_000) / ms;
}

async function compare(two: Cluster, one: Cluster) {
  await Promise.all([two.startWorker(), two.startWorker(), one.startWorker()]);
  const rates = await medians({ ours: () => sprintsPerMinute(two, 2), baseline: () => sprintsPerMinute(one, 1) });
  return [ratio('Sprints on two workers', { ...rates, unit: 'a minute', beside: 'One worker' }, { atLeast: 1.8 })];
}

export const row: Row = {
  name: 'workers',
  run: () => withCluster(SETTINGS, (two) => withCluster(SETTINGS, (one) => compare(two, one))),
};
