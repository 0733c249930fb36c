import { describe, expect, it } from 'vitest';
import { packagesIn } from '../../src/workspace/environment/stacks/kit/packages.ts';
import { filesOf, json } from '../support/samples/sample.ts';

type Tree = Record<string, string>;

async function rootOf(files: Tree) {
  const [{ stack, pkg }] = await packagesIn(filesOf(files));
  const checks = await stack.checks(pkg);
  return {
    runs: (kind: string) => checks.filter((check) => check.kind === kind).map(({ run }) => run),
    setup: (await stack.setup(pkg)).join('\n'),
    format: await stack.format?.(pkg),
    tools: (await stack.tools?.(pkg))?.map((tool) => `${tool.name} ${tool.version}${tool.isOptional ? '?' : ''}`),
    naming: (run: string) => stack.naming?.(pkg, run),
  };
}

const node = (scripts: object, more = {}): Tree => ({ 'package.json': json({ scripts, ...more }) });
const workflow = (run: string): Tree => ({ '.github/workflows/ci.yml': `steps:\r\n  - run: ${run}\r\n` });

describe('Node', () => {
  it.each([
    [{ 'check:lint': 'eslint .' }, 'lint', ['check:lint']],
    [{ 'check:type': 'tsc' }, 'typecheck', ['check:type']],
    [{ 'lint:js': 'eslint .', 'lint:css': 'stylelint .', 'lint:fix': 'mend' }, 'lint', ['lint:js', 'lint:css']],
    [{ lint: 'run-s lint:*', 'lint:js': 'eslint .' }, 'lint', ['lint']],
    [{ 'fmt:check': 'sh layout.sh' }, 'format', ['fmt:check']],
    [{ format: 'prettier --check .' }, 'format', ['format']],
    [{ format: 'prettier -l --write .' }, 'format', []],
    [{ format: 'sh layout.sh' }, 'format', []],
    [{ 'format:check': 'oxfmt' }, 'format', []],
  ])('finds in %j the %s scripts %j', async (scripts, kind, names) => {
    expect((await rootOf(node(scripts))).runs(kind)).toEqual(names.map((name) => `npm run ${name}`));
  });

  it.each([
    [{ format: 'prettier --check .', 'format:fix': 'prettier --write .' }, 'npm run format:fix'],
    [{ 'format:check': 'sh layout.sh -n', format: 'sh layout.sh' }, 'npm run format'],
    [{ lint: 'eslint . && prettier -c "src/*.{js,ts}"' }, `npm exec --call 'prettier --write "src/*.{js,ts}"'`],
    [{ lint: 'biome ci src' }, "npm exec --call 'biome check --write --linter-enabled=false src'"],
    [{ 'fmt:check': 'dprint check' }, "npm exec --call 'dprint fmt'"],
    [{ 'fmt:check': 'oxfmt -c a.json --check' }, "npm exec --call 'oxfmt -c a.json'"],
    [{ lint: 'eslint .', format: 'node format-disk.js' }, undefined],
  ])('formats %j with %s', async (scripts, command) => {
    expect((await rootOf(node(scripts))).format).toEqual(command ? [command] : []);
  });

  it('formats with a dependency only when a workflow names it', async () => {
    const files = node({}, { devDependencies: { prettier: '3' } });
    expect((await rootOf({ ...files, ...workflow('ls # prettier') })).format).toEqual([]);
    expect((await rootOf({ ...files, ...workflow('npx prettier -c .') })).format).toHaveLength(1);
  });

  it.each([
    [{ test: 'jest' }, 'export A="b; c";\nnpm test', 'export A="b; c";\nnpm test -- --verbose'],
    [{ 'test:ci': 'jest' }, 'npm run test:ci -- --ci', 'npm run test:ci -- --ci --verbose'],
    [{ test: 'tap --reporter=terse test/*.js' }, 'npm test', 'npm test -- --reporter=tap'],
    [{ test: 'mocha --reporter tap' }, 'npm test', 'npm test'],
    [{ test: 'c8 --reporter=lcov ava' }, 'yarn test', 'yarn test --tap'],
    [{}, 'pnpm vitest run', 'pnpm vitest run --reporter=verbose'],
    [{ test: 'tsc && vitest --run' }, 'bun run test', 'bun run test --reporter=verbose'],
    [{ test: 'npm run unit', unit: 'jest' }, 'npm test', 'npm test -- -- --verbose'],
    [
      { test: 'npm run unit && tsd', unit: 'jest' },
      'A=b npm test',
      "A=b npm exec --call 'npm run unit -- --verbose && tsd'",
    ],
    [{ test: 'jest && tsd', pretest: 'tsc' }, 'npm test', 'npm test'],
    [{ test: 'jest || true' }, 'npm test', 'npm test'],
    [{ test: 'jest' }, 'npm test | tee log', 'npm test | tee log'],
    [{ test: 'jest' }, 'npm test --workspaces', 'npm test --workspaces'],
    [{ test: 'jest' }, 'cd web && npm test', undefined],
    [{ test: 'npm test' }, 'npm test', 'npm test'],
    [{}, 'npm install jest', 'npm install jest'],
    [{ test: 'jest' }, 'go test ./...', undefined],
    [{ test: 'bun test a && bun test b' }, 'bun run test', 'bun run test'],
  ])('names the tests of %j in %j', async (scripts, run, named) => {
    expect(await (await rootOf(node(scripts))).naming(run)).toEqual(named && { run: named });
  });

  it("follows Bun's pin or lock file, and asks its runner for a report", async () => {
    const pinned = await rootOf(node({ test: 'bun test' }, { packageManager: 'bun@1.2.20' }));
    expect(pinned.setup).toMatch(/bun@1\.2\.20\nbun install --no-save$/);
    expect(await pinned.naming('bun run test')).toMatchObject({ report: '.sprintwright-reports/bun.xml' });
    expect((await rootOf({ ...node({}), 'bun.lockb': '' })).setup).toContain('bun install --frozen-lockfile');
    expect((await rootOf({ ...node({}), 'bun.lockb': '', 'package-lock.json': '' })).setup).not.toContain('bun');
  });

  it('brings a runtime that a script calls', async () => {
    const { tools } = await rootOf(node({ test: 'bun test', 'test:deno': 'deno test', bundle: 'rollup' }));
    expect(tools).toEqual(['nodejs *', 'bun *', 'deno *?']);
  });
});

describe('Python', () => {
  it.each([
    [{ 'pyproject.toml': '[tool.mypy]\nfiles = ["lib"]' }, 'mypy'],
    [{ 'mypy.ini': '[mypy]\r\npackages = cart\r\n' }, 'mypy'],
    [{ 'setup.cfg': '[mypy]\nstrict = True\n[other]\nfiles = a\n', 'src/a.py': '' }, 'mypy src'],
    [{ 'mypy.ini': '[mypy]', 'cart/__init__.py': '', 'tests/__init__.py': '' }, 'mypy cart'],
  ])('checks the types of %j with %s', async (files, call) => {
    const root = await rootOf({ 'requirements.txt': 'mypy\npyright', ...files });
    expect(root.runs('typecheck')).toEqual(
      [call, 'pyright --pythonpath .venv/bin/python'].map((args) => `.venv/bin/python -m ${args}`),
    );
  });

  it.each([
    ['ruff', { 'pyproject.toml': '[tool.ruff.format]' }, ['ruff format --check .'], ['ruff format .']],
    ['ruff', { '.pre-commit-config.yaml': '- id: ruff-format' }, ['ruff format --check .'], ['ruff format .']],
    ['ruff\nblack', { Makefile: 'check:\n\tblack --check .\n' }, ['black --check .'], ['black .']],
    ['six', workflow('black --check .'), [], ['black .']],
    ['ruff', workflow('ruff check .'), [], []],
  ])('formats where it declares %j and has %j', async (requirements, files, checks, commands) => {
    const root = await rootOf({ 'requirements.txt': requirements, ...files });
    const called = (calls: string[]) => calls.map((call) => `.venv/bin/python -m ${call}`);
    expect([root.runs('format'), root.format]).toEqual([called(checks), called(commands)]);
  });

  it.each([
    [{ 'poetry.lock': 'lock-version = "2.0"' }, "'poetry<2'"],
    [{ 'poetry.lock': 'lock-version = "2.1"' }, "'poetry<3'"],
    [{ 'pdm.lock': '' }, 'pdm sync'],
    [{ Pipfile: '', 'Pipfile.lock': '' }, 'pipenv sync --dev'],
  ])('follows %j', async (files, text) => {
    expect((await rootOf({ 'pyproject.toml': '', ...files })).setup).toContain(text);
  });

  it('brings the libraries that its dependencies need', async () => {
    const { tools } = await rootOf({ 'requirements.txt': 'PycURL==7\npsycopg2-binary\nconstructor' });
    expect(tools).toEqual(['python *', 'libcurl *?']);
  });

  it.each([
    ['coverage run manage.py test -v 1 shop', 'coverage run manage.py test --verbosity 2 shop'],
    ['python -m unittest discover -s tests', 'python -m unittest discover -v -s tests'],
    ['uv run pytest', 'uv run pytest'],
    ['npm test', undefined],
  ])('names the tests of %s', async (run, named) => {
    expect((await (await rootOf({ 'requirements.txt': '' })).naming(run))?.run).toBe(named);
  });
});

it.each([
  ['.golangci.yml', 'version: "2"\nformatters:\n  enable: [gofumpt]', '2', /golangci-lint fmt$/],
  ['.golangci.toml', '[linters]\nenable = ["errcheck", "gci"]', '1', /--enable-only gci$/],
  ['.golangci.json', '{"version": "2"}', '2', /gofmt -w/],
])('lints and formats Go by its %s', async (path, text, version, lastFormatter) => {
  const root = await rootOf({ 'go.mod': '', [path]: text });
  expect(root.tools).toEqual(['go *', `golangci-lint ${version}?`]);
  expect(root.runs('lint')).toContain('golangci-lint run --max-issues-per-linter 0 --max-same-issues 0');
  expect(root.format?.at(-1)).toMatch(lastFormatter);
});

it.each([
  [{ 'rustfmt.toml': '' }, 1, 1],
  [workflow('cargo fmt --check'), 0, 1],
  [{ 'rustfmt.toml': '', ...workflow('cargo +nightly fmt --check') }, 0, 0],
  [{}, 0, 0],
])('formats Rust with %j', async (files, checks, commands) => {
  const root = await rootOf({ 'Cargo.toml': '', ...files });
  expect([root.runs('format').length, root.format?.length]).toEqual([checks, commands]);
});

it.each([
  ['Cargo.toml', 'cargo test -q --all && grep -q a b', 'cargo test --all && grep -q a b'],
  ['go.mod', 'go test -race ./...', 'go test -race ./...'],
  ['go.mod', 'cargo test', undefined],
])('names the tests of %s in %s', async (manifest, run, named) => {
  expect((await (await rootOf({ [manifest]: '' })).naming(run))?.run).toBe(named);
});
