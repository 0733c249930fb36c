import { afterAll, beforeAll, expect, test } from 'vitest';
import { type Cluster, startCluster } from '../support/cluster/cluster.ts';
import { attend, markersOn } from '../support/cluster/person.ts';
import type { Issue } from '../support/github/issue.ts';
import { load, storedNames } from '../upgrade/fixtures.ts';
import { thaw } from '../upgrade/thaw.ts';
import { APPROVING, scriptTours } from '../upgrade/tours.ts';
import { LONG, settled } from './support.ts';

let cluster: Cluster;
beforeAll(async () => {
  cluster = await startCluster({ SPRINTWRIGHT_UPKEEP_MS: '2000' });
  scriptTours(cluster);
  await cluster.startWorker();
}, LONG);
afterAll(async () => {
  await cluster.close();
  expect([...cluster.github.violations, ...cluster.model.violations]).toEqual([]);
});

/** Only the escalations that were recorded may come up. */
const REPLIES = { blocked: '/escalate retry', dependency: '/escalate force' };
const habits = {
  ...APPROVING,
  escalated(issue, { state: { escalation } }) {
    if (!REPLIES[escalation.kind]) throw new Error(escalation.reason);
    return issue.comment(REPLIES[escalation.kind]);
  },
};

/** By the tour that a fixture was taken from. `runs` has the outcome of each run under the Story's. */
const ENDS = {
  environment: { runs: ['proposed'], pulls: 1, file: ['.github/sprintwright.yml', 'checks:'] },
  note: { runs: ['merged'], pulls: 1 },
  set: { runs: ['dry-run'], pulls: 0 },
  dependent: { runs: ['dry-run'], pulls: 0 },
  numbers: { runs: ['merged'], pulls: 1 },
  refactor: { runs: ['merged'], pulls: 1, file: ['src/negate.js', 'export const negate'] },
  feature: { runs: ['merged'], pulls: 1, file: ['src/numbers.js', 'n * 2'] },
  guide: { runs: ['proposed'], pulls: 1, file: ['GUIDE.md', 'Draft 2'] },
  setup: { runs: ['answered'], pulls: 0, report: 'The set-up is approved' },
  tree: { runs: ['merged', ...Array(4).fill('answered')], pulls: 1, file: ['COPY.md', '# Notes'] },
  review: { runs: ['answered'], pulls: 1, reviews: 1, report: 'There is no changelog' },
  description: { runs: ['answered'], pulls: 1, report: 'Numbers can be doubled' },
  question: { runs: ['answered'], pulls: 1, report: 'It multiplies by two' },
  proved: { runs: ['answered'], pulls: 1 },
  theirs: { runs: ['proposed'], pulls: 1, file: ['src/numbers.js', 'n * 2'] },
  ticket: { runs: ['answered'], pulls: 0, filed: 1, report: '`T-0001` is issue #2' },
};

const driven: Issue[] = [];

test.concurrent.each(storedNames())('%s is driven to its end', { timeout: LONG }, async (name) => {
  const fixture = load(name);
  const { issue, id } = await thaw(cluster, name.replace('/', '-'), fixture);
  const { state } = await attend(cluster, issue, habits, LONG, id);
  driven.push(issue);

  const { repository } = issue;
  const [, ...runs] = await cluster.family(id);
  const isStopping = name.endsWith('/leave') && !fixture.pulls[0]?.mergeCommit;
  const { file, report, ...end } = isStopping ? { runs: ['stopped'], pulls: 1 } : ENDS[fixture.origin.repo];
  expect({
    status: state.ending.status,
    runs: runs.map((run) => run.state.outcome),
    pulls: repository.pulls.length,
    branches: repository.branches().length,
    reviews: repository.pulls.flatMap(({ reviews }) => reviews).length,
    filed: repository.issues.filter(({ author }) => author === cluster.github.app.login).length,
  }).toEqual({ status: isStopping ? 'stopped' : 'done', branches: 1 + end.pulls, reviews: 0, filed: 0, ...end });
  if (file) expect(repository.file(repository.pulls[0].head, file[0])).toContain(file[1]);
  if (report) expect(runs[0].state.report).toContain(report);
});

test('no job is left, and no comment was made twice', { timeout: LONG }, async () => {
  await settled(cluster);
  for (const markers of driven.map(markersOn)) expect(markers).toEqual([...new Set(markers)]);
});
