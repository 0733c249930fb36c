import { expect, test } from 'vitest';
import { codeOf, HONEST, implementing } from '../support/doubling.ts';
import { blocked, fork } from '../support/model/turns.ts';
import { useProjects } from './terminal.ts';

const project = useProjects();
const NO_KEY = { env: { ANTHROPIC_API_KEY: undefined } };

test('a run that waits keeps waiting through replies that cannot move it, and a retry carries it on', async () => {
  const { story, outside, cli, script } = project({
    roles: { planner: [fork(blocked('Integers, or any number?')), HONEST.planner] },
  });
  const first = await cli(['run', story, '--dry-run', '--json']);
  const { run, report, replies } = first.json;
  expect([first.code, first.json.status]).toEqual([3, 'waiting']);
  expect(report).toMatch(/## \/generate Escalation.*Integers, or any number/s);
  expect(replies).toContain('/escalate retry');

  const misplaced = await cli(['reply', run, '/escalate resume', '--json'], NO_KEY);
  expect([misplaced.code, misplaced.json]).toMatchObject([3, { status: 'waiting', replies }]);
  expect(misplaced.json.report).toMatch(/does not apply.*\/escalate retry/s);
  const keyless = await cli(['reply', run, '/escalate retry'], NO_KEY);
  expect([keyless.code, keyless.stderr]).toEqual([1, expect.stringContaining('ANTHROPIC_API_KEY')]);

  const retried = await cli(['reply', run, '/escalate retry Any number.', '--json'], { cwd: outside });
  expect([retried.code, retried.json]).toMatchObject([0, { run, status: 'done', replies: [] }]);
  expect(script.forks('planner')[1].brief).toContain('Any number.');

  const late = await cli(['reply', run, '/escalate retry']);
  expect([late.code, late.stderr]).toEqual([2, expect.stringContaining('has ended')]);
});

test('plain words answer a run that waits, but never end it', async () => {
  const { story, cli, script } = project({
    roles: { planner: [fork(blocked('Integers, or any number?')), HONEST.planner] },
  });
  const { run } = (await cli(['run', story, '--dry-run', '--json'])).json;
  const abort = await cli(['reply', run, 'abort it', '--json']);
  expect([abort.code, abort.json.report]).toEqual([3, expect.stringContaining('`/escalate abort`')]);

  const answered = await cli(['reply', run, 'Any', 'number.', '--json']);
  expect([answered.code, answered.stderr]).toEqual([0, expect.stringContaining('with your words as the answer')]);
  expect(script.forks('planner')[1].brief).toContain('Any number.');
});

test('after a manual fix on the branch, /escalate resume proves that head', async () => {
  const { story, git, commit, cli } = project({
    roles: { 'ticket-executor': [implementing('n * 3'), fork(blocked('I cannot find the fault.'))] },
  });
  const { run, branch } = (await cli(['run', story, '--force-tier=T1', '--json'])).json;
  git('checkout', branch);
  commit({ 'src/numbers.js': codeOf('n * 2') });
  const fix = git('rev-parse', 'HEAD');

  const onBranch = await cli(['reply', run, '/escalate resume']);
  expect([onBranch.code, onBranch.stdout]).toEqual([3, expect.stringContaining('git switch')]);
  expect(git('rev-parse', 'HEAD')).toBe(fix);

  git('checkout', 'main');
  const { code, json } = await cli(['reply', run, '/escalate resume', '--json']);
  expect([code, json]).toMatchObject([0, { status: 'done', branch }]);
  expect(git('merge-base', fix, branch)).toBe(fix);
  expect(git('show', `${branch}:src/numbers.js`)).toContain('n * 2');
});

test('a second terminal with no key can ask for the status, and stop the run', async () => {
  const { story, start, cli, script } = project({ roles: { planner: fork({ hang: true }) } });
  const first = start(['run', story, '--json']);
  await expect.poll(() => script.requests.length, { timeout: 120_000 }).toBe(1);
  const run = first.runId();

  const status = await cli(['reply', run, '/sprint status', '--json'], NO_KEY);
  expect([status.code, status.json]).toMatchObject([
    0,
    { status: 'working', report: expect.stringContaining('in `contract`') },
  ]);
  const stop = await cli(['reply', run, '/sprint stop', '--json'], NO_KEY);
  expect([stop.code, stop.json.status]).toEqual([0, 'stopped']);
  expect((await first.ended).json).toMatchObject({ status: 'stopped', report: expect.stringContaining('stopped') });
});

test('an unknown run is wrong usage', async () => {
  const { code, stderr } = await project().cli(['reply', 'run-00000000', '/escalate retry']);
  expect([code, stderr]).toEqual([2, expect.stringContaining('There is no run run-00000000')]);
});
