import { afterAll, beforeAll, expect, test } from 'vitest';
import { Config } from '../../src/domain/config/config.ts';
import { type GateContext, testMatcher } from '../../src/gates/runtime/context.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => fixture.dispose());

async function testsAmong(files: Record<string, string>, config = {}) {
  const { repository, workspace } = fixture;
  const context = { repository, workspace, base: await fixture.commit(files), config: Config.parse(config) };
  return Object.keys(files).filter(await testMatcher(context as GateContext));
}

test.each([
  ['kit/base_test.py', 'kit/suite.py', 'from kit import base_test'],
  ['src/kit/test_runner.py', 'src/kit/suite.py', 'from kit import (\r\n  log,  # why\r\n  test_runner as runner,\r\n)'],
  ['src/kit/test.py', 'src/kit/__init__.py', 'from .test import Client'],
  ['kit/test.py', 'kit/web/app.py', 'from .. import test'],
  ['kit/test_runner.py', 'cli.py', 'def main():\n    import os, kit.test_runner'],
  ['lib/test.js', 'index.js', "const Test = require('./lib/test');"],
  ['src/test.ts', 'src/run/all.ts', 'import { Test } from "../test.js";'],
])('%s is source, since %s imports it', async (module, user, text) => {
  expect(await testsAmong({ [module]: 'x = 1\n', [user]: text })).toEqual([]);
});

test.each([
  ['defines a test', 'kit/a_test.py', 'def test_a(): pass', 'kit/all.py', 'from kit import a_test'],
  ['defines a test', 'test.js', "test('a', () => {});", 'all.js', "import './test.js';"],
  ['is in a folder of tests', 'tests/test_helpers.py', '', 'noxfile.py', 'from tests import test_helpers'],
  ['is only mentioned', 'kit/test_helpers.py', '', 'kit/a.py', '# See test_helpers\nimport os  # or test_helpers'],
  ['shares a name with what is imported', 'shop/test.py', '', 'shop/a.py', 'from django.test import Client'],
  ['configures pytest', 'kit/conftest.py', '', 'kit/a.py', 'from kit import conftest'],
])('a file that %s stays a test: %s', async (_, module, content, user, text) => {
  expect(await testsAmong({ [module]: content, [user]: text })).toEqual([module]);
});

test('what only tests import stays a test, and `testPaths` has the last word', async () => {
  const helped = { 'kit/test_helpers.py': '', 'kit/a_test.py': 'from kit import test_helpers' };
  expect(await testsAmong(helped)).toEqual(Object.keys(helped));
  const used = { 'kit/base_test.py': '', 'kit/a.py': 'from kit import base_test' };
  expect(await testsAmong(used, { testPaths: ['**/*_test.py'] })).toEqual(['kit/base_test.py']);
});
