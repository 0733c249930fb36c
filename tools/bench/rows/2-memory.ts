import { MIB } from '../../../src/workspace/sandbox/settings.ts';
import { type Cluster, until } from '../../../test/support/cluster/cluster.ts';
import { fork } from '../../../test/support/model/turns.ts';
import { processesUnder, readIfAlive } from '../processes.ts';
import { median, ROUNDS, type Row, ratio } from '../row.ts';
import { withCluster } from '../sprint.ts';
import { medianOf, PEER } from '../ten-calls/comparison.ts';
import { TEN_LOOKS } from '../ten-calls/sample.ts';
import { ISSUE, sampleRepository } from '../ten-calls/sprints.ts';

const AT_ONCE = 20;

/** Of a process and all below it. A page that several share is counted once. */
const mebibytesUnder = (top: number): number =>
  processesUnder(top).reduce(
    (sum, pid) => sum + Number(/^Pss:\s*(\d+)/m.exec(readIfAlive(pid, 'smaps_rollup'))?.[1] ?? 0) * 1024,
    0,
  ) / MIB;

/** What a new worker has grown by when all its forks have made their calls, and wait for the model. */
async function perFork(cluster: Cluster): Promise<number> {
  const { pid } = await cluster.startWorker();
  const idle = mebibytesUnder(pid);
  const script = cluster.model.script('', { planner: fork(...TEN_LOOKS, { hang: true }) });
  const repository = sampleRepository(cluster);
  for (let count = 0; count < AT_ONCE; count++) await (await repository.openIssue(ISSUE)).label('generate');
  await until(() => script.forks().filter(({ turn }) => turn === TEN_LOOKS.length).length === AT_ONCE);
  return (mebibytesUnder(pid) - idle) / AT_ONCE;
}

export const row: Row = {
  name: 'memory',
  async run() {
    const baseline = await medianOf(({ peer }) => peer.peakBytes / MIB);
    const samples: number[] = [];
    while (samples.length < ROUNDS)
      samples.push(await withCluster({ SPRINTWRIGHT_CONCURRENCY: String(AT_ONCE) }, perFork));
    const raw = { ours: median(samples), baseline, unit: 'MiB', beside: `${PEER}’s peak` };
    return [ratio(`Memory per running fork, at ${AT_ONCE} at once`, raw, { atMost: 0.15 })];
  },
};
