import { expect, test } from 'vitest';
import { migrate } from '../../src/engine/migrate.ts';
import { WORKFLOWS } from '../../src/workflows/all.ts';
import { view } from '../../src/workflows/view.ts';
import { load, missingNames, runsIn, storedNames } from './fixtures.ts';

test('no fixture is missing: record a new one with `npx tsx test/upgrade/record.ts`', () => {
  expect(missingNames()).toEqual([]);
});

/** Leaves out the fields that a migration moves, which migrations.test.ts follows. */
const withoutMoved = (run, version) =>
  JSON.parse(JSON.stringify({ ...run, version }), (key, value) =>
    key === 'workflow' && value.name ? { name: value.name } : value,
  );

test.each(storedNames())('%s can be read and shown', (name) => {
  const fixture = load(name);
  const stored = runsIn(fixture.documents);
  const frozen = stored.find(({ id }) => id === fixture.run);
  expect(`${frozen.workflow}-v${frozen.version}/${frozen.phase}`).toBe(name);

  const family = stored.map((run) => migrate(WORKFLOWS, run));
  for (const [index, run] of family.entries()) {
    expect(WORKFLOWS.find((workflow) => workflow.name === run.workflow).phases).toHaveProperty([run.phase]);
    // A field that is renamed or removed with no migration would be dropped in silence.
    expect(run).toMatchObject(withoutMoved(stored[index], run.version));
  }
  // A step leaves the labels to the issue's own run.
  expect(view(family).labels.length > 0).toBe(!['step', 'setup', 'revise', 'prove'].includes(frozen.workflow));
});
