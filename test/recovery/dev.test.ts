import { describe, expect, test } from 'vitest';
import { type Cluster, runIdOf, until } from '../support/cluster/cluster.ts';
import { NOTES_FILES } from '../support/cluster/notes.ts';
import { attend } from '../support/cluster/person.ts';
import { DEV_ROLES, taskIn } from '../support/dev.ts';
import type { Forks } from '../support/model/script.ts';
import { clusterForTest, gate, LONG, SHORT_LOCK, settled, succession } from './support.ts';

async function ask(cluster: Cluster, request: string, roles: Forks = {}) {
  const repository = cluster.github.createRepository({ name: 'tree', files: NOTES_FILES });
  const script = cluster.model.script('', { ...DEV_ROLES, ...roles });
  const issue = await repository.openIssue({ title: 'Several things', body: '' });
  await issue.comment(`/dev ${request}`);
  return { repository, script, issue };
}

describe('a tree of workstreams', { timeout: LONG }, () => {
  test('of depth 3 finishes on one worker with concurrency 1', async () => {
    const cluster = await clusterForTest({ SPRINTWRIGHT_CONCURRENCY: '1' });
    await cluster.startWorker();
    const { issue, script } = await ask(cluster, 'How a? , How b? & How c? + How d?');
    await attend(cluster, issue);
    await settled(cluster);

    const depths = (await cluster.family(runIdOf(issue))).slice(1).map(({ state }) => state.dev.depth);
    expect(depths).toEqual([0, 1, 2, 3, 3, 2, 1]);
    expect(script.forks('analyzer')).toHaveLength(4);
    await issue.nextComment('Goal review: ACHIEVED');
  });

  test('loses nothing when workers are killed, though each new one has an empty disk', async () => {
    const cluster = await clusterForTest(SHORT_LOCK);
    const kill = await succession(cluster, {});
    const [writing, reviewing] = [gate(), gate()];
    const { repository, issue, script } = await ask(cluster, 'Note one + Note two then Note three & Note four', {
      'ticket-executor': (request) =>
        (taskIn(request) === 'Note four' ? writing.before(DEV_ROLES['ticket-executor']) : DEV_ROLES['ticket-executor'])(
          request,
        ),
      'goal-reviewer': reviewing.before(DEV_ROLES['goal-reviewer']),
    });
    const hasEnded = async (name: string) =>
      (await cluster.family(runIdOf(issue))).some(
        ({ state, status }) => state.dev?.name === name && status === 'ended',
      );

    // The third note is done and unmerged, and it stands on a commit that only the store has.
    await until(async () => writing.arrivals === 1 && (await hasEnded('w2/w1')));
    await kill();
    // Opened any sooner, the gate could let a reply out to the dead worker.
    await until(async () => writing.arrivals === 2);
    writing.open();
    await until(async () => reviewing.arrivals === 1);
    await kill();
    await until(async () => reviewing.arrivals === 2);
    reviewing.open();
    await attend(cluster, issue);
    await settled(cluster);

    expect(repository.pulls).toHaveLength(1);
    for (const name of ['one', 'two', 'three', 'four'])
      expect(repository.file('main', `docs/${name}.md`)).toBe(`# ${name}\n`);
    // Seven classifications, three roles for each note, and one review: none was paid for twice.
    expect(script.replies).toBe(7 + 4 * 3 + 1);
  });
});
