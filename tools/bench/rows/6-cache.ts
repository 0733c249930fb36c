import { inputTokensOf } from '../../../src/agent/model/prices.ts';
import { PromptCache } from '../../../test/support/model/cache.ts';
import type { ModelRequest } from '../../../test/support/model/request.ts';
import { type Row, result } from '../row.ts';
import { withCluster } from '../sprint.ts';
import { TWO_ROUNDS } from '../ten-calls/sample.ts';
import { nextSprint, sampleRepository } from '../ten-calls/sprints.ts';

/** The script answers at once, so the cache gets a clock on which a suite runs between any two forks. */
const MINUTES = { call: 0.5, betweenForks: 10 };

/** The cache starts empty, so nothing is owed to an earlier sprint. */
function percentRead(requests: ModelRequest[]): number {
  const cache = new PromptCache();
  let [now, read, all] = [0, 0, 0];
  for (const { body, turn } of requests) {
    now += turn === 0 ? MINUTES.betweenForks : MINUTES.call;
    const usage = cache.use(body, now);
    read += usage.cache_read_input_tokens;
    all += inputTokensOf({ ...usage, output_tokens: 0 });
  }
  return (100 * read) / all;
}

export const row: Row = {
  name: 'cache',
  async run() {
    const requests = await withCluster({}, async (cluster) => {
      await cluster.startWorker();
      return nextSprint(cluster, sampleRepository(cluster), TWO_ROUNDS);
    });
    return [
      result('Input read from the cache, over a sprint with a second round', percentRead(requests), '%', {
        atLeast: 90,
      }),
    ];
  },
};
