import { expect, test } from 'vitest';
import { QUICK, testOf } from '../../support/doubling.ts';
import { addCheckRun, rerequest } from '../../support/github/check-run.ts';
import { enqueue } from '../../support/github/merge-queue.ts';
import { reportStatus } from '../../support/github/status.ts';
import {
  checkOn,
  commitsOf,
  concluded,
  inReview,
  noting,
  proposed,
  reproved,
  saidOn,
  useNotes,
} from '../life/support.ts';

const { stage, scenario, opened } = useNotes();
const subjectOf = (repo, commit: string) => repo.git.lines(['log', '-1', '--format=%s', commit])[0];

test.concurrent('the repository’s convention is followed from the start, and a refused title is mended with no model', async () => {
  const commitlint = { extends: ['@commitlint/config-conventional'] };
  const { repo, pull, script } = await opened({ files: { '.commitlintrc.json': JSON.stringify(commitlint) } });
  expect([pull.title, subjectOf(repo, pull.headSha)]).toEqual(['docs: explain plots', 'docs: explain plots']);
  const paid = script.replies;

  await pull.failCheck({
    name: 'PR title',
    log: '##[error]No scope found in pull request title "docs: explain plots".',
  });
  await pull.nextComment('the title is now');
  expect(pull.title).toBe('docs(notes): explain plots');
  await pull.failCheck({ name: 'commitlint', log: '✖   scope may not be empty [scope-empty]\n##[error]Exit 1' });
  await pull.nextComment('we never rewrite commits');
  expect([script.replies, commitsOf(pull).length]).toEqual([paid, 1]);
});

test.concurrent('what no change can mend is said once, and not repaired', async () => {
  const { repo, issue, pull, script } = await opened();
  const paid = script.replies;
  await addCheckRun(repo, { name: 'docs', head_sha: pull.baseSha, conclusion: 'failure' }, 'broken link').delivered;
  await pull.failCheck({ name: 'docs', log: 'broken link' });
  expect(await pull.nextComment('fails on the base branch too')).toContain('`docs`');
  await pull.failCheck({ name: 'deploy', log: '##[error]Input required and not supplied: token' });
  await pull.nextComment('lacks a secret');
  await reportStatus(repo, pull.headSha, { context: 'license/cla', state: 'failure' });
  await pull.nextComment('Contributor License Agreement');
  await pull.failCheck({ name: 'docs', log: 'broken link' });
  await inReview(issue);
  expect([script.replies, saidOn(pull).length]).toEqual([paid, 3]);
});

test.concurrent('a missing log is asked for again, then the annotations count, then a person is told', async () => {
  const { repo, pull, script } = await opened({ roles: { 'ticket-executor': [noting(), noting('2'), noting('3')] } });
  const logs = { method: 'GET', path: new RegExp(`${repo.name}/actions/jobs/`), status: 404 };
  stage.github.fault({ ...logs, times: 2 });
  await reproved(pull, () => pull.failCheck({ log: 'The log came late.' }));
  expect(script.forks('ticket-executor')[1].brief).toContain('The log came late.');

  stage.github.fault({ ...logs, times: 8 });
  const annotation = {
    path: 'notes/plots.md',
    start_line: 1,
    end_line: 1,
    annotation_level: 'failure',
    message: 'Too short',
  };
  const output = { title: '', summary: '', annotations: [annotation] };
  await reproved(
    pull,
    () => addCheckRun(repo, { name: 'ci', head_sha: pull.headSha, conclusion: 'failure', output }, 'Lost').delivered,
  );
  expect(script.forks('ticket-executor')[2].brief).toContain('notes/plots.md:1: Too short');

  await pull.failCheck({ log: 'Lost' });
  await pull.nextComment('no log or annotation');
  expect(script.forks('ticket-executor')).toHaveLength(3);
});

test.concurrent('a failing commit status is repaired', async () => {
  const { repo, pull, script } = await opened();
  const status = { context: 'ci/other', state: 'failure', description: 'notes/plots.md lacks a heading' } as const;
  await reproved(pull, () => reportStatus(repo, pull.headSha, status));
  expect(script.forks('ticket-executor')[1].brief).toMatch(/ci\/other\nnotes\/plots\.md lacks a heading/);
});

test.concurrent('“Re-run” and a merge queue run the gates, with no model', async () => {
  const { repo, issue, script } = await scenario({ config: QUICK });
  await issue.label('generate');
  const pull = await proposed(repo);
  const paid = script.replies;
  const named = (name: string, head: string) =>
    repo.checkRuns.filter((run) => run.name === name && run.head_sha === head);

  const group = await enqueue(pull);
  await concluded(repo, () => group, 'success');
  expect(checkOn(repo, group).output.summary).toContain('what the merge queue would merge');
  expect(saidOn(pull)).toEqual([]);

  // Each passes alone, and the two together do not.
  const ahead = await repo.commit('ahead', {
    'test/other.test.js': testOf('negate', 1, -1).replace('numbers.negate(1)', 'numbers.double ? 0 : -1'),
  });
  const clash = await enqueue(pull, ahead);
  await concluded(repo, () => clash, 'failure');
  await pull.nextComment('Failed: checks');

  await rerequest(repo, checkOn(repo, pull.headSha), 'check_suite');
  expect(await pull.nextComment('This replays the proof')).toContain('gates passed');

  const broken = await repo.commit(pull.head, { 'src/numbers.js': 'export const double = () => 0;\n' });
  await concluded(repo, () => broken, 'failure');
  await inReview(issue);
  const before = named('Sprintwright', broken).length;
  await rerequest(repo, checkOn(repo, broken));
  await stage.github.until(() => named('Sprintwright', broken)[before]?.conclusion === 'failure');
  expect(script.replies).toBe(paid);
});

test.concurrent('a merge group whose pull request has no check of ours starts nothing', async () => {
  const { repo } = await scenario({ config: QUICK });
  await repo.commit('topic', { 'other.md': 'Mine.\n' });
  const pull = await repo.openPull({ title: 'Other', head: 'topic' });
  await enqueue(pull);
  await stage.github.until(() => stage.github.requests.some(({ path }) => path.includes(`${pull.headSha}/check-runs`)));
  await pull.comment('/sprint status');
  await pull.nextComment();
  expect(repo.checkRuns).toEqual([]);
});
