import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Origin } from '../../src/adapters/github/repo-ref.ts';
import { rootOf } from '../../src/engine/run.ts';
import type { Cluster } from '../support/cluster/cluster.ts';
import { Issue } from '../support/github/issue.ts';
import { Pull } from '../support/github/pull.ts';
import { type Fixture, runsIn } from './fixtures.ts';

const ABOVE_RECORDED_IDS = 5_000_100_000;

/** Puts a fixture into a new repository and into Redis, with no job and no webhook. Only the sweep can find it. */
export async function thaw(
  { github, redis, dir }: Cluster,
  name: string,
  fixture: Fixture,
): Promise<{ id: string; issue: Issue }> {
  const repository = github.createRepository({ name });
  // A new comment with the id of a recorded one would be taken for a repeated delivery.
  while (repository.hub.nextId() < ABOVE_RECORDED_IDS);
  const { origin } = fixture;
  const moved = (text: string): string =>
    text
      .replaceAll(origin.cloneUrl, repository.cloneUrl)
      .replaceAll(`"repo":"${origin.repo}"`, `"repo":"${name}"`)
      .replaceAll(`${origin.id}`, `${repository.id}`)
      .replaceAll(`"installation":${origin.installation}`, `"installation":${repository.installationId}`);

  const bundle = join(dir, `${name}.bundle`);
  await writeFile(bundle, Buffer.from(fixture.bundle, 'base64'));
  repository.git.run(['fetch', '--quiet', bundle, 'refs/heads/*:refs/heads/*']);
  for (const { state, ...text } of fixture.issues) {
    repository.issues.push(Object.assign(new Issue(repository, text), { state }));
  }
  for (const { mergeCommit, reviews, ...text } of fixture.pulls) {
    // A pull request cannot be opened for what is merged, so the base steps back for a moment.
    const tip = repository.tip('refs/heads/main');
    if (mergeCommit) repository.git.run(['update-ref', 'refs/heads/main', `${mergeCommit}^1`]);
    const merged = mergeCommit && { mergeCommit, state: 'closed', closedAt: repository.createdAt };
    const pull = Object.assign(new Pull(repository, text), merged);
    for (const review of reviews)
      pull.reviews.push({
        ...review,
        body: moved(review.body),
        id: repository.hub.nextId(),
        submittedAt: pull.createdAt,
      });
    repository.pulls.push(pull);
    repository.git.run(['update-ref', 'refs/heads/main', tip]);
  }

  const writes = redis.client.multi();
  for (const [key, value] of Object.entries(fixture.documents)) {
    writes.hset(moved(key), { revision: 1, value: moved(JSON.stringify(value)) });
  }
  for (const [key, blobs] of Object.entries(fixture.blobs)) {
    for (const [blob, bytes] of Object.entries(blobs)) writes.hset(moved(key), blob, Buffer.from(bytes, 'base64'));
  }
  const id = moved(rootOf(fixture.run));
  await writes.sadd('sprintwright:unfinished', id).exec();
  const { issue } = Origin.parse(runsIn(fixture.documents)[0]?.origin);
  return { id, issue: [...repository.issues, ...repository.pulls].find(({ number }) => number === issue) as Issue };
}
