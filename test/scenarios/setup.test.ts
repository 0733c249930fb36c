import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { FILES, testOf } from '../support/doubling.ts';
import type { Issue } from '../support/github/issue.ts';
import { fork, report } from '../support/model/turns.ts';
import { type Scenario, useStage } from '../support/scenario.ts';

const { scenario } = useStage();

const CONFIG = '.github/sprintwright.yml';
const BRANCH = 'ticket-setup-main';

const withScripts = (scripts: Record<string, string>) => {
  const manifest = JSON.parse(FILES['package.json']);
  return { 'package.json': JSON.stringify({ ...manifest, scripts: { ...manifest.scripts, ...scripts } }) };
};

const open = (options: Scenario = {}) =>
  scenario({ body: '', ...options, files: { 'test/negate.test.js': testOf('negate', 1, -1), ...options.files } });

async function ask(issue: Issue, answer: string | RegExp = 'shows what was found'): Promise<string> {
  await issue.comment('/sprint setup');
  return issue.nextComment(answer);
}

describe.concurrent('/sprint setup', () => {
  test('proposes the file with what was found, and keeps one pull request up to date', async () => {
    const { repo, issue, script } = await open({ files: withScripts({ lint: 'echo "a.js:1:1 bad" && exit 1' }) });
    await issue.comment('/sprint setup', { as: 'visitor' });
    await issue.nextComment('Only people with write access');
    await ask(issue);
    const [pull] = repo.pulls;
    expect(pull.files().map(({ filename }) => filename)).toEqual([CONFIG]);
    expect(pull.body).toMatch(/\| `test` \|.*✅ passes/);
    expect(pull.body).toMatch(/\| `lint` \|.*❌ fails/);
    expect(pull.body).not.toContain(`#${issue.number}`);
    expect(Object.keys(parseConfig(repo.file(BRANCH, CONFIG)).checks).sort()).toEqual(['lint', 'test']);

    await repo.commit(BRANCH, { 'NOTES.md': 'Mine\n' });
    await repo.commit('main', withScripts({ build: 'true' }));
    await ask(await repo.openIssue({ title: 'Another', body: 'Depends on #1' }));
    expect(Object.keys(parseConfig(repo.file(BRANCH, CONFIG)).checks).sort()).toEqual(['build', 'test']);
    expect(repo.file(BRANCH, 'NOTES.md')).toBe('Mine\n');
    expect(pull.body).toMatch(/\| `build` \|.*✅ passes/);

    const theirs = await repo.commit(BRANCH, { [CONFIG]: 'checks:\n  test: node --test\n' });
    expect(await ask(issue)).toContain('so that branch is left as it is');
    expect(pull.headSha).toBe(theirs);
    expect(pull.body).toContain('The file as it would be offered now');
    expect(repo.pulls).toEqual([pull]);
    expect(script.requests).toEqual([]);
  });

  test('keeps a person’s file byte for byte, opens again what was closed, and only answers once it is merged', async () => {
    const config = '\uFEFF# Ours\r\nlabel:   build-it # odd spacing\r\n';
    const { repo, issue } = await open({ config });
    await ask(issue);
    const { headSha } = repo.pulls[0];
    expect(repo.file(BRANCH, CONFIG).startsWith(config)).toBe(true);
    expect(parseConfig(repo.file(BRANCH, CONFIG))).toMatchObject({ label: 'build-it', checks: { test: {} } });

    await repo.pulls[0].close();
    await ask(issue);
    expect(repo.pulls[1]).toMatchObject({ state: 'open', headSha });

    const changed = 'label: make-it\n';
    await repo.commit('main', { [CONFIG]: changed });
    await ask(issue);
    expect(repo.file(BRANCH, CONFIG).startsWith(changed)).toBe(true);

    await repo.pulls[1].merge({ method: 'squash' });
    expect(await ask(issue, 'nothing to add')).toMatch(/\| `test` \|.*✅ passes/);
    expect(repo.pulls).toHaveLength(2);
  });

  test('leaves a branch of that name alone when it is somebody else’s', async () => {
    const { repo, issue } = await open();
    const theirs = await repo.commit(BRANCH, { 'NOTES.md': 'Mine\n' });
    expect(await ask(issue, 'could not be proposed')).toMatch(/Delete or rename it.*✅ passes/s);
    expect([repo.tip(`refs/heads/${BRANCH}`), repo.pulls]).toEqual([theirs, []]);
  });

  test('offers the environment-builder’s recipe, and gives that the command’s text and nothing of the issue', async () => {
    const roles = {
      'environment-builder': fork(report({ summary: 'Node runs them.', checks: { test: 'node --test' } })),
    };
    const { repo, issue, script } = await open({
      roles,
      body: 'A secret plan',
      files: { 'package.json': '{"type": "module", "scripts": {"test": "no-such-runner"}}' },
    });
    await issue.comment('/sprint setup Try the built-in runner');
    await issue.nextComment('shows what was found');
    expect(parseConfig(repo.file(BRANCH, CONFIG)).checks.test.run).toBe('node --test');
    expect(JSON.stringify(script.requests)).toContain('Try the built-in runner');
    expect(JSON.stringify(script.requests)).not.toMatch(/A secret plan|Double numbers/);
  });

  test('proposes no empty file where nothing is found', async () => {
    const { repo, issue } = await open({ repository: { files: { 'README.md': '# Notes\n' } } });
    expect(await ask(issue, 'nothing to add')).toContain('No check runs tests');
    expect(repo.branches()).toEqual(['main']);
  });

  test('says why the tests cannot run', async () => {
    const { repo, issue } = await open({ config: 'checks:\n  test: no-such-runner\n' });
    expect(await ask(issue, 'The tests could not be run on `main`')).toMatch(/no-such-runner.*`\/sprint setup` again/s);
    expect(repo.branches()).toEqual(['main']);
  });
});
