import { expect, test } from 'vitest';
import { runIdOf } from '../support/cluster/cluster.ts';
import { writeNote } from '../support/cluster/notes.ts';
import { attend, faultsOf } from '../support/cluster/person.ts';
import { bash, handover, report } from '../support/model/turns.ts';
import { clusterForTest, LONG, openNote, SHORT_LOCK, settled, succession } from './support.ts';

const NOTES = 'The note is written, and only its last line is left.';

test('a worker is killed on each side of a handover, and nothing is lost', { timeout: LONG }, async () => {
  const cluster = await clusterForTest(SHORT_LOCK);
  const kill = await succession(cluster, {});
  const steps: string[] = [];
  const { issue, name, repository } = await openNote(cluster, (name) => ({
    'ticket-executor': async ({ brief, turn }) => {
      const step = `${brief.includes(NOTES) ? 'fresh' : 'first'} ${turn}`;
      const isNew = !steps.includes(step);
      steps.push(step);
      if (isNew && ['first 1', 'fresh 0'].includes(step)) await kill();
      return {
        'first 0': { calls: [writeNote(name)], usage: { input_tokens: 510_000, output_tokens: 100 } },
        'first 1': [bash(`echo Before >> docs/${name}.md`), handover(NOTES)],
        'fresh 0': bash(`echo After >> docs/${name}.md`),
        'fresh 1': report({ summary: 'Adds the note.' }),
      }[step];
    },
  }));

  await issue.label('generate');
  await attend(cluster, issue);
  await settled(cluster);

  expect(faultsOf(issue)).toEqual([]);
  expect(steps).toEqual(['first 0', 'first 1', 'first 1', 'fresh 0', 'fresh 0', 'fresh 1']);
  expect(repository.git.lines(['show', `main:docs/${name}.md`])).toEqual([`# ${name}`, 'Before', 'After']);
  const [, { tallies }] = await cluster.family(runIdOf(issue));
  const executors = Object.entries(tallies).filter(([fork]) => fork.endsWith('ticket-executor'));
  expect(executors.map(([, { calls }]) => calls)).toEqual([4]);
});
