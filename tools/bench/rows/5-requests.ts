import { GIT_PATH } from '../../../test/support/github/git-http.ts';
import type { RecordedRequest } from '../../../test/support/github/traffic.ts';
import { median, ROUNDS, type Row, result } from '../row.ts';
import { comeToRest, openStory, timeSprint, withCluster } from '../sprint.ts';

/** Git fetches by POST too. */
const isWrite = ({ method, path }: RecordedRequest): boolean => method !== 'GET' && !path.endsWith('/git-upload-pack');
const isRest = ({ path }: RecordedRequest): boolean => !GIT_PATH.test(path);

export const row: Row = {
  name: 'requests',
  run: () =>
    withCluster({}, async (cluster) => {
      await cluster.startWorker();
      const sprints: RecordedRequest[][] = [];
      for (let round = 0; round < ROUNDS; round++) {
        const issue = await openStory(cluster);
        const earlier = cluster.github.requests.length;
        await timeSprint(cluster, issue);
        await comeToRest(cluster, issue);
        sprints.push(cluster.github.requests.slice(earlier));
      }
      const count = (isCounted: (request: RecordedRequest) => boolean): number =>
        median(sprints.map((requests) => requests.filter(isCounted).length));
      return [
        result('GitHub API requests per T2 sprint', count(isRest), '', { atMost: 40 }),
        result('Of those and its pushes, the ones that write', count(isWrite), '', { atMost: 15 }),
      ];
    }),
};
