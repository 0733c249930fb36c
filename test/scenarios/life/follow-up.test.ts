import { expect, test } from 'vitest';
import { CONTRACT, codeOf, FILES, HONEST, QUICK, TESTS, testOf } from '../../support/doubling.ts';
import { bash, blocked, fork, report, write } from '../../support/model/turns.ts';
import { HANDOFF, heldOutAt, recordAt } from '../../support/scenario.ts';
import {
  checkOn,
  commitsOf,
  concluded,
  held,
  inReview,
  noting,
  proposed,
  reproved,
  storyOf,
  useNotes,
  verifyClone,
} from './support.ts';

const { stage, scenario, opened, requestsOf } = useNotes();

test.concurrent('a T2 sprint makes few writes, and each side resolves its own conflicts', async () => {
  const theirTest = testOf('negate', 1, -1);
  const resolved = `${testOf('double', 2, 4)}test('negate', () => assert.equal(numbers.negate(1), -1));\n`;
  const half = 'export const halve = (n) => n / 2;\n';
  const roles = {
    tester: [HONEST.tester, fork([write('test/double.test.js', resolved), report(TESTS)])],
    implementer: [
      HONEST.implementer,
      fork([write('src/numbers.js', codeOf('n * 2') + half), report({ summary: 'Keeps both.' })]),
    ],
  };
  const { repo, issue, script } = await scenario({ config: QUICK, roles });
  await issue.label('generate');
  const pull = await proposed(repo);
  await issue.nextComment('to be reviewed');
  const writes = requestsOf(repo).filter(({ method, path }) => method !== 'GET' && path.startsWith('/repos/'));
  const edits = writes.filter(({ method }) => method === 'PATCH');
  // A reaction, two comments, a tree, a commit, a branch, the pull request and its check.
  expect(writes.length - edits.length).toBe(8);

  await reproved(pull, () =>
    repo.commit('main', { 'test/double.test.js': theirTest, 'src/numbers.js': FILES['src/numbers.js'] + half }),
  );
  expect(repo.file(pull.head, 'test/double.test.js')).toBe(resolved);
  expect(repo.file(pull.head, 'src/numbers.js')).toBe(codeOf('n * 2') + half);
  expect(script.forks('tester')[1]?.brief).toContain('src/numbers.js\ntest/double.test.js');
  expect(await verifyClone(pull)).toContain('Verified: every gate holds');
});

test.concurrent('each item needs a criterion, and held-out tests stay held out through a revision and a repair', async () => {
  const HELD = 'test/double-large.test.js';
  const claimed = { ...CONTRACT, dod_items: [1, 2] };
  const acceptance_criteria = CONTRACT.acceptance_criteria.map((one, index) => ({ ...one, items: [index + 1] }));
  const added = 'test/double-negative.test.js';
  const holding = (...paths: string[]) =>
    report({ ...TESTS, held_out: { paths: [HELD, ...paths], command: `node --test ${HELD} ${added}` } });
  const seen: string[] = [];
  const looking = (...calls) =>
    fork(bash('ls test; git log --all -p'), ({ toolResults }) => {
      seen.push(toolResults.at(-1)?.text ?? '');
      return calls;
    });
  const { repo, issue, script } = await scenario({
    config: QUICK,
    body: storyOf('Two', 'Any'),
    roles: {
      planner: fork(report(claimed), report({ ...claimed, acceptance_criteria })),
      tester: [
        HONEST.tester,
        fork([write(added, testOf('double', -5555, -11110)), holding(added, 'test/double.test.js')], holding(added)),
        fork([write(added, testOf('double', -6666, -13332)), holding(added)]),
      ],
      implementer: [
        HONEST.implementer,
        looking(write('src/numbers.js', codeOf('n + n')), report({ summary: 'Adds instead.' })),
        looking(write('src/numbers.js', codeOf('2 * n')), blocked('Enough.')),
      ],
    },
  });
  await issue.label('generate');
  const pull = await proposed(repo);
  expect(pull.body).toMatch(/- Two \(AC-1\)\n- Any \(AC-2\).*Closes #1/s);

  await reproved(pull, () => pull.comment('/revise Negative numbers too.'));
  expect(heldOutAt(repo, pull.head, added)).toBe(testOf('double', -5555, -11110));
  await pull.failCheck({ log: `not ok ${HELD}: wanted 8642` });
  await issue.nextComment(HANDOFF);
  expect(seen).toEqual([expect.stringContaining('double.test.js'), expect.stringContaining('double.test.js')]);
  const briefs = script.forks('implementer').map(({ brief }) => brief);
  expect(briefs[2]).toContain('not ok [held out]');
  expect([...seen, ...briefs].join()).not.toMatch(/double-large|double-negative|8642|5555|6666/);
  // Unfinished work shows no held-out test that the pull request had not shown.
  expect(repo.file(pull.head, 'src/numbers.js')).toBe(codeOf('2 * n'));
  expect(repo.git.run(['log', '--all', '--patch'])).not.toContain('-6666');
});

test.concurrent('code alone resolves a conflict in records, and a push to the base costs no write otherwise', async () => {
  const { repo, issue, pull, script } = await opened();
  await issue.nextComment('to be reviewed');
  await inReview(issue);
  const seen = requestsOf(repo).length;
  const since = () => requestsOf(repo).slice(seen);
  await repo.commit('main', { 'other.txt': 'No conflict.' });
  await stage.github.until(() => since().some(({ path }) => path.endsWith('/reviews')));
  await inReview(issue);
  expect(since().filter(({ method }) => method === 'PATCH')).toEqual([]);

  const theirs = JSON.stringify({ ticket_id: 'T-0001', title: 'Theirs', body: '', status: 'open' });
  await reproved(pull, () => repo.commit('main', { '.agent-core/tickets/T-0001.json': theirs }));
  expect(repo.file(pull.head, '.agent-core/tickets/T-0001.json')).toBe(theirs);
  expect(recordAt(repo, pull.head, 'tickets/T-0002')).toMatchObject({ title: 'Explain plots', status: 'done' });
  expect(script.forks('ticket-executor')).toHaveLength(1);
  expect(await verifyClone(pull)).toContain('Verified: every gate holds');
});

test.concurrent('conflict markers are never shipped, and a manifest is given without them', async () => {
  const manifest = (description: string) => `${JSON.stringify({ name: 'numbers', description })}\n`;
  const executor = [
    noting('First.', write('package.json', manifest('ours'))),
    fork([write('package.json', manifest('both')), report({ summary: 'Forgets the note.' })]),
    noting('Both.'),
  ];
  const { repo, pull, script } = await opened({ roles: { 'ticket-executor': executor } });
  await reproved(pull, () =>
    repo.commit('main', { 'package.json': manifest('theirs'), 'notes/plots.md': 'Theirs.\n' }),
  );
  const [, second, third] = script.forks('ticket-executor').map(({ brief }) => brief);
  expect(second).toMatch(/as the base has them.*\+.*"ours"/s);
  expect(third).toContain('Conflict markers are left in notes/plots.md');
  expect(['package.json', 'notes/plots.md'].map((path) => repo.file(pull.head, path))).toEqual([
    manifest('both'),
    'Both.\n',
  ]);
});

test.concurrent('/revise takes up remarks, a stranger’s review is refused, and closing stops the Story', async () => {
  const config =
    'pullRequest: {draft: true, labels: [bot], reviewers: [maintainer, nobody, acme/garden], signOff: true}';
  const { repo, issue, pull, script } = await opened({ config, body: storyOf('plots', 'fees') });
  expect(pull).toMatchObject({
    draft: true,
    labels: ['bot'],
    requestedReviewers: ['maintainer'],
    requestedTeams: ['garden'],
  });
  await issue.nextComment('A review could not be requested from `nobody`');
  const author = repo.git.run(['log', '-1', '--format=%an <%ae>', pull.headSha]);
  expect(repo.git.run(['log', '-1', '--format=%B', pull.headSha])).toContain(`Signed-off-by: ${author}`);

  await pull.review({ state: 'changes_requested', body: 'From a stranger.', as: 'visitor' });
  await pull.nextComment('Only people with write access');
  await pull.review({ state: 'commented', comments: [{ path: 'notes/plots.md', line: 1, body: 'A remark.' }] });
  await Promise.all([pull.unlabel('bot'), pull.edit({ title: 'A better title' })]);
  await reproved(pull, () => pull.comment('/revise Be brief.'));
  await pull.nextComment('Revising');
  expect(script.forks('ticket-executor').map(({ brief }) => brief.match(/stranger|A remark|Be brief/g))).toEqual([
    null,
    // In the conversation, and then as the request.
    expect.toSatisfy((found) => found.toSorted().join() === 'A remark,A remark,Be brief,Be brief'),
  ]);
  expect([pull.title, pull.labels, pull.reviewComments.length]).toEqual(['A better title', [], 2]);

  await pull.close();
  await issue.nextComment('closed without a merge');
  await stage.github.until(() => issue.labels.length === 0);
  await pull.comment('/revise');
  await pull.nextComment('works only on an open pull request');
  expect(issue.body).toBe(storyOf('plots', 'fees'));
});

test.concurrent('CI is repaired twice, its third failure asks a person, and a merge still ends the sprint', async () => {
  const { issue, pull, script } = await opened();
  await reproved(pull, () => pull.failCheck({ log: 'one' }));
  await reproved(pull, () => pull.failCheck({ log: 'two' }));
  await pull.failCheck({ log: 'three' });
  expect(await issue.nextComment(HANDOFF)).toContain('CI still fails after 2 repairs: ci');
  expect([script.forks('ticket-executor').length, commitsOf(pull).length]).toEqual([3, 3]);
  await pull.merge();
  await issue.nextComment('All items are done');
  expect(issue.labels).toEqual([]);
});

test.concurrent('a person’s pushes are judged and kept', async () => {
  const { repo, pull, script } = await opened();
  const first = pull.headSha;
  const broken = await repo.commit(pull.head, { 'notes/plots.md': null });
  await concluded(repo, () => broken, 'failure');
  expect(checkOn(repo, broken)?.output.summary).toContain('not proved');

  const mended = await repo.commit(pull.head, { 'notes/plots.md': 'By hand.\n', '.agent-core/MEMORY.md': 'Mine.\n' });
  await concluded(repo, () => (pull.headSha === mended ? '' : pull.headSha), 'success');
  expect(commitsOf(pull)).toEqual([first, broken, mended, pull.headSha]);
  expect(
    repo.git.lines(['diff', '--name-only', mended, pull.headSha]).filter((path) => !/T-0001|S-0001/.test(path)),
  ).toEqual([]);

  const record = JSON.stringify(recordAt(repo, pull.head, 'sprints/S-0001'));
  const formatted = await repo.commit(
    pull.head,
    { '.agent-core/sprints/S-0001.json': record },
    { as: 'formatter[bot]' },
  );
  await concluded(repo, () => formatted, 'success');
  expect(pull.headSha).toBe(formatted);

  const base = await repo.commit('main', { 'other.txt': 'No conflict.' });
  const tree = repo.git.mergedTree(base, formatted) ?? '';
  const rebased = repo.git.writeCommit({
    tree,
    parents: [base],
    message: 'All\n',
    author: repo.identity('maintainer'),
  });
  await repo.moveRef(`refs/heads/${pull.head}`, rebased, 'maintainer');
  await concluded(repo, () => (pull.headSha === rebased ? '' : pull.headSha), 'success');
  expect(commitsOf(pull)).toEqual([rebased, pull.headSha]);
  expect(recordAt(repo, pull.head, 'sprints/S-0001').proof.base).toBe(base);
  expect(repo.file(pull.head, '.agent-core/MEMORY.md')).toBe('Mine.\n');
  await stage.github.until(() => repo.checkRuns.every(({ conclusion }) => conclusion));
  expect(script.forks('ticket-executor')).toHaveLength(1);
});

test.concurrent('a push during a revision is kept, and the revision is made again on top of it', async () => {
  const revision = held(noting('Revised.'));
  const executor = [noting(), revision.fork, noting('By hand, and revised.')];
  const { repo, pull, script } = await opened({ roles: { 'ticket-executor': executor } });
  const first = pull.headSha;
  await pull.review({ state: 'commented', body: '/revise Say more.' });
  await revision.asked;
  const theirs = await repo.commit(pull.head, { 'notes/plots.md': 'By hand.\n' });
  await reproved(pull, async () => revision.release());
  expect(commitsOf(pull)).toEqual([first, theirs, pull.headSha]);
  expect(script.forks('ticket-executor')[2]?.brief).toMatch(/Say more.*replaced ours of:\nnotes\/plots.md/s);
  expect(checkOn(repo, first)?.conclusion).toBe('success');
});

test.concurrent('a pull request follows a new base, and a merge does not wait for a revision', async () => {
  const revision = held(noting());
  const { repo, issue, pull } = await opened({
    roles: { 'ticket-executor': [noting(), noting('Both.'), revision.fork] },
  });
  await repo.commit('release', { 'notes/plots.md': 'Theirs.\n' });
  await reproved(pull, () => pull.retarget('release'));
  expect(recordAt(repo, pull.head, 'sprints/S-0001').proof.base).toBe(repo.tip('release'));
  await pull.comment('/revise');
  await revision.asked;
  await pull.merge();
  await issue.nextComment('All items are done');
  expect(repo.pulls).toHaveLength(1);
});
