import { expect, test } from 'vitest';
import { codeOf, HONEST, QUICK, TESTS, testOf } from '../../support/doubling.ts';
import { bash, fork, report, write } from '../../support/model/turns.ts';
import { heldOutAt, recordAt } from '../../support/scenario.ts';
import { proposed, reproved, useNotes, verifyClone } from './support.ts';

const { scenario } = useNotes();

const [OWN, HELD] = ['test/numbers.test.js', 'test/double-large.test.js'];
const OLD = testOf('negate', 1, -1);
const GROWN = `${OLD}test('doubles', () => assert.equal(numbers.double(2), 4));\n`;
const HIDDEN = testOf('double', 4321, 8642);
const inOwnFile = report({ ...TESTS, command: `node --test ${OWN}` });

const namesIn = (pull) => pull.files().map(({ filename }) => filename);
const outsideRecords = (pull) => namesIn(pull).filter((name) => !name.startsWith('.agent-core/'));

test.concurrent('a small fix has about 100 lines of records, folded, and its tests in the module’s own file', async () => {
  const { repo, issue } = await scenario({
    // This check passes only on a tree that has no second test file.
    config: QUICK.replace('{test: node --test}', `{test: node --test, lint: 'test "$(ls test)" = numbers.test.js'}`),
    files: { [OWN]: OLD },
    roles: { tester: fork([write(OWN, GROWN), write(HELD, HIDDEN), inOwnFile]) },
  });
  await issue.label('generate');
  const pull = await proposed(repo);

  expect(outsideRecords(pull)).toEqual(['src/numbers.js', OWN]);
  expect(heldOutAt(repo, pull.head, HELD)).toBe(HIDDEN);
  expect(recordAt(repo, pull.head, 'sprints/S-0001').affected_files).toEqual(['src/numbers.js', OWN]);
  const records = namesIn(pull).filter((name) => name.startsWith('.agent-core/'));
  expect(records).toEqual(
    ['.gitattributes', 'sprints/S-0001.json', 'tickets/T-0001.json'].map((n) => `.agent-core/${n}`),
  );
  const text = records.map((name) => repo.file(pull.head, name)).join('');
  if (process.env.SHOW_COMMENTS) console.error(text, text.split('\n').length - 1, text.length);
  expect(text.split('\n').length - 1).toBeLessThanOrEqual(105);
  expect(text.length).toBeLessThan(8000);
  expect(text).not.toMatch(/stdout|# pass/);
  expect(JSON.stringify(repo.checkRuns.at(-1)?.output)).toContain('# pass');
  expect(await verifyClone(pull)).toContain('Verified: every gate holds');
});

test.concurrent('a review moves a test file, and held-out tests outlast it, a push and a log that quotes the record', async () => {
  const seen: string[] = [];
  const looking = (body: string) =>
    fork(bash('ls -AR .agent-core test; git log --all -p'), ({ toolResults }) => {
      seen.push(toolResults.at(-1)?.text ?? '');
      return [write('src/numbers.js', codeOf(body)), report({ summary: 'Revises it.' })];
    });
  const { repo, issue, script } = await scenario({
    config: QUICK,
    files: { [OWN]: OLD },
    roles: {
      tester: [
        HONEST.tester,
        fork([bash('rm test/double.test.js'), write(OWN, GROWN)], inOwnFile),
        fork(report({ no_tests: 'They stand.' })),
      ],
      implementer: [HONEST.implementer, looking('n * 2'), looking('n + n')],
    },
  });
  await issue.label('generate');
  const pull = await proposed(repo);
  await reproved(pull, () => pull.comment(`/revise Move the new test into ${OWN}.`));
  expect(outsideRecords(pull)).toEqual(['src/numbers.js', OWN]);

  const theirs = await repo.commit(pull.head, { 'README.md': '# Numbers, doubled\n' });
  await reproved(pull, async () => {});
  expect(repo.git.run(['rev-parse', `${pull.headSha}^`])).toBe(theirs);
  await reproved(pull, () => pull.failCheck({ log: repo.file(pull.head, '.agent-core/sprints/S-0001.json') }));

  expect(outsideRecords(pull)).toEqual(['README.md', 'src/numbers.js', OWN]);
  expect(heldOutAt(repo, pull.head, HELD)).toBe(HIDDEN);
  const briefs = script.forks('implementer').map(({ brief }) => brief);
  expect(seen).toEqual([expect.stringContaining('numbers.test.js'), expect.stringContaining('numbers.test.js')]);
  expect(briefs[2]).toContain('"text": "[held out]"');
  expect([...seen, ...briefs].join()).not.toMatch(/double-large|\b(4321|8642)\b/);
  expect(await verifyClone(pull)).toContain('Verified: every gate holds');
});

test.concurrent('a held-out file that is on the branch stays there, until a person takes it off', async () => {
  const { repo, issue } = await scenario({ config: QUICK });
  await issue.label('generate');
  const pull = await proposed(repo);
  const pushing = async (files: object) => {
    await repo.commit(pull.head, files);
    await reproved(pull, async () => {});
    return [repo.file(pull.head, HELD), heldOutAt(repo, pull.head, HELD)];
  };
  expect(await pushing({ [HELD]: HIDDEN })).toEqual([HIDDEN, undefined]);
  expect(pull.body).not.toContain('stay with the proof');
  expect(await pushing({ [HELD]: null })).toEqual([undefined, HIDDEN]);
});
