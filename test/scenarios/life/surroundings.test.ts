import { expect, test } from 'vitest';
import { CHAIN_ROLES } from '../../support/chains.ts';
import { CRUCIBLE, caseText, scoring } from '../../support/crucible.ts';
import { QUICK, testOf } from '../../support/doubling.ts';
import { blocked, fork, report, write } from '../../support/model/turns.ts';
import { HANDOFF, recordAt } from '../../support/scenario.ts';
import { commitsOf, held, LEAN, noting, proposed, reproved, statusOf, useNotes, verifyClone } from './support.ts';

const { stage, scenario, notes } = useNotes();

const CI = '.github/workflows/ci.yml';
const repliesIn = (handoff: string) => handoff.match(/(?<=^ *)\/escalate \w+$/gm);

/** A sprint that has reached the role that writes code, and waits there. */
async function underWay(options: Parameters<typeof notes>[0] = {}, executor = noting()) {
  const { fork: waiting, asked, release } = held(executor);
  const made = await notes({ ...options, roles: { 'ticket-executor': [waiting, noting('Both.')] } });
  await made.issue.label('generate');
  await asked;
  return { ...made, release };
}

test.concurrent('a workflow file and the sprint’s own file change on the base, which is then renamed with git', async () => {
  const { repo, release } = await underWay({ files: { [CI]: 'on: push\n' } });
  const tip = await repo.commit('main', { [CI]: 'on: [push]\n', 'notes/plots.md': 'Theirs.\n' });
  await repo.renameBranch('main', 'trunk');
  repo.renamedBranches.clear();
  release();
  const pull = await proposed(repo);
  expect(pull.base).toBe('trunk');
  expect(recordAt(repo, pull.head, 'sprints/S-0001').proof.base).toBe(tip);
  expect([repo.git.lines(['rev-parse', `${pull.head}^@`]), repo.file(pull.head, 'notes/plots.md')]).toEqual([
    [tip],
    'Both.\n',
  ]);
});

test.concurrent('work that cannot be pushed for a changed workflow file offers no resume, and an abort saves it', async () => {
  const asking = fork([write('notes/plots.md', 'Half.\n'), blocked('Which plots?')]);
  const { repo, issue, release } = await underWay({ files: { [CI]: 'on: push\n' } }, asking);
  const tip = await repo.commit('main', { [CI]: 'on: [push]\n' });
  release();
  const handoff = await issue.nextComment(HANDOFF);
  expect(handoff).toContain('none is pushed');
  expect(handoff).not.toMatch(/resume|branch stays/);
  await issue.comment('/escalate abort');
  const branch = 'ticket-T-0001-explain-plots';
  expect(await issue.nextComment('The sprint was aborted')).toContain(branch);
  expect([repo.tip(`${branch}^`), repo.file(branch, 'notes/plots.md')]).toEqual([tip, 'Half.\n']);
});

test.concurrent('the default branch and the repository are renamed, the old name is reused, and a commit is taken out', async () => {
  const { repo, issue, release } = await underWay({ files: { 'leaked.txt': 'Taken out.' } });
  const { name } = repo;
  const tree = repo.git.writeTree('main', [{ path: 'leaked.txt', sha: null }]);
  const tip = repo.git.writeCommit({ tree, parents: [], message: 'Again\n', author: repo.identity('maintainer') });
  await repo.moveRef('refs/heads/main', tip, 'maintainer');
  await repo.renameBranch('main', 'trunk');
  repo.rename(`${name}-renamed`);
  const other = Object.assign(stage.github.createRepository({ name, files: { 'other.txt': '' } }), { isPublic: true });
  const theirs = await other.openIssue({ title: 'Another issue of the same number' });
  release();
  const pull = await proposed(repo);
  expect([pull.base, repo.tip(`${pull.head}^`), repo.file(pull.head, 'leaked.txt')]).toEqual(['trunk', tip, undefined]);
  expect(await statusOf(issue)).toContain('S-0001');
  await pull.merge();
  await issue.nextComment('All items are done');
  expect([other.branches(), theirs.comments]).toEqual([['main'], []]);
});

test.concurrent('`baseBranch` is renamed during a sprint, and we close the issue that GitHub leaves open', async () => {
  const executor = held(noting());
  const { repo, issue } = await notes({ config: 'baseBranch: develop', roles: { 'ticket-executor': executor.fork } });
  await repo.commit('develop', { 'ahead.txt': 'Only here.' });
  await issue.label('generate');
  await executor.asked;
  await repo.renameBranch('develop', 'next');
  executor.release();
  const pull = await proposed(repo);
  expect(pull.base).toBe('next');
  await pull.merge();
  await issue.nextComment('All items are done');
  await stage.github.until(() => issue.state === 'closed', 30_000);
  expect([issue.stateReason, issue.body]).toEqual(['completed', expect.stringContaining('[x]')]);
});

test.concurrent('an issue is transferred: the run ends and says why, even when the news comes late', async () => {
  const { github } = stage;
  const { repo, issue, release } = await underWay();
  const target = Object.assign(github.createRepository({ name: 'elsewhere', files: { a: '' } }), { isPublic: true });
  github.dropDeliveries({ event: 'issues', action: 'transferred' });
  const moved = await issue.transfer(target);
  release();
  const hasLooked = () =>
    github.requests.some(
      ({ method, path, status }) => `${method} ${path} ${status}` === `GET /repos/${repo.fullName}/issues/1 301`,
    );
  await github.until(() => hasLooked() || repo.pulls[0]);
  const late = github.deliveries.find(({ payload }) => payload.action === 'transferred');
  if (late) await github.redeliver(late);
  expect(repo.pulls).toEqual([]);
  expect(await moved.nextComment('was transferred')).toContain(`\`${repo.fullName}\` ended`);
  expect(repo.pulls).toEqual([]);
});

test.concurrent('a new `branchTemplate` cures a refused push, a person’s spec is joined, and a gone issue is told', async () => {
  const SPEC = '.agent-core/specs/plots-spec.md';
  const spec = (first: string, last: string) => `${first}\n\n\n\n\n${last}\n`;
  const { repo, issue, release } = await underWay({ files: { [SPEC]: spec('One.', 'Two.') } });
  repo.rules = [{ type: 'creation', branches: /^ticket/ }];
  release();
  await issue.nextComment(HANDOFF);
  await repo.commit('main', { '.github/sprintwright.yml': `${LEAN}branchTemplate: feature/{id}` });
  await issue.comment('/escalate retry');
  const pull = await proposed(repo);
  expect(pull.head).toBe('feature/T-0001');

  await reproved(pull, () => repo.commit(pull.head, { [SPEC]: spec('Mine.', 'Two.') }));
  await reproved(pull, () => repo.commit('main', { [SPEC]: spec('One.', 'Theirs.'), 'notes/plots.md': 'Theirs.\n' }));
  expect(repo.file(pull.head, SPEC)).toBe(spec('Mine.', 'Theirs.'));

  const commits = commitsOf(pull);
  await repo.commit('main', { [SPEC]: spec('Not mine.', 'Theirs.') });
  const handoff = await issue.nextComment(HANDOFF);
  expect(handoff).toContain(`no role may change: \`${SPEC}\``);
  expect(repliesIn(handoff)).toEqual(['/escalate resume', '/escalate skip', '/escalate abort']);
  expect(commitsOf(pull)).toEqual(commits);

  await issue.delete();
  await pull.nextComment('its issue was deleted');
});

test.concurrent('a pull request that cannot be opened offers only what helps, though its branch is deleted', async () => {
  const { repo, issue } = await notes();
  stage.github.fault({ method: 'POST', path: new RegExp(`${repo.name}/pulls$`), status: 403 });
  await issue.label('generate');
  expect(repliesIn(await issue.nextComment(HANDOFF))).toEqual(['/escalate retry', '/escalate skip', '/escalate abort']);
  await repo.deleteBranch('ticket-T-0001-explain-plots');
  await issue.comment('/escalate retry');
  expect(repo.file((await proposed(repo)).head, 'notes/plots.md')).toBe('First.\n');
});

test.concurrent('a /refactor pull request conflicts in a test file', async () => {
  const path = 'test/negate.test.js';
  const resolving = (...calls) => fork([...calls, report({ summary: 'Keeps both.', no_tests: 'Only a conflict.' })]);
  const { repo, issue, script } = await scenario({
    config: QUICK,
    files: { [path]: testOf('negate', 1, -1) },
    roles: { ...CHAIN_ROLES, tester: [resolving(), resolving(write(path, testOf('negate', 4, -4)))] },
  });
  await issue.comment('/refactor');
  const pull = await proposed(repo);
  await reproved(pull, () => repo.commit(pull.head, { [path]: testOf('negate', 2, -2) }));
  await reproved(pull, () => repo.commit('main', { [path]: testOf('negate', 3, -3) }));
  expect(repo.file(pull.head, path)).toBe(testOf('negate', 4, -4));
  expect(script.forks('tester')[1]?.brief).toContain(`Conflict markers are left in ${path}`);
  expect(script.forks('researcher')).toHaveLength(1);
  expect(await verifyClone(pull)).toContain('Verified: every gate holds');
});

test.concurrent('two crucible pull requests merge without a conflict, though a workflow file has changed', async () => {
  const MEMORY = '.crucible/memory.md';
  const drafting = fork(({ brief }) => {
    const [, iteration] = /This is iteration (\d+)/.exec(brief) ?? [];
    const name = brief.includes('The second guide') ? 'SECOND' : 'FIRST';
    return [write(`${name}.md`, `Draft ${iteration}\n`), report({ title: `Add ${name}`, summary: 'A guide.' })];
  });
  const reflecting = held(CRUCIBLE['self-reflector']);
  const { repo, issue } = await scenario({
    config: QUICK,
    files: { '.crucible/config.md': caseText('en/config.md'), [MEMORY]: caseText('en/memory.md'), [CI]: 'on: push\n' },
    roles: {
      ...CRUCIBLE,
      'crucible-generator': drafting,
      evaluator: scoring([0.3, 1], [1]),
      'self-reflector': [reflecting.fork, fork(report({ root_cause: 'A second cause.', changes: ['Look'] }))],
    },
  });
  await issue.comment('/crucible run');
  await reflecting.asked;
  const tip = await repo.commit('main', { [CI]: 'on: [push]\n' });
  reflecting.release();
  const first = await repo.nextPull();
  expect(repo.tip(`${first.head}^`)).toBe(tip);
  await (await repo.openIssue({ title: 'The second guide', body: 'The second guide' })).comment('/crucible run');
  const second = await repo.nextPull();
  await first.merge();
  await second.merge();
  expect(repo.file('main', MEMORY)).toContain('Draft 1 was not checked.');
  expect(repo.file('main', '.crucible/lessons/T-0002.json')).toContain('A second cause.');
});
