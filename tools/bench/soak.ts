import { parseArgs } from 'node:util';
import { z } from 'zod';
import { messageOf } from '../../src/domain/problem.ts';
import build from '../../test/support/build.ts';
import { type Cluster, startCluster, until, type Worker } from '../../test/support/cluster/cluster.ts';
import { NOTES_FILES, noteRoles, noteStory } from '../../test/support/cluster/notes.ts';
import { AGREEABLE, attend, faultsOf, type Habits, pullsOf, reasonOf } from '../../test/support/cluster/person.ts';
import { FILES, HONEST, STORY } from '../../test/support/doubling.ts';
import type { Issue } from '../../test/support/github/issue.ts';
import type { Repository } from '../../test/support/github/repository.ts';
import { Chaos } from './chaos.ts';

const REPOSITORIES = 10;
const WORKERS = 3;
/** How many issues of one repository are open at a time. */
const LANES = 3;
const SETTINGS = {
  SPRINTWRIGHT_CONCURRENCY: '2',
  SPRINTWRIGHT_LOCK_MS: '10000',
  SPRINTWRIGHT_UPKEEP_MS: '20000',
  SPRINTWRIGHT_RETRY_MS: '100',
};
const SETTLE_MS = 120_000;

const text = { type: 'string' } as const;
const flags = z
  .object({
    sprints: z.coerce.number().int().min(1).max(2000).default(200),
    minutes: z.coerce.number().positive().max(600).default(60),
    seed: z.string().default('1'),
  })
  .parse(parseArgs({ options: { sprints: text, minutes: text, seed: text } }).values);
const startedAt = Date.now();
const deadline = startedAt + flags.minutes * 60_000;

const issues: Issue[] = [];
const faults: string[] = [];
const counts = { ended: 0, t2Sprints: 0, retriesAfterThirdCrash: 0 };

const PERSON: Habits = {
  ...AGREEABLE,
  escalated(issue, run) {
    if (!reasonOf(run).startsWith('The worker died')) throw new Error(`${run.id} escalated. ${reasonOf(run)}`);
    counts.retriesAfterThirdCrash++;
    return issue.comment('/escalate retry');
  },
};
/** The T2 sprints all make the same change, so their pull requests are closed. */
const CLOSER: Habits = { ...PERSON, 'in-review': (issue) => pullsOf(issue)[0]?.close() };

async function runSprint(cluster: Cluster, chaos: Chaos, repository: Repository, number: number): Promise<void> {
  const isT2 = repository.name === 'numbers';
  const name = `note-${number}-x`;
  if (isT2) counts.t2Sprints++;
  else cluster.model.script(`There is a note ${name}`, chaos.spoilRoles(noteRoles(name)));
  const issue = await repository.openIssue(isT2 ? { title: 'Double numbers', body: STORY } : noteStory(name));
  issues.push(issue);
  await issue.label('generate');
  await attend(cluster, issue, isT2 ? CLOSER : PERSON, deadline - Date.now());
  console.error(`${++counts.ended} of ${flags.sprints} ended after ${Math.round((Date.now() - startedAt) / 1000)} s`);
}

async function runSprints(cluster: Cluster, chaos: Chaos): Promise<void> {
  const { github, model } = cluster;
  model.script('', chaos.spoilRoles(HONEST));
  const lanes = Array.from({ length: REPOSITORIES }).flatMap((_, index) => {
    const repository = github.createRepository(
      index === 0
        ? { name: 'numbers', files: { ...FILES, '.github/sprintwright.yml': 'proof:\n  hunkMinutes: 0\n' } }
        : { name: `notes-${index}`, files: NOTES_FILES },
    );
    let next = index;
    return Array.from({ length: LANES }, async () => {
      while (next < flags.sprints && Date.now() < deadline) {
        next += REPOSITORIES;
        await runSprint(cluster, chaos, repository, next).catch((error) => faults.push(messageOf(error)));
      }
    });
  });
  await Promise.all(lanes);
}

async function leftOver(cluster: Cluster, workers: Worker[]): Promise<string[]> {
  const checkouts = (await Promise.all(workers.map(cluster.checkoutsOf))).flat();
  return [...(await cluster.leftInRedis()), ...checkouts, ...(await cluster.processesLeft())];
}

async function soak(cluster: Cluster) {
  const workers = await Promise.all(Array.from({ length: WORKERS }, () => cluster.startWorker()));
  const chaos = new Chaos(cluster, flags.seed);
  const calm = new AbortController();
  chaos.spoilGitHub();
  await Promise.all([runSprints(cluster, chaos).finally(() => calm.abort()), chaos.kill(workers, calm.signal)]);

  await until(async () => (await leftOver(cluster, workers)).length === 0, SETTLE_MS).catch(async () =>
    faults.push(...(await leftOver(cluster, workers)).map((what) => `Left over: ${what}`)),
  );
  const pullRequests = [...new Set(issues.map(({ repository }) => repository))].flatMap(({ pulls }) => pulls).length;
  if (counts.ended !== flags.sprints || pullRequests !== flags.sprints) faults.push('The totals do not match');
  faults.push(...issues.flatMap(faultsOf), ...cluster.github.violations, ...cluster.model.violations);
  return { ...flags, seconds: Math.round((Date.now() - startedAt) / 1000), ...counts, pullRequests, ...chaos.counts };
}

const removeBuild = await build();
const cluster = await startCluster(SETTINGS);
const cleanUp = (): Promise<void> => cluster.close().finally(removeBuild);
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cleanUp().finally(() => process.exit(1)));
console.log(JSON.stringify({ ...(await soak(cluster).finally(cleanUp)), faults }, null, 2));
process.exit(faults.length === 0 ? 0 : 1);
