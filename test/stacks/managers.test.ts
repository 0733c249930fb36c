import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { packagesIn } from '../../src/workspace/environment/stacks/kit/packages.ts';
import type { Invocation } from '../../src/workspace/environment/stacks/stack.ts';
import { testResults } from '../../src/workspace/environment/test-results/results.ts';
import { gateEnvOf, projectOf } from '../../src/workspace/project.ts';
import { BUN_LOCK, POETRY_LOCK } from '../support/samples/locks.ts';
import * as node from '../support/samples/node.ts';
import * as python from '../support/samples/python.ts';
import { filesOf, json } from '../support/samples/sample.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => fixture.dispose());

async function setUp(files: Record<string, string>) {
  const commit = await fixture.commit(files);
  const { preparation, checks } = await projectOf(filesOf(files), parseConfig(''));
  const checkout = await fixture.checkout(commit, { preparation });
  const [{ stack, pkg }] = await packagesIn(filesOf(files));
  async function run(command: Pick<Invocation, 'run'> | undefined, exitCode = 0) {
    if (!command) throw new Error('No such command was detected.');
    const result = await checkout.run(command.run, { env: gateEnvOf({}) });
    expect(result.exitCode, result.stdout + result.stderr).toBe(exitCode);
    return result.stdout + result.stderr;
  }
  return {
    checkout,
    run,
    check: (name: string) => checks.find((check) => check.name === name),
    testCommand: (path: string) => stack.testCommand?.(pkg, [path]),
    left: async () => (await fixture.repository.changes(commit, await checkout.snapshot())).map(({ path }) => path),
  };
}

const PASSED = [{ outcome: 'passed' }];

describe.concurrent('in the sandbox', () => {
  it('installs with the pinned Bun, and reads its report and its text', async () => {
    const manifest = { ...JSON.parse(node.npm.files['package.json']), packageManager: 'bun@1.2.20' };
    const { run, check, checkout, testCommand, left } = await setUp({
      'package.json': json({ ...manifest, scripts: { test: 'bun test' } }),
      'bun.lock': BUN_LOCK,
      'src/cart.js': node.npm.files['src/cart.js'],
      'test/cart.test.js': node.npm.files['test/cart.test.js'].replace('node:test', 'bun:test'),
    });
    expect(await run(check('test'))).toContain('bun test v1.2.20');
    expect(String(await checkout.readFile(check('test')?.report ?? ''))).toContain('<testcase name="adds prices"');
    expect(testResults(await run(await testCommand('test/cart.test.js')))).toMatchObject(PASSED);
    expect(await left()).toEqual([]);
  });

  it("installs Poetry's locked versions into .venv, and Poetry outside it", async () => {
    const { run, check, checkout, left } = await setUp({
      'pyproject.toml': `[tool.poetry]\nname = "cart"\nversion = "0.1.0"\n\n[tool.poetry.dependencies]\npython = ">=3.9"\nsix = "^1.16"\n`,
      'poetry.lock': POETRY_LOCK,
      'cart.py': python.pip.files[python.pip.source],
      'tests/test_cart.py': python.pip.files['tests/test_cart.py'],
    });
    const installed = await run({ run: 'poetry run python -m pip freeze' });
    expect(installed).toContain('six==1.16.0');
    expect(installed).not.toMatch(/^poetry==/m);
    expect(await left()).toEqual([]);
    await checkout.writeFile('cart.py', 'def add(a, b):\n    return a - b\n');
    expect(testResults(await run(check('test'), 1))).toMatchObject([{ outcome: 'failed' }]);
  });

  it("keeps mypy's own files, and gives uv's environment pip", async () => {
    const { run, check, checkout, left } = await setUp({
      'pyproject.toml': `[project]\nname = "cart"\nversion = "1"\nrequires-python = ">=3.9"\n[dependency-groups]\ndev = ["mypy"]\n[tool.uv]\n[tool.mypy]\nfiles = ["src"]\n`,
      'src/cart.py': 'total: int = 1\n',
      'examples/a/app.py': 'total: int = "one"\n',
      'examples/b/app.py': '',
    });
    expect(await run(check('typecheck'))).toContain('no issues found in 1 source file');
    expect(await run({ run: 'uv run --locked pip --version' })).toContain('/workspace/.venv/');
    expect(await left()).toEqual([]);
    await checkout.writeFile('src/cart.py', 'total: int = "one"\n');
    expect(await run(check('typecheck'), 1)).toContain('src/cart.py:1: error');
  });

  it('lists and mends what gofmt refuses, outside vendor and testdata', async () => {
    const untidy = 'package  cart\n';
    const files = { 'go.mod': 'module cart\n', 'a b.go': untidy, 'vendor/a/a.go': untidy, 'p/testdata/a.go': 'broken' };
    const { format, checks } = await projectOf(filesOf(files), parseConfig(''));
    const checkout = await fixture.checkout(await fixture.commit(files));
    const check = () => checkout.run(checks.find(({ name }) => name === 'format')?.run ?? '');
    expect(await check()).toMatchObject({ exitCode: 1, stdout: './a b.go\n' });
    expect((await checkout.run(format[0].run)).exitCode).toBe(0);
    expect((await check()).exitCode).toBe(0);
    expect(String(await checkout.readFile('vendor/a/a.go'))).toBe(untidy);
  });
});
