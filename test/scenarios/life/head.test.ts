import { expect, test } from 'vitest';
import { launch } from '../../cli/terminal.ts';
import { codeOf, HONEST, PASS, QUICK, RULINGS, TESTS, testOf } from '../../support/doubling.ts';
import { blocked, fork, report, write } from '../../support/model/turns.ts';
import { HANDOFF, recordAt } from '../../support/scenario.ts';
import { checkOn, concluded, noting, planning, proposed, reproved, storyOf, useNotes } from './support.ts';

const { stage, scenario, opened } = useNotes();

/** What the run's page and the terminal are given. */
async function shownOf({ fullName }) {
  const runs = async (...args) => (await launch(['runs', '--app', ...args], stage.dataDir, stage.env).ended).stdout;
  const { id } = JSON.parse(await runs('--json')).runs.find(({ repository }) => repository === fullName);
  return runs(`${id}.1`);
}

test.concurrent('a revision’s behaviour becomes a criterion, and each commit says what it did', async () => {
  const HELD = 'test/double-large.test.js';
  const added = "test('a negative one', () => assert.equal(numbers.double(-55), -110));\n";
  const canaries = [...TESTS.canaries, { criterion: 'AC-3', path: HELD, old: '-110', new: '-111' }];
  const revising = (body, summary) => fork([write('src/numbers.js', codeOf(body)), report({ summary })]);
  const { repo, issue, script } = await scenario({
    config: QUICK,
    roles: {
      tester: [
        HONEST.tester,
        fork([
          write(HELD, testOf('double', 4321, 8642) + added),
          report({ ...TESTS, canaries, new_criteria: [{ assert: 'A negative number is doubled' }] }),
        ]),
        // This one names no criterion, so the maintainer's words stand for it.
        fork([write('test/double.test.js', testOf('double', '"2"', 4)), report({ ...TESTS, canaries })]),
      ],
      implementer: [
        HONEST.implementer,
        revising('2 * n', 'Doubles negative numbers. They were refused.'),
        revising('2 * Number(n)', 'Doubles numbers that are given as text.'),
      ],
    },
  });
  await issue.label('generate');
  const pull = await proposed(repo);
  expect(pull.body.split('\n').length).toBeLessThan(60);
  expect(pull.body).not.toContain('$ node');
  expect(checkOn(repo, pull.headSha).output.text).toContain('$ node --test test/double.test.js');

  await reproved(pull, () => pull.comment('/revise Negative numbers too.'));
  await reproved(pull, () => pull.comment('/revise Take text too.'));
  expect(repo.git.lines(['log', '--reverse', '--format=%s', `main..${pull.head}`])).toEqual([
    'feat: Double a number',
    'feat: Doubles negative numbers',
    'feat: Doubles numbers that are given as text',
  ]);
  expect(pull.body).toMatch(/Adds `double`.*- Doubles negative numbers\..*- Doubles numbers that are given as text\./s);
  expect(pull.body).toMatch(/✅ \*\*AC-3\*\* A negative number is doubled\n +Held-out tests pass/);
  expect(pull.body).toMatch(/➖ \*\*AC-4\*\* .*Take text too\./);
  expect(recordAt(repo, pull.head, 'tickets/T-0001').body).toContain('- assert: A negative number is doubled');
  expect(script.forks('acceptance-tester')[1].brief).toContain('AC-3 (assert): A negative number is doubled');
});

test.concurrent('a push that breaks a criterion takes its tick, and no model’s word outlives it', async () => {
  const acceptance_criteria = [{ exec: 'test -s notes/plots.md' }, { assert: 'The note is clear' }];
  const { repo, issue, pull } = await opened({
    roles: {
      planner: planning({ acceptance_criteria }),
      'acceptance-tester': fork(report({ ...PASS, criteria: RULINGS })),
    },
  });
  await pull.editInBrowser((body) => `${body}\n\nMy note.`);
  const broken = await repo.commit(pull.head, { 'notes/plots.md': '' });
  await concluded(repo, () => broken, 'failure');
  for (const text of [pull.body, checkOn(repo, broken).output.summary]) {
    expect(text).not.toMatch(/Tried by a model|sprintwright verify|Closes #1/);
    expect(text).toMatch(
      new RegExp(`${broken.slice(0, 7)} is not proved.*❌ \\*\\*AC-1.*➖ \\*\\*AC-2.*❌ criteria`, 's'),
    );
  }
  expect(pull.body).toMatch(/Part of #1.*My note\.$/s);
  expect(await shownOf(repo)).toMatch(/is not proved.*AC-1 +failed.*AC-2 +not proved/s);

  await reproved(pull, async () => {
    const mended = await repo.commit(pull.head, { 'notes/plots.md': 'By hand.\n' });
    await stage.github.until(() => pull.headSha !== mended);
  });
  expect(pull.body).toMatch(/✅ \*\*AC-1.*➖ \*\*AC-2.*No model has tried or read those.*Closes #1/s);
  expect(issue.body).toBe(storyOf('plots'));
});

test.concurrent('a revision that escalates leaves no tick, and its merge meets no item', async () => {
  const executor = [noting(), fork([write('notes/plots.md', ''), blocked('I cannot go on.')])];
  const { repo, issue, pull } = await opened({ roles: { 'ticket-executor': executor } });
  await pull.comment('/revise Start again.');
  await issue.nextComment(HANDOFF);
  const check = await stage.github.until(() => checkOn(repo, pull.headSha));
  expect(check.conclusion).toBe('failure');
  for (const text of [pull.body, check.output.summary, await shownOf(repo)]) {
    expect(text).not.toMatch(/✅|exit 0|criteria +pass|nothing to doubt/);
    expect(text).toContain(`${pull.headSha.slice(0, 7)} is not proved`);
  }
  expect(pull.body).toContain('Part of #1');

  await pull.merge();
  await stage.github.until(() => issue.labels.length === 0);
  expect([issue.state, issue.body]).toEqual(['open', storyOf('plots')]);
});
