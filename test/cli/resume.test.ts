import { expect, test } from 'vitest';
import { codeOf } from '../support/doubling.ts';
import { after, bash, fork, report, write } from '../support/model/turns.ts';
import { useProjects } from './terminal.ts';

const project = useProjects();

/** Starts a sprint, and returns once its executor has written the code and waits for a reply that never comes. */
async function halfWay(env = {}) {
  const executor = fork(
    write('src/numbers.js', codeOf('n * 2')),
    bash('true'),
    after({ hang: true }, report({ summary: 'Adds `double`.' })),
  );
  const given = project({ roles: { 'ticket-executor': executor } });
  const first = given.start(['run', given.story, '--force-tier=T1', '--json'], { env });
  await expect.poll(() => given.script.requests.at(-1)?.turn, { timeout: 120_000 }).toBe(2);
  return { ...given, first, run: first.runId() };
}

/** The planner's, the contract-reviewer's, the executor's three and the acceptance-tester's. */
const REPLIES = 6;

test('after SIGKILL, resume finishes the repository’s run, pays for no reply twice, and knows of the missing sandbox', async () => {
  const { first, run, cli, git, script } = await halfWay({ SPRINTWRIGHT_SANDBOX: 'none' });
  first.signal('SIGKILL');
  await first.ended;

  const { code, json } = await cli(['resume', '--json']);
  expect([code, json]).toMatchObject([0, { run, status: 'done', usage: { calls: REPLIES } }]);
  expect(script.replies).toBe(REPLIES);
  expect(git('show', `${json.branch}:src/numbers.js`)).toContain('n * 2');
  expect(git('show', `${json.branch}:.agent-core/sprints/S-0001.json`)).toContain('"sandboxed": false');
  expect(json.report).toContain('without a sandbox');
  expect(await cli(['resume'])).toMatchObject({ code: 0, stdout: 'No run of this repository was interrupted.\n' });
});

test('Ctrl-C says how to resume, which works from any folder', async () => {
  const { first, run, cli, outside, script } = await halfWay();
  first.signal('SIGINT');
  // As npm passes it on.
  first.signal('SIGTERM');
  const interrupted = await first.ended;
  expect([interrupted.code, interrupted.json.status]).toEqual([1, 'failed']);
  expect(interrupted.json.report).toContain(`sprintwright resume ${run}`);

  const { code, json } = await cli(['resume', run, '--json'], { cwd: outside });
  expect([code, json.status, script.replies]).toEqual([0, 'done', REPLIES]);
});
