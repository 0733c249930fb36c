import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { testOf } from '../support/doubling.ts';
import { fork, report } from '../support/model/turns.ts';
import { CONFIG, useProjects } from './terminal.ts';

const project = useProjects();

const TESTED = { 'test/negate.test.js': testOf('negate', 1, -1) };
const WORKFLOW = `on: pull_request
jobs:
  ci:
    runs-on: ubuntu-latest
    steps:
      - run: npm test
      - run: npm run check:lint
      - run: npm run format:check
  smoke:
    runs-on: ubuntu-latest
    steps:
      - run: ./smoke.sh
        env: {KEY: "\${{ secrets.API_KEY }}"}
`;
const scripts = {
  test: 'node --test',
  'test:ci': 'no-such-wrapper node --test',
  'check:lint': 'no-such-linter src',
  'format:check': 'test -s README.md',
};
const WITH_CI = {
  ...TESTED,
  '.github/workflows/ci.yml': WORKFLOW,
  'package.json': JSON.stringify({ type: 'module', scripts }),
};
const BROKEN = { ...TESTED, 'package.json': JSON.stringify({ type: 'module', scripts: { test: 'no-such-runner' } }) };

test('init takes CI’s checks, says what each does on the base, and adds to a person’s file', async () => {
  const theirs = '# Ours.\r\nbudget: {usd: 3}';
  const { root, cli, script } = project({ files: { ...WITH_CI, [CONFIG]: theirs } });
  const { code, json } = await cli(['init', '--json', '--write']);
  expect(json.checks).toEqual({
    test: { run: 'npm test', base: 'passes' },
    lint: { run: 'npm run check:lint', base: 'dead' },
    format: { run: 'npm run format:check', base: 'passes' },
  });
  expect(json.notRun.join('\n')).toMatch(/smoke.*secret[\s\S]*no-such-linter/);
  expect(code).toBe(0);
  expect(script.requests).toEqual([]);

  const text = readFileSync(join(root, CONFIG), 'utf8');
  expect(text.startsWith(`${theirs}\r\n`)).toBe(true);
  expect(parseConfig(text)).toMatchObject({ budget: { usd: 3 } });
  expect(Object.keys(parseConfig(text).checks)).toEqual(['test', 'format']);
});

test('with --no-model, tests that cannot start are exit 1 with the cause, and nothing is written', async () => {
  const { root, git, commit, cli, script } = project({ files: BROKEN });
  git('rm', CONFIG);
  commit({});
  const { code, json, stderr } = await cli(['init', '--json', '--write', '--no-model']);
  expect(json.checks.test.base).toBe('dead');
  expect(stderr).toMatch(/no-such-runner[\s\S]*`checks`/);
  expect([code, script.requests.length, existsSync(join(root, CONFIG))]).toEqual([1, 0, false]);
});

test('the builder’s recipe is printed, and kept until its inputs change', async () => {
  const roles = { 'environment-builder': fork(report({ checks: { test: 'node --test' } })) };
  const { cli, commit, script } = project({ files: BROKEN, roles });
  const printed = async (...flags: string[]) => {
    const { code, stdout } = await cli(['init', ...flags]);
    return { code, test: parseConfig(stdout).checks?.test.run, forks: script.forks().length };
  };
  expect(await printed()).toEqual({ code: 0, test: 'node --test', forks: 1 });
  commit({ 'src/more.js': '' });
  expect(await printed('--no-model')).toEqual({ code: 0, test: 'node --test', forks: 1 });
  commit({ 'package.json': BROKEN['package.json'].replace('{', '{"name":"renamed",') });
  expect(await printed()).toEqual({ code: 0, test: 'node --test', forks: 2 });
});

test('the stack’s own command stands in, with no model, where CI’s cannot start', async () => {
  const workflow = WORKFLOW.replace('npm test', 'npm run test:ci');
  const { cli } = project({ files: { ...WITH_CI, '.github/workflows/ci.yml': workflow } });
  const { code, json } = await cli(['init', '--json', '--no-model']);
  expect(json.checks).toMatchObject({ test: { base: 'dead' }, 'default test': { run: 'npm test', base: 'passes' } });
  expect(code).toBe(0);
});

test('CI’s command runs as it is written where our flag breaks the suite', async () => {
  const jest = '#!/bin/sh\necho "Tests:       1 passed, 1 total"\ntest $# = 0\n';
  const manifest = JSON.stringify({ scripts: { ...scripts, test: 'sh bin/jest' } });
  const { cli } = project({ files: { ...WITH_CI, 'bin/jest': jest, 'package.json': manifest } });
  const { json } = await cli(['init', '--json', '--no-model']);
  expect(json.checks.test).toEqual({ run: 'npm test', base: 'passes' });
  expect(json.notRun.join()).toContain('in place of `npm test -- --verbose`');
});
