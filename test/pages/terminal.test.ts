import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { get } from 'node:http';
import { join } from 'node:path';
import { beforeAll, expect, test } from 'vitest';
import { CONFIG, launch, useProjects } from '../cli/terminal.ts';
import { DOCS, QUICK } from '../support/doubling.ts';
import { bash, fork, handover, report, write } from '../support/model/turns.ts';
import { cleanEnv, PROGRAM } from '../support/program.ts';
import { useStage } from '../support/scenario.ts';

const ESCAPES = '\x1b]0;title\x07\x1b[31mred\x1b[0m\b';

const makeProject = useProjects();
const { stage, scenario } = useStage();
let project: ReturnType<typeof makeProject>;
let id: string;

beforeAll(async () => {
  const calls = [bash('echo hello'), write('README.md', '# Numbers\n\nDoubling\n'), handover('The text is written.')];
  const executor = [fork({ text: `It is ${ESCAPES}`, calls }), fork(report({ summary: 'Explains doubling.' }))];
  project = makeProject({ files: { [CONFIG]: QUICK }, roles: { ...DOCS, 'ticket-executor': executor } });
  id = (await project.cli(['run', project.story, '--json'])).json.run;
}, 600_000);

test('`runs` lists a local run, shows its phases, and prints a transcript that no terminal would act on', async () => {
  expect((await project.cli(['runs'])).stdout).toMatch(
    new RegExp(`^${id} +done +proposed +T1 .*: Double numbers$`, 'm'),
  );
  const { stdout } = await project.cli(['runs', id]);
  expect(stdout).toMatch(/execute +pass .*ticket-executor \(2 turns.*criteria +pass.*\+2 +-0 +README\.md/s);
  const transcript = await project.cli(['runs', id, /(\d+-ticket-executor)/.exec(stdout)[1]]);
  expect(transcript.stdout).toContain('It is red\uFFFD\nbash:\n  command: echo hello\nresult:\n  hello\n');
  expect(transcript.stdout).toMatch(/a fresh conversation starts here.*The text is written.*== Turn 2.*report:/s);
  if (process.env.SHOW_COMMENTS) console.error(stdout, transcript.stdout.slice(-600));
});

test('`stats` and `runs` answer in JSON, for a mistake too', async () => {
  const { tiers, usd } = (await project.cli(['stats', '--json'])).json;
  expect(usd).toBeGreaterThan(0);
  expect(tiers[0]).toEqual({ tier: 'T1', sprints: 1, passed: 1, helped: 0, passRate: 1, meanRounds: 1, meanUsd: usd });
  const missing = await project.cli(['runs', '../x', '--json']);
  expect([missing.code, missing.json.error]).toEqual([2, expect.stringContaining('There is no run `../x`')]);
});

test('`pages` serves local runs only at its secret address, and only under a loopback name', async () => {
  const env = { ...cleanEnv(), SPRINTWRIGHT_DATA_DIR: join(project.outside, 'data') };
  const server = spawn(process.execPath, [PROGRAM, 'pages'], { env, stdio: ['ignore', 'pipe', 'ignore'] });
  const exited = once(server, 'exit');
  try {
    const url = String(await once(server.stdout, 'data')).trim();
    expect(await (await fetch(url)).text()).toContain(`href="${new URL(url).pathname}runs/${id}.1"`);
    expect(await (await fetch(`${url}runs/${id}.1/changes`)).text()).toContain('Doubling');
    for (const [name, type, part] of [
      ['live.js', 'text/javascript', 'var Idiomorph ='],
      ['style.css', 'text/css', '--accent:'],
      ['logo.svg', 'image/svg+xml', '<svg'],
    ]) {
      const asset = await fetch(`${url}assets/${name}`);
      expect([asset.status, asset.headers.get('content-type')]).toEqual([200, `${type}; charset=utf-8`]);
      expect(await asset.text()).toContain(part);
    }
    expect((await fetch(`${url}assets/supervisor.cjs`)).status).toBe(404);
    for (const path of ['/', `/runs/${id}`]) expect((await fetch(new URL(path, url))).status).toBe(403);
    const headers = { host: 'rebound.example' };
    expect(await new Promise((resolve) => get(url, { headers }, (reply) => resolve(reply.resume().statusCode)))).toBe(
      403,
    );
  } finally {
    server.kill('SIGINT');
  }
  expect((await exited)[0]).toBe(0);
});

test('`runs --app` reads the App’s Redis while it serves', async () => {
  const { repo, issue } = await scenario({ config: QUICK, body: 'It has no Definition of Done.' });
  await issue.label('generate');
  await issue.nextComment();
  const { json } = await launch(['runs', '--app', '--json'], stage.dataDir, stage.env).ended;
  expect(json).toMatchObject({ total: 1, runs: [{ repository: repo.fullName, issue: 1, title: 'Double numbers' }] });
});
