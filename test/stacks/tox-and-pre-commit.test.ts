import { afterAll, beforeAll, expect, it } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { joinDeclared } from '../../src/workspace/environment/declared.ts';
import { toxChecks } from '../../src/workspace/environment/sources/tox.ts';
import type { Checkout } from '../../src/workspace/ports.ts';
import { type Project, projectOf } from '../../src/workspace/project.ts';
import { filesOf } from '../support/samples/sample.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

const UNTIDY = 'x   =   1\n';
const FILES = {
  'requirements.txt': '',
  'src/level.py': 'import os\n\nLEVEL = os.environ["LEVEL"]\n',
  'tests/test_level.py':
    'import six\nfrom level import LEVEL\n\n\ndef test_level():\n    assert LEVEL == "very high"\n',
  'vendor/old.py': UNTIDY,
  'tox.ini': `[tox]
envlist = py, lint
[testenv]
deps = six
setenv =
    PYTHONPATH = {toxinidir}/src
    LEVEL = very high
commands = pytest --basetemp={envtmpdir} {posargs:tests}
[testenv:lint]
deps = pre-commit
commands = pre-commit run --all-files
`,
  '.pre-commit-config.yaml': `exclude: ^vendor/
repos:
  - repo: https://github.com/astral-sh/ruff-pre-commit
    rev: v0.6.9
    hooks: [{id: ruff-format}]
  - repo: local
    hooks: [{id: absent, name: Absent, entry: no-such-linter, language: system}]
`,
};

let fixture: WorkspaceFixture;
let project: Project;
let checkout: Checkout;

beforeAll(async () => {
  fixture = await workspaceFixture();
  const declared = joinDeclared(await toxChecks(filesOf(FILES)));
  project = await projectOf(filesOf(FILES), parseConfig(''), { declared });
  checkout = await fixture.checkout(await fixture.commit(FILES), { preparation: project.preparation });
}, 300_000);
afterAll(() => fixture.dispose());

const check = (name: string) => checkout.run(project.checks.find((one) => one.name === name)?.run ?? 'false');
const textOf = async (path: string): Promise<string> => (await checkout.readFile(path)).toString();

it("runs tox's tests with its dependencies and variables", async () => {
  expect(await check('test')).toMatchObject({ exitCode: 0, stdout: expect.stringContaining('1 passed') });
});

it('checks with a hook and leaves the files alone, then mends with it', async () => {
  expect(await check('format')).toMatchObject({ exitCode: 0 });

  await checkout.writeFile('src/new.py', UNTIDY);
  expect(await check('format')).toMatchObject({ exitCode: 1, stdout: expect.stringContaining('+x = 1') });
  expect(await textOf('src/new.py')).toBe(UNTIDY);
  expect((await checkout.run('git status --short')).stdout).toBe('?? src/new.py\n');

  expect(await checkout.run('~/.pre-commit/run fix ruff-format')).toMatchObject({ exitCode: 0 });
  expect([await textOf('src/new.py'), await textOf('vendor/old.py')]).toEqual(['x = 1\n', UNTIDY]);
});

it('ends as a missing command does when a hook cannot start', async () => {
  expect(await check('lint')).toMatchObject({ exitCode: 127, stdout: expect.stringContaining('no-such-linter') });
});
