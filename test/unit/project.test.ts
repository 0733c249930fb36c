import { describe, expect, it } from 'vitest';
import { parseConfig } from '../../src/domain/config/config.ts';
import { matcher } from '../../src/domain/globs.ts';
import { STACKS } from '../../src/workspace/environment/stacks/all.ts';
import { gateEnvOf, projectOf } from '../../src/workspace/project.ts';
import { go } from '../support/samples/go.ts';
import * as node from '../support/samples/node.ts';
import * as python from '../support/samples/python.ts';
import { filesOf, json } from '../support/samples/sample.ts';

type Tree = Record<string, string>;
const project = (files: Tree, options = {}, config = '') => projectOf(filesOf(files), parseConfig(config), options);
const checksOf = async (files: Tree, changed?: string[], config = '') =>
  (await project(files, { changed }, config)).checks.map(({ name, run, cwd }) => `${name}: ${run} @ ${cwd}`);
const setupOf = async (files: Tree, changed?: string[]) => (await project(files, { changed })).preparation.setup;
const scripts = (scripts: object, more = {}) => json({ scripts, ...more });
const TESTED = scripts({ test: 'node --test' }, { dependencies: { a: '1' } });

describe('a Node package', () => {
  it('builds before it tests', async () => {
    const files = { 'package.json': scripts({ test: 'mocha', lint: 'eslint .', typecheck: 'tsc', build: 'tsc' }) };
    expect((await project(files)).checks.map(({ name, isTest }) => [name, isTest])).toEqual([
      ['build', false],
      ['typecheck', false],
      ['lint', false],
      ['test', true],
    ]);
  });

  it('has nothing to set up without dependencies', async () => {
    expect(await setupOf({ 'package.json': scripts({ test: 'node --test' }) })).toEqual([]);
  });

  it('leaves a broken manifest for npm to explain', async () => {
    expect(await setupOf({ 'package.json': '{' })).toHaveLength(1);
  });

  it('reads a manifest with a BOM', async () => {
    expect(await checksOf({ 'package.json': `\uFEFF${TESTED}` })).toEqual(['test: npm test @ .']);
  });

  it.each([
    [{ 'pnpm-lock.yaml': "lockfileVersion: '6.0'" }, 'pnpm@8', 'pnpm install --frozen-lockfile'],
    [{ 'yarn.lock': '' }, 'yarn@1', 'yarn install --frozen-lockfile'],
    [{ 'yarn.lock': '__metadata:\n  version: 8\n' }, '@yarnpkg/cli-dist@4', 'yarn install --immutable'],
    [
      { 'yarn.lock': '', 'package.json': json({ packageManager: 'pnpm@9.1.0+sha512.ab' }) },
      'pnpm@9.1.0',
      'pnpm install --no-lockfile',
    ],
  ])('chooses its manager from %j', async (files, tool, install) => {
    expect((await setupOf({ 'package.json': TESTED, ...files })).map(({ run }) => run)).toEqual([
      expect.stringContaining(tool),
      expect.stringMatching(`(^|\\n)${install}( |$)`),
    ]);
  });

  it.each([
    [{ test: 'vitest' }, 'npm test -- --reporter=verbose'],
    [{ test: 'tsc && jest --watchAll=false' }, 'npm test -- --verbose'],
    [{ test: 'jest && eslint .' }, "npm exec --call 'jest --verbose && eslint .'"],
    [{ test: 'npm run unit -w a' }, 'npm test'],
    [{ test: 'jest --watch', 'test:ci': 'jest' }, 'npm run test:ci -- --verbose'],
    [{ lint: 'eslint --fix .', 'lint:check': 'eslint .' }, 'npm run lint:check'],
    [{ lint: 'eslint .', 'lint:fix': 'eslint --fix .' }, 'npm run lint'],
  ])('runs %j as %s', async (declared, run) => {
    expect((await project({ 'package.json': scripts(declared) })).checks).toMatchObject([{ run }]);
  });

  it.each([
    { lint: 'biome check --write .' },
    { lint: 'npm run format && eslint .', format: 'prettier -w .' },
    { lint: 'run-s lint:*', 'lint:js': 'eslint --fix .' },
    { test: 'mocha', pretest: 'eslint . --fix' },
    { test: 'jest -u' },
    { test: 'vitest watch' },
    { build: 'tsc -w' },
  ])('refuses %j, and says so', async (declared) => {
    expect(await project({ 'package.json': scripts(declared) })).toMatchObject({
      checks: [],
      warnings: [expect.stringContaining('watches or rewrites')],
    });
  });

  it("skips npm's placeholder", async () => {
    const files = { 'package.json': scripts({ test: 'echo "Error: no test specified" && exit 1' }) };
    expect(await project(files)).toMatchObject({ stacks: ['node'], checks: [], warnings: [] });
  });

  it('warns of a lock file that lacks a dependency', async () => {
    expect((await project(node.npm.files)).warnings).toEqual([]);
    expect((await project({ ...node.npm.files, 'package.json': TESTED })).warnings).toEqual([
      expect.stringContaining('package-lock.json lacks a'),
    ]);
  });
});

describe('a Python package', () => {
  it('lints and checks types only with tools that it declares', async () => {
    const pyproject = '[dependency-groups]\ndev = ["ruff", "mypy"]\n[tool.mypy]\nstrict = true\n';
    expect(await checksOf({ 'pyproject.toml': pyproject })).toEqual([
      'typecheck: .venv/bin/python -m mypy . @ .',
      'lint: .venv/bin/python -m ruff check --no-fix . @ .',
      'test: .venv/bin/python -m pytest @ .',
    ]);
    expect(await checksOf({ 'pyproject.toml': '[tool.ruff]\n[tool.mypy]\n' })).toHaveLength(1);
  });

  it('has no package in a folder that only lists requirements, until it has tests', async () => {
    const placesIn = async (files: Tree, changed: string) => {
      const { checks, preparation } = await project(files, { changed: [changed] });
      return [...new Set([...checks, ...preparation.setup].map(({ cwd }) => cwd))];
    };
    const python = { 'pyproject.toml': '[project]\nname = "a"\n' };
    const docs = { 'docs/requirements.txt': 'sphinx\n', 'docs/conf.py': '', 'docs/index.rst': '' };
    const app = { 'app/requirements.txt': 'flask\n', 'app/main.py': '' };
    expect(await placesIn({ ...python, ...docs }, 'docs/index.rst')).toEqual(['.']);
    expect(await placesIn({ 'package.json': TESTED, ...docs }, 'docs/index.rst')).toEqual(['.']);
    expect(await placesIn({ ...python, ...app }, 'app/main.py')).toEqual(['.']);
    expect(await placesIn({ ...python, ...app, 'app/test_main.py': '' }, 'app/main.py')).toEqual(['.', 'app']);
    expect(await placesIn({ 'package.json': TESTED, ...app }, 'app/main.py')).toEqual(['.', 'app']);
  });

  it('installs the extras and requirements for development, and no others', async () => {
    const pyproject = '[project]\nname = "a"\n[project.optional-dependencies]\ntest = ["b"]\ngpu = ["c"]\n';
    const setup = await setupOf({
      'pyproject.toml': pyproject,
      'requirements-dev.txt': '',
      'requirements-gpu.txt': '',
    });
    const commands = setup.map(({ run }) => run).join('\n');
    expect(commands).toContain("-r requirements-dev.txt\n.venv/bin/python -m pip install --quiet -e '.[test]'");
    expect(commands).not.toContain('gpu');
  });

  it("uses a uv workspace's one environment", async () => {
    const files = { 'pyproject.toml': '[tool.uv.workspace]\nmembers = ["libs/*"]\n', 'libs/a/pyproject.toml': '' };
    expect(await checksOf(files, ['libs/a/a.py'])).toContain(
      'test (libs/a): ../../.venv/bin/python -m pytest @ libs/a',
    );
    expect((await setupOf(files)).every(({ cwd }) => cwd === '.')).toBe(true);
  });
});

describe('several packages', () => {
  it('gives a second stack at the root a name of its own', async () => {
    const { stacks, checks } = await project({ ...python.pip.files, 'package.json': TESTED });
    expect(stacks).toEqual(['node', 'python']);
    expect(checks.map(({ name }) => name)).toEqual(['test', 'test (python)']);
  });

  it('checks the root and the nearest package above each changed file', async () => {
    const files = {
      'package.json': scripts({ test: 'node --test' }, { workspaces: ['apps/**'] }),
      'yarn.lock': '',
      'apps/a/package.json': TESTED,
      'apps/a/deep/package.json': TESTED,
      'apps/ab/package.json': TESTED,
    };
    expect(await checksOf(files, ['apps/a/deep/src/x.js'])).toEqual([
      'test: yarn test @ .',
      'test (apps/a/deep): yarn test @ apps/a/deep',
    ]);
    expect((await setupOf(files)).map(({ cwd }) => cwd)).toEqual(['.', '.']);
  });

  it('lets members stand in for a root without tests, dependencies first', async () => {
    const files = {
      'package.json': json({ workspaces: ['./p/*/', '!p/old'] }),
      'p/a/package.json': scripts({ build: 'tsc', test: 'mocha' }, { name: 'a', dependencies: { b: '*' } }),
      'p/b/package.json': scripts({ build: 'tsc' }, { name: 'b' }),
      'p/old/package.json': TESTED,
    };
    expect((await project(files, { changed: ['p/b/x.ts'] })).checks.map(({ name }) => name)).toEqual([
      'build (p/b)',
      'build (p/a)',
      'test (p/a)',
    ]);
  });

  it('sets up the same whatever changed, and checks only what did', async () => {
    const files = { 'web/package.json': TESTED, 'api/go.mod': go.files['go.mod'] };
    expect((await project(files)).stacks).toEqual(['node', 'go']);
    expect(await checksOf(files, ['web/a.js'])).toEqual(['test (web): npm test @ web']);
    expect(await setupOf(files, ['web/a.js'])).toEqual(await setupOf(files));
  });

  it('is not misled by files that only have the name of a manifest', async () => {
    const files = {
      'web/package.json': TESTED,
      'web/src/package.json': json({ type: 'module' }),
      'web/tools/setup.py': 'def setup(): pass\n',
      'setup.cfg': '[flake8]\n',
    };
    expect(await checksOf(files, ['web/src/a.js', 'web/tools/a.py'])).toEqual(['test (web): npm test @ web']);
  });

  it('builds with Maven alone where Gradle builds the same folder', async () => {
    expect((await project({ 'pom.xml': '', 'build.gradle': '', gradlew: '' })).stacks).toEqual(['maven']);
  });

  it('leaves fixtures alone, and examples until they change', async () => {
    const files = { 'test/fixtures/a/package.json': TESTED, 'examples/b/package.json': TESTED };
    expect(await setupOf(files, ['test/fixtures/a/x.js'])).toEqual([]);
    expect(await setupOf(files, ['examples/b/x.js'])).toMatchObject([{ cwd: 'examples/b' }]);
  });

  it.each([
    [{ 'Cargo.toml': '[workspace]\nmembers = ["a"]\n', 'a/Cargo.toml': '' }],
    [{ 'pom.xml': '<modules><module>a</module></modules>', 'a/pom.xml': '' }],
    [{ 'settings.gradle': '', 'a/build.gradle': '' }],
  ])('builds a member of %j once, from the root', async (files) => {
    expect((await project(files, { changed: ['a/src/x'] })).checks.map(({ name }) => name)).toEqual(['build', 'test']);
    expect(new Set((await setupOf(files)).map(({ cwd }) => cwd))).toEqual(new Set(['.']));
  });

  it.each([
    ['pubspec.yaml', 'dependencies:\n  flutter:\n    sdk: flutter\n', 'test: flutter test @ .'],
    ['Package.swift', '', 'test: swift test @ .'],
  ])('detects %s', async (path, text, check) => {
    expect(await checksOf({ [path]: text })).toContain(check);
  });
});

describe('a repository with only a README', () => {
  it("has no stack, yet lets the tester bring any stack's files", async () => {
    const { stacks, checks, preparation, rules } = await project({ 'README.md': '# Cart' });
    expect([stacks, checks, preparation.setup]).toEqual([[], [], []]);
    expect(preparation.ignored).toEqual(expect.arrayContaining(['node_modules/', '.venv/', '/target/']));
    const tests =
      'test/a.js src/a.test.tsx src/__snapshots__/a.snap pkg/test_a.py a_test.go p/testdata/a.json tests/a.rs src/test/java/A.java'.split(
        ' ',
      );
    const others = 'src/latest.js src/contest/a.py src/testing.go spec/openapi.yml'.split(' ');
    expect([...tests, ...others].filter(matcher(rules.testPaths))).toEqual(tests);
    expect(['package.json', 'uv.lock', 'vitest.config.ts'].every(matcher(rules.testSupport))).toBe(true);
  });
});

describe('what is ignored', () => {
  it('is never a folder that the repository tracks', async () => {
    const { ignored } = (await project({ 'Cargo.toml': '', 'target/x86.rs': '', 'b/pom.xml': '' })).preparation;
    expect(ignored.filter((line) => line.includes('target'))).toEqual(['/b/target/']);
  });
});

describe('the configuration', () => {
  const config = `
setup: make deps
env: { GOFLAGS: -race }
services: { db: { run: postgres, ready: pg_isready } }
testPaths: [checks/**]
protectedPaths: [legal/**]
checks:
  test: make test
  build: make
  web: { run: npm run lint, paths: [web/**], cwd: web }
`;

  it('wins over detection', async () => {
    expect(await project(go.files, {}, config)).toMatchObject({
      preparation: {
        setup: [{ run: 'make deps', cwd: '.' }],
        env: { GOFLAGS: '-race' },
        services: [{ name: 'db', run: 'postgres', ready: 'pg_isready' }],
      },
      rules: { testPaths: ['checks/**'], protectedPaths: ['legal/**'] },
    });
  });

  it('runs no setup when its list is empty', async () => {
    expect((await project(go.files, {}, 'setup: []')).preparation.setup).toEqual([]);
  });

  it('runs a check with paths only when one of them changed', async () => {
    expect(await checksOf(go.files, ['cart.go'], config)).toEqual(['build: make @ .', 'test: make test @ .']);
    expect(await checksOf(go.files, ['web/a.js'], config)).toContain('web: npm run lint @ web');
  });
});

it("only gates name every test, and not over the repository's own variable", () => {
  expect(gateEnvOf({})).toMatchObject({ CI: '1', GOFLAGS: expect.stringContaining('-test.v') });
  expect(gateEnvOf({ GOFLAGS: '-race' })).toEqual({ CI: '1', PYTEST_ADDOPTS: expect.stringContaining('-v') });
  expect(JSON.stringify(STACKS.map(({ env }) => env))).not.toMatch(/-test\.v|PYTEST_ADDOPTS/);
});
