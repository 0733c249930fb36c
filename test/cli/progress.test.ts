import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { expect, onTestFinished, test } from 'vitest';
import { testOf } from '../support/doubling.ts';
import { cleanEnv, PROGRAM } from '../support/program.ts';
import { CONFIG, useProjects } from './terminal.ts';

const project = useProjects();

test('the terminal and the run’s page show the step that `prepare` is in', async () => {
  const { start, story, env } = project({ files: { [CONFIG]: 'setup: "sleep 600 # <b>"\n' } });
  const pages = spawn(process.execPath, [PROGRAM, 'pages'], { env: { ...cleanEnv(), ...env } });
  onTestFinished(() => void pages.kill('SIGINT'));
  const url = String(await once(pages.stdout, 'data')).trim();
  const run = start(['run', story]);
  const page = async () => (await fetch(`${url}runs/${run.runId()}.1`)).text();
  try {
    await expect.poll(page, { timeout: 120_000, interval: 250 }).toMatch(/sleep 600 # &lt;b&gt;.*>for .+ s</);
  } finally {
    run.signal('SIGINT');
  }
  expect((await run.ended).stderr).toMatch(/^prepare\n( {2}.*\n)* {2}.*sleep 600/m);
  expect(await page()).not.toContain('sleep 600');
});

test('`/sprint setup` shows its steps, and leaves the file on a branch', async () => {
  const { cli, story, git } = project({ files: { 'test/negate.test.js': testOf('negate', 1, -1) } });
  const { code, json, stderr } = await cli(['run', story, '/sprint setup', '--json']);
  expect([code, json]).toMatchObject([0, { branch: 'ticket-setup-main', report: expect.stringContaining('passes') }]);
  expect(stderr).toMatch(/^prepare\n {2}\S/m);
  expect(git('show', `${json.branch}:${CONFIG}`)).toMatch(/^proof: \{hunkMinutes: 0\}\n.*checks:/s);
});
