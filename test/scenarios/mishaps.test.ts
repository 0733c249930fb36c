import { expect, test } from 'vitest';
import { DOCS, HONEST, PASS, QUICK, STORY, TESTS, writeTests } from '../support/doubling.ts';
import { blocked, fork, report } from '../support/model/turns.ts';
import { HANDOFF, recordAt, useStage } from '../support/scenario.ts';

const { stage, scenario } = useStage();

test.concurrent('while the tester’s list of held-out files is wrong, none of its files is pushed', async () => {
  const mistaken = { ...TESTS, held_out: { ...TESTS.held_out, paths: ['../double-large.test.js'] } };
  const tester = [fork([...writeTests, report(mistaken)]), fork(blocked('Which files?'))];
  const { repo, issue } = await scenario({ config: QUICK, roles: { tester } });
  await issue.label('generate');
  expect(await issue.nextComment(HANDOFF)).toContain('Which files?');

  const branch = 'ticket-T-0001-double-a-number';
  expect(recordAt(repo, branch, 'sprints/S-0001').verdict).toBe('ESCALATED');
  expect(repo.file(branch, 'test/double-large.test.js')).toBeUndefined();
  expect(repo.git.run(['log', '-1', '--format=%B', branch])).toContain('Co-Authored-By: ');
});

test.concurrent('a proved commit stays the head when the pull request cannot be opened, or a revision is blocked', async () => {
  const executor = [DOCS['ticket-executor'], fork(blocked('Shorter than what?'))];
  const { repo, issue } = await scenario({ config: QUICK, roles: { ...DOCS, 'ticket-executor': executor } });
  const fault = stage.github.fault({ method: 'POST', path: new RegExp(`${repo.name}/pulls$`), status: 403, times: 1 });
  await issue.label('generate');
  expect(await issue.nextComment(HANDOFF)).toContain('`open-pull`');
  fault.clear();
  await issue.comment('/escalate retry');
  const pull = await repo.nextPull();
  await stage.github.until(() => repo.checkRuns[0]);

  await pull.comment('/revise Make it shorter.');
  expect(await issue.nextComment(HANDOFF)).toContain('Shorter than what?');
  expect(repo.git.lines(['rev-list', `main..${pull.head}`])).toHaveLength(1);
  expect(recordAt(repo, pull.head, 'sprints/S-0001').verdict).toBe('PASS');
});

test.concurrent('a merge during a renegotiation meets the merged contract’s item, not the new one’s', async ({
  expect,
}) => {
  const roles = {
    planner: [DOCS.planner, fork({ hang: true })],
    'ticket-executor': [DOCS['ticket-executor'], fork(blocked('That needs another contract.'))],
  };
  const { repo, issue, script } = await scenario({ config: QUICK, roles });
  await issue.label('generate');
  const pull = await repo.nextPull();
  await stage.github.until(() => repo.checkRuns[0]);
  await pull.comment('/revise Do something else.');
  await issue.nextComment(HANDOFF);
  await issue.comment('/escalate renegotiate');
  await expect.poll(() => script.forks('planner').length, { timeout: 300_000 }).toBe(2);

  await pull.merge();
  await issue.nextComment('All items are done');
  expect(issue.body).toContain('- [x] A number can be doubled');
});

test.concurrent('a retry grants a whole budget, however far one reply overshot the last', async () => {
  const costly = fork(async (request) => ({
    calls: [await HONEST.planner(request)],
    usage: { output_tokens: 500_000 },
  }));
  const fenced = fork(report({ ...PASS, summary: '```\n@team ![](https://example.com/a.png)\n```' }));
  const { issue } = await scenario({ config: QUICK, roles: { planner: costly, 'contract-reviewer': fenced } });
  await issue.comment('/generate --dry-run --budget=1');
  expect(await issue.nextComment(HANDOFF)).toMatch(/The budget is spent: .*5\.00 of .*1\.00/);
  await issue.comment('/escalate retry');
  await issue.nextComment('## Dry run');
  expect(await issue.nextComment('## Contract')).toContain('\n\n```\n@team');
});

test.concurrent('issues that wait for each other are an error, and a retry reads a maintainer’s edit', async () => {
  const { repo, issue } = await scenario({ config: QUICK, body: `Depends on #2\n\n${STORY}` });
  const other = await repo.openIssue({ title: 'Halve numbers', body: 'Blocked by #1' });
  await issue.comment('/generate --dry-run');
  await issue.nextComment('depend on each other: `#1` → `#2` → `#1`');

  await other.edit({ body: 'No dependencies.' });
  await issue.comment('/generate --dry-run');
  expect(await issue.nextComment(HANDOFF)).toContain('unfinished work: #2');
  await issue.edit({ body: STORY });
  await issue.comment('/escalate retry');
  await issue.nextComment('## Dry run');
});

test.concurrent('a role is told why a check already fails', async () => {
  const config = 'setup: "true"\nchecks: {lint: "seq 20; exit 1"}\n';
  const { issue, script } = await scenario({ config });
  await issue.comment('/generate --dry-run');
  await issue.nextComment('## Dry run');
  const { brief } = script.forks('planner')[0];
  expect(brief).toMatch(/lint: seq 20; exit 1\n {2}It already fails .* From its output:\n {4}1\n.* {4}20\n/s);
});

test.concurrent('a role is told which tests and files already fail, in place of the output', async () => {
  const lint = 'echo src/numbers.js:1:1: error: Too short [short]; exit 1';
  const run = 'echo TAP version 13; echo ok 1 - adds; echo not ok 2 - rounds; echo 1..2; exit 1';
  const { issue, script } = await scenario({ config: `setup: "true"\nchecks: {test: "${run}", lint: "${lint}"}\n` });
  await issue.comment('/generate --dry-run');
  await issue.nextComment('## Dry run');
  const { brief } = script.forks('planner')[0];
  expect(brief).toContain('forbids only new failures. It fails on `rounds`.\n');
  expect(brief).toContain('It fails on `src/numbers.js`.\n');
  expect(brief).not.toContain('From its output');
});
