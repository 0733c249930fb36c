import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { codeOf, FILES, implementing, QUICK, STORY } from '../support/doubling.ts';
import { startGitHub } from '../support/github/server.ts';
import { CONFIG, useProjects, writeFiles } from './terminal.ts';

const project = useProjects();
const CODE = 'src/numbers.js';

let github: Awaited<ReturnType<typeof startGitHub>>;
beforeAll(async () => {
  github = await startGitHub();
});
afterAll(() => github.close());

function onBranch(body: string, config = QUICK) {
  const made = project({ files: { [CONFIG]: config } });
  made.git('checkout', '-b', 'topic');
  made.commit({ [CODE]: codeOf(body) });
  return made;
}

/** As actions/checkout leaves it: on GitHub's trial merge, with no branch of its own. */
async function inJob(made: ReturnType<typeof project>, command: string, branch: string, { pull = {}, env = {} } = {}) {
  const { git, outside, root, cli } = made;
  const [head, base] = [branch, 'main'].map((name) => ({ sha: git('rev-parse', name), repo: { id: 1 } }));
  git('checkout', '--detach', 'main');
  git('merge', '--no-ff', '-m', 'Merge', branch);
  const event = { pull_request: { title: 'Double', body: 'Any number is doubled.', head, base, ...pull } };
  writeFiles(outside, { 'event.json': JSON.stringify(event), summary: '', output: '' });
  const [GITHUB_EVENT_PATH, GITHUB_STEP_SUMMARY, GITHUB_OUTPUT] = ['event.json', 'summary', 'output'].map((name) =>
    join(outside, name),
  );
  const job = { GITHUB_EVENT_PATH, GITHUB_STEP_SUMMARY, GITHUB_OUTPUT, GITHUB_WORKSPACE: root };
  const ended = await cli(['action', command], {
    env: { ...job, GITHUB_API_URL: github.url, GITHUB_REPOSITORY: 'nobody/nothing', ...env },
  });
  const [summary, output] = [GITHUB_STEP_SUMMARY, GITHUB_OUTPUT].map((path) => readFileSync(path, 'utf8'));
  return { code: ended.code, stdout: ended.stdout, summary, output };
}

test.concurrent('`run STORY /prove` exits 1 on a fault and 0 once it is mended, and changes nothing', async () => {
  const { cli, story, commit, git, script } = onBranch('4');
  const prove = () => cli(['run', story, '/prove', '--base=main', '--json']);
  const failed = await prove();
  expect([failed.code, failed.json.report]).toEqual([1, expect.stringContaining('Failing: `double of 4321`')]);
  commit({ [CODE]: codeOf('n * 2') });
  const proved = await prove();
  expect([proved.code, proved.json.report]).toEqual([0, expect.stringContaining('2 of 2 criteria proved')]);
  expect(script.forks('tester')).toHaveLength(1);
  expect([git('for-each-ref', '--format=%(refname:short)'), git('status', '--short')]).toEqual(['main\ntopic', '']);
});

test.concurrent('the Action proves a pull request from its linked issue, and fails the job on a fault', async () => {
  const repo = github.createRepository({ name: 'numbers', files: FILES });
  await repo.openIssue({ title: 'Double numbers', body: STORY });
  const made = onBranch('4');
  const { code, stdout, summary, output } = await inJob(made, 'prove', 'topic', {
    pull: { body: 'Closes #1, by returning four.' },
    env: { GITHUB_REPOSITORY: `${repo.owner}/numbers`, GITHUB_TOKEN: repo.token() },
  });
  expect([code, output]).toEqual([1, 'verdict=failed\n']);
  expect(summary).toMatch(/A fault was found.*node --test test\/double-large/s);
  expect(stdout).toMatch(/^::error title=Sprintwright::The held-out tests do not pass/m);
  const [{ brief }] = made.script.forks('tester');
  expect([brief.includes('A number can be doubled'), brief.includes('four')]).toEqual([true, false]);
});

test.concurrent('the Action replays a sprint’s proof with its mutants, and marks the line that nothing proves', async () => {
  const made = project({
    files: { [CONFIG]: QUICK.replace('hunkMinutes: 0', 'hunkMinutes: 5') },
    roles: { implementer: implementing('(n > 9999 ? 0 : n * 2)') },
  });
  const { branch } = (await made.cli(['run', made.story, '--json'])).json;
  const { code, stdout, summary } = await inJob(made, 'verify', branch, { env: { ANTHROPIC_API_KEY: '' } });
  expect([code, summary]).toEqual([0, expect.stringMatching(/^## Verified.*pass {2}mutants: \d+ of/s)]);
  expect(stdout).toContain(
    '::notice file=src/numbers.js,line=2,endLine=2,title=Not proved::No test fails when `n > 9999` is never true.',
  );
});

test.concurrent('the Action names what its job lacks', async () => {
  const made = onBranch('n * 2');
  const head = { sha: made.git('rev-parse', 'topic'), repo: { id: 2 } };
  const fork = await inJob(made, 'prove', 'topic', { pull: { head }, env: { ANTHROPIC_API_KEY: '' } });
  expect(fork).toMatchObject({ code: 0, output: 'verdict=none\n', summary: expect.stringContaining('no secrets') });
  const bot = await inJob(made, 'prove', 'topic', { env: { ANTHROPIC_API_KEY: '', GITHUB_ACTOR: 'dependabot[bot]' } });
  expect(bot).toMatchObject({ code: 0, output: 'verdict=none\n', summary: expect.stringContaining('Dependabot') });
  const shallow = await inJob(made, 'prove', 'topic', { pull: { head: { ...head, sha: 'a'.repeat(40) } } });
  expect(shallow).toMatchObject({ code: 1, summary: expect.stringContaining('fetch-depth: 0') });
  expect(made.script.requests).toEqual([]);
});
