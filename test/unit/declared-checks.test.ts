import { describe, expect, it } from 'vitest';
import { type Declared, joinDeclared } from '../../src/workspace/environment/declared.ts';
import { makeChecks } from '../../src/workspace/environment/sources/makefile.ts';
import { preCommitChecks } from '../../src/workspace/environment/sources/pre-commit.ts';
import { toxChecks } from '../../src/workspace/environment/sources/tox.ts';
import { filesOf } from '../support/samples/sample.ts';

function inShort(declared: Partial<Declared>) {
  const { setup, checks, format, notRun } = joinDeclared(declared);
  return {
    setup: setup.map(({ run }) => run.replace('python -m pip install --quiet', 'pip')),
    checks: checks.map(({ kind, run, cwd }) => `${kind}: ${run}${cwd === '.' ? '' : ` @ ${cwd}`}`),
    format,
    notRun,
  };
}

const HOOKS = `exclude: ^vendor/
repos:
  - repo: https://github.com/psf/black
    rev: 24.10
    hooks: [{id: black}]
  - repo: https://github.com/pre-commit/mirrors-mypy
    rev: 0123456789abcdef0123456789abcdef01234567  # frozen: v1.11.2
    hooks:
      - {id: mypy, additional_dependencies: [types-requests], stages: [manual]}
  - repo: https://github.com/pre-commit/pre-commit-hooks
    rev: v5.0.0
    hooks: [{id: check-yaml}, {id: trailing-whitespace}, {id: no-commit-to-branch}]
  - repo: https://github.com/PyCQA/flake8
    rev: 0123456789abcdef0123456789abcdef01234567
    hooks: [{id: flake8}]
  - repo: local
    hooks:
      - {id: types, name: Types, entry: npx tsc, language: system, pass_filenames: no}
      - {id: image, name: Image, entry: hadolint, language: docker_image}
`;

describe('pre-commit', () => {
  const hooks = async (args?: string[], env?: Record<string, string>, text = HOOKS) =>
    inShort(await preCommitChecks(filesOf({ '.pre-commit-config.yaml': text }), args, env));

  it('has a check for each program, and names the hooks that cannot run', async () => {
    const { setup, checks, format, notRun } = await hooks();
    expect(checks).toEqual([
      'format: ~/.pre-commit/run check black',
      'lint: ~/.pre-commit/run check pre-commit-hooks',
      'typecheck: ~/.pre-commit/run check types',
    ]);
    expect(format).toEqual(['~/.pre-commit/run fix black', '~/.pre-commit/run fix pre-commit-hooks']);
    expect(setup.join()).toMatch(/"exclude":"\^vendor\/".*"black==24\.10".*"pass_filenames":false/s);
    expect(notRun).toEqual([expect.stringMatching(/: `flake8`, `image`\.$/)]);
  });

  it('follows the hook and the stage that are asked for', async () => {
    const { setup, checks } = await hooks(['run', '--hook-stage', 'manual', 'mypy', '--all-files']);
    expect(checks).toEqual([expect.stringMatching(/^typecheck: .* check mypy/)]);
    expect(setup.join()).toContain('["mypy==1.11.2","types-requests"]');
  });

  it('keeps a smaller selection apart from the usual one', async () => {
    const { setup, checks } = await hooks([], { SKIP: 'black, types,check-yaml' });
    expect(checks).toEqual([expect.stringMatching(/check pre-commit-hooks-\w{6}$/)]);
    expect(setup.join()).not.toContain('check-yaml');
  });

  it('says what is wrong with its file', async () => {
    expect((await hooks([], {}, 'repos:\n  - repo: [')).notRun).toEqual([
      expect.stringMatching(/line 2: not valid YAML/),
    ]);
    expect((await hooks([], {}, 'repos: none')).notRun).toEqual([expect.stringMatching(/`repos` has the wrong form/)]);
  });
});

const TOX = `[tox]
envlist = py3{11,12}-django{42,main}, pypy3
    lint, docs  # slow

[base]
deps = pytest>=8

[testenv]
extras = speed
deps =
    {[base]deps}
    -r{toxinidir}/requirements.txt
    django42: Django>=4.2,<5
    !py312: tomli
setenv =
    PYTHONPATH = {toxinidir}/src
    LEVEL = {env:LEVEL:low}
commands =
    coverage run -m pytest \\
        {posargs:tests}
    coverage report

[testenv:lint]
extras =
setenv =
deps = black
commands =
    black --check .
    python -m mypy src
    - pylint src

[testenv:{fix,tidy}]
extras =
setenv =
deps =
commands = isort .

[testenv:installed]
commands = pytest --cov={envsitepackagesdir}/a
`;

describe('tox', () => {
  const tox = async (
    args?: string[],
    env?: Record<string, string>,
    files: Record<string, string> = { 'tox.ini': TOX },
  ) => inShort(await toxChecks(filesOf(files), args, env));

  it('runs the tests once and the linters, and names the rest', async () => {
    expect(await tox()).toEqual({
      setup: ["pip 'pytest>=8' -r./requirements.txt 'Django>=4.2,<5' -e '.[speed]'", 'pip black'],
      checks: [
        'test: export PYTHONPATH="$PWD"/src LEVEL=low && coverage run -m pytest tests && coverage report',
        'format: black --check .',
        'typecheck: python -m mypy src',
      ],
      format: ['black .'],
      notRun: [
        '`tox -e py311-djangomain,py312-djangomain` is not run: it needs other versions of the dependencies.',
        '`tox -e py311-django42` is not run: the tests run in one environment only.',
        '`tox -e pypy3` is not run: it needs another interpreter.',
        '`tox -e docs` is not run: it builds the documentation.',
      ],
    });
  });

  it('reads a file from Windows, setup.cfg and legacy_tox_ini alike', async () => {
    const expected = await tox();
    expect(await tox([], {}, { 'tox.ini': `\uFEFF${TOX.replaceAll('\n', '\r\n')}` })).toEqual(expected);
    expect(await tox([], {}, { 'setup.cfg': TOX.replace('[tox]', '[tox:tox]') })).toEqual(expected);
    expect(await tox([], {}, { 'pyproject.toml': `[tool.tox]\nlegacy_tox_ini = '''\n${TOX}'''` })).toEqual(expected);
  });

  it('follows its arguments and variables', async () => {
    const { setup, checks } = await tox(['run', '-epy', '--', '-k', 'a or b'], { LEVEL: 'high', TOXENV: 'lint' });
    expect(setup).toEqual([expect.stringContaining(' tomli ')]);
    expect(checks).toEqual([expect.stringContaining("LEVEL=high && coverage run -m pytest -k 'a or b' &&")]);
    expect(await tox([], { TOXENV: 'tidy' })).toEqual({ setup: [], checks: [], format: ['isort .'], notRun: [] });
  });

  it('reads TOML, with dependency groups and pre-commit', async () => {
    const pyproject = `[dependency-groups]
test = ["pytest"]
[tool.tox]
env_list = ["3.13", "style"]
[tool.tox.env_run_base]
dependency_groups = ["test"]
change_dir = "tests"
commands = [["pytest", "--rootdir={tox_root}", { replace = "posargs", default = ["-q"], extend = true }]]
[tool.tox.env.style]
commands = [["pre-commit", "run", "black"]]`;
    const { setup, checks } = await tox([], {}, { 'pyproject.toml': pyproject, '.pre-commit-config.yaml': HOOKS });
    expect(setup).toContain('pip pytest');
    expect(checks).toEqual(['test: pytest --rootdir="$PWD/.." -q @ tests', 'format: ~/.pre-commit/run check black']);
  });

  it.for<[string, RegExp]>([
    ['[testenv]\ncommands = pytest {envsitepackagesdir}', /`\{envsitepackagesdir\}`, which has no value outside tox/],
    ['[testenv]\ndeps = git+https://example.com/a\ncommands = pytest', /other versions/],
    ['[testenv]\ncommands = pytest "a', /quote is never closed/],
    ['[testenv]\ncommands = {[testenv]commands} {[testenv]commands}', /never end/],
    ['[testenv]\ncommands\n', /^tox\.ini, line 2: `commands` is not a setting\. Write/],
    ['[testenv]\ncommands = coverage erase', /checks nothing/],
    [`[tox]\nenvlist = ${'{a,b,c}'.repeat(30)}`, /more than 2000 names/],
  ])('does not guess at %j', async ([text, reason]) => {
    expect(await tox([], {}, { 'tox.ini': text })).toMatchObject({
      checks: [],
      notRun: [expect.stringMatching(reason)],
    });
  });

  it('finds nothing in a tox.ini that only configures another program', async () => {
    expect(await toxChecks(filesOf({ 'tox.ini': '[flake8]\nmax-line-length = 100' }))).toEqual({});
  });
});

describe('a Makefile', () => {
  const make = async (Makefile: string, more = {}) => {
    const { checks, format } = inShort(await makeChecks(filesOf({ Makefile, ...more })));
    return [...checks, ...format];
  };

  it('gives one check of each kind, and the formatter', async () => {
    const text = `include lint.mk
check: lint test
test-unit test: ## Run the tests
\tgo test ./...
fmt:
\tgofmt -s -w .
fmt-check:
\t@test -z "$$(gofmt -l .)" || { echo "run gofmt -w"; exit 1; }
`;
    const expected = ['lint: make lint', 'format: make fmt-check', 'test: make test', 'make fmt'];
    expect(await make(text, { 'lint.mk': 'lint: ; go vet ./...' })).toEqual(expected);
    expect(await make(text.replaceAll('\n', '\r\n'), { 'lint.mk': 'lint: ; go vet ./...' })).toEqual(expected);
  });

  it('takes a target for what it does', async () => {
    expect(await make('fmt:\n\tcargo fmt --check\ncheck:\n\truff check .')).toEqual([
      'lint: make check',
      'format: make fmt',
    ]);
  });

  it.for([
    'RUN := docker compose run app\ntest:\n\t$(RUN) pytest',
    'test: db\n\tpytest\ndb:\n\tsudo service postgresql start',
    'TOOL = bin/lint\nlint: $(TOOL)\n\t$(TOOL)\n$(TOOL):\n\tcurl -o $@ example.com',
    'lint:\n\t$(MAKE) tidy\ntidy:\n\truff check \\\n\t  --fix .',
    'test:\n\tjest --watch',
    'test:\n\t@echo "no tests"',
  ])('leaves out %j', async (text) => expect(await make(text)).toEqual([]));
});
