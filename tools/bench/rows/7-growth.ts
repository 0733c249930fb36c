import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { Cluster } from '../../../test/support/cluster/cluster.ts';
import { median, type Result, ROUNDS, type Row, ratio } from '../row.ts';
import { sampleOf, USUAL } from '../sizes.ts';
import { comeToRest, openStory, type Sample, timeSprint, withCluster } from '../sprint.ts';

type Cost = { ms: number; MiB: number };
const REACH = { atMost: 12 };

async function mebibytes(pid: number, field: 'VmRSS' | 'VmHWM'): Promise<number> {
  const status = await readFile(`/proc/${pid}/status`, 'utf8');
  return Number(new RegExp(`${field}:\\s*(\\d+)`).exec(status)?.[1]) / 1024;
}

/** On a new worker, whose peak is this sprint's. Its memory at rest is left out, since that would hide any growth. */
async function costOf(cluster: Cluster, sample: Sample): Promise<Cost> {
  const [worker, issue] = await Promise.all([cluster.startWorker(), openStory(cluster, sample)]);
  const idle = await mebibytes(worker.pid, 'VmRSS');
  const ms = await timeSprint(cluster, issue);
  await comeToRest(cluster, issue);
  const peak = await mebibytes(worker.pid, 'VmHWM');
  await worker.stop();
  await cluster.redis.client.flushall();
  return { ms, MiB: peak - idle };
}

async function compare(cluster: Cluster): Promise<Result[]> {
  const usual: Cost[] = [];
  const usualSample = await sampleOf(join(cluster.dir, 'usual'), USUAL);
  const grown: { what: string; sample: Sample; costs: Cost[] }[] = [];
  for (const [what, size] of Object.entries(USUAL)) {
    grown.push({ what, sample: await sampleOf(join(cluster.dir, what), { ...USUAL, [what]: size * 10 }), costs: [] });
  }
  for (let round = 0; round < ROUNDS; round++) {
    usual.push(await costOf(cluster, usualSample));
    for (const { sample, costs } of grown) costs.push(await costOf(cluster, sample));
  }
  return grown.flatMap(({ what, costs }) =>
    (['ms', 'MiB'] as const).map((unit) => {
      const raw = { ours: median(costs.map((cost) => cost[unit])), baseline: median(usual.map((cost) => cost[unit])) };
      const measure = `Ten times the ${what}: ${unit === 'ms' ? 'time' : 'memory'}`;
      return ratio(measure, { ...raw, unit, beside: 'The usual size' }, REACH);
    }),
  );
}

export const row: Row = { name: 'growth', run: () => withCluster({}, compare) };
