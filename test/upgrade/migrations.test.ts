import { describe, expect, test } from 'vitest';
import { Engine } from '../../src/engine/engine.ts';
import { migrate, NewerRun } from '../../src/engine/migrate.ts';
import { runKey } from '../../src/engine/run.ts';
import { createEngine, WORKFLOWS } from '../../src/workflows/all.ts';
import { memory } from '../support/memory.ts';
import { load, runsIn, storedNames } from './fixtures.ts';

function frozen(name: string) {
  const { run, documents } = load(name);
  return runsIn(documents).find(({ id }) => id === run);
}
const migrated = (name: string) => migrate(WORKFLOWS, frozen(name));

describe('from version 1', () => {
  test.each([
    ['feature', '--interview keep it small', { interview: true, text: 'keep it small' }],
    ['dev', '--single why?', { single: true, text: 'why?' }],
    ['crucible', 'setup a guide', { action: 'setup', text: 'a guide' }],
    ['ticket-publish', 'T-0001', { target: { kind: 'ticket', id: 'T-0001' }, text: '' }],
    ['bugfix', 'run fails', { text: 'run fails' }],
  ])('the arguments of /%s leave its text', (name, text, fields) => {
    const run = frozen('story-v1/read');
    run.state.request = { workflow: { name, text }, dryRun: false };
    expect(migrate(WORKFLOWS, run).state.request).toEqual({ workflow: { name }, dryRun: false, ...fields });
  });

  test('a child that a killed worker did not get to start begins with its arguments', async () => {
    const [parent] = runsIn(load('chain-v1/interview').documents);
    const { store, jobs } = memory();
    await store.write(runKey(parent.id), 0, parent);
    const engine = createEngine(store, jobs);
    await engine.requeue(parent.id);
    expect((await engine.read(parent.children[0])).state.request).toMatchObject({ interview: true });
  });

  test('changes that wait for a merge are migrated too', () => {
    const run = frozen('dev-v1/merge');
    const { summary, plan } = frozen('sprint-v1/verify-test').state;
    Object.assign(run.state.dev.arrived[0], { summary, plan });
    expect(migrate(WORKFLOWS, run).state.dev.arrived[0].seenTests).toHaveLength(1);
  });

  test('the visible tests count as seen once there is code, and the held-out ones never', () => {
    expect(migrated('sprint-v1/audit-tests').state.seenTests).toEqual([]);
    const { seenTests, plan } = migrated('sprint-v1/verify-test').state;
    expect(seenTests).toHaveLength(1);
    expect([...seenTests, ...plan.heldOut.paths].sort()).toEqual(plan.paths.toSorted());
  });

  const oneOfEach = new Map(storedNames().map((name) => [name.split('/')[0], name]));
  test.each([...oneOfEach.values()].filter((name) => name.includes('-v1/') && !/^(setup|revise|prove)/.test(name)))(
    'a worker that knows version 1 alone leaves %s untouched once a newer one has changed it',
    async (name) => {
      const run = frozen(name);
      const { store, jobs } = memory();
      await store.write(runKey(run.id), 0, run);
      const tally = { type: 'tallied', key: 'any', tally: {} };
      await createEngine(store, jobs).send(run.id, tally);
      const stored = await store.read(runKey(run.id));

      const workflows = WORKFLOWS.map((workflow) => ({ ...workflow, migrations: [] }));
      await expect(new Engine(store, jobs, workflows).send(run.id, tally)).rejects.toThrow(NewerRun);
      expect(await store.read(runKey(run.id))).toEqual(stored);
    },
  );
});
