// Records a fixture for each phase that has none.
import { mkdir, writeFile } from 'node:fs/promises';
import { dirname } from 'node:path';
import { type Run, rootOf } from '../../src/engine/run.ts';
import { WORKFLOWS } from '../../src/workflows/all.ts';
import { stepNamed } from '../../src/workflows/commands.ts';
import build from '../support/build.ts';
import { type Cluster, runIdOf, startCluster } from '../support/cluster/cluster.ts';
import { writeNote } from '../support/cluster/notes.ts';
import { attend } from '../support/cluster/person.ts';
import type { Repository } from '../support/github/repository.ts';
import { blocked, fork } from '../support/model/turns.ts';
import { Fixture, missingNames, nameOf, pathOf, runsIn } from './fixtures.ts';
import { APPROVING, scriptTours, TOURS, type Tour } from './tours.ts';

const wanted = new Set(missingNames());

/** Journals of earlier phases are never read again, and would only add bulk. */
async function blobsOf({ redis }: Cluster, run: Run): Promise<Fixture['blobs']> {
  const key = `sprintwright:blobs:${run.id}`;
  const blobs = Object.entries(await redis.client.hgetallBuffer(key))
    .filter(([name]) => !name.startsWith('fork/') || name.startsWith(`fork/${run.visit}-`))
    .map(([name, bytes]) => [name, bytes.toString('base64')]);
  return blobs.length > 0 ? { [key]: Object.fromEntries(blobs) } : {};
}

async function freeze(cluster: Cluster, repository: Repository, run: Run): Promise<Fixture> {
  const { client } = cluster.redis;
  const documents: Fixture['documents'] = {};
  for (const key of (await client.keys(`sprintwright:document:*${repository.id}*`)).toSorted()) {
    documents[key] = JSON.parse((await client.hget(key, 'value')) ?? '');
  }
  const blobs: Fixture['blobs'] = {};
  for (const member of runsIn(documents)) Object.assign(blobs, await blobsOf(cluster, member));
  return Fixture.parse({
    run: run.id,
    origin: run.origin,
    documents,
    blobs,
    bundle: repository.git.bytes(['bundle', 'create', '--quiet', '-', '--branches']).toString('base64'),
    issues: repository.issues,
    pulls: repository.pulls,
  });
}

async function take(cluster: Cluster, name: string, tour: Tour): Promise<void> {
  const repository = cluster.github.createRepository({ name, files: tour.files });
  const issues = await Promise.all(tour.issues.map((each) => repository.openIssue(each)));
  if (tour.change) {
    await repository.commit('topic', tour.change);
    issues.push(await repository.openPull({ title: 'A change', body: 'By a person.', head: 'topic' }));
  }
  const issue = issues.at(-1);
  if (!issue) throw new Error(`The tour ${name} has no issue`);
  const stop = cluster.tap.beforeMove(async (run) => {
    const workflow = WORKFLOWS.find((each) => each.name === run.workflow);
    const fixture = workflow && nameOf(workflow, run.phase);
    if (!fixture || !rootOf(run.id).includes(`${repository.id}`) || !wanted.delete(fixture)) return;
    await mkdir(dirname(pathOf(fixture)), { recursive: true });
    await writeFile(pathOf(fixture), `${JSON.stringify(await freeze(cluster, repository, run))}\n`);
    console.log(fixture);
  });
  const comment = await issue.comment(tour.command);
  // A single step's runs are counted apart from the issue's own.
  const word = /^\/(sprint setup|\S+)/.exec(tour.command)[1];
  const series = stepNamed(word)?.isQuestion ? `${word}-${comment.id}` : word.replace(' ', '-');
  const id = runIdOf(issue).replace(/-1$/, stepNamed(word) ? `-${series}-1` : '-1');
  await attend(cluster, issue, tour.habits ?? APPROVING, undefined, id);
  stop();
}

const removeBuild = await build();
const cluster = await startCluster({ SPRINTWRIGHT_LOCK_MS: '600000' });
try {
  scriptTours(cluster, { 'ticket-executor': fork(writeNote('frozen'), blocked('Is that all?')) });
  await cluster.startWorker({ env: { SPRINTWRIGHT_REDIS_URL: cluster.tap.address } });
  for (const [name, tour] of Object.entries(TOURS)) if (wanted.size > 0) await take(cluster, name, tour);
} finally {
  await cluster.close().finally(removeBuild);
}
if (wanted.size > 0) console.error(`No tour passes through ${[...wanted].join(', ')}. Add one.`);
process.exit(wanted.size === 0 ? 0 : 1);
