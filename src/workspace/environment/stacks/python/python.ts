import { posix } from 'node:path';
import { matcher } from '../../../../domain/globs.ts';
import { pytest } from '../../runners/pytest.ts';
import { unittest } from '../../runners/unittest.ts';
import { quoted } from '../kit/shell.ts';
import type { CheckKind, Package, Stack } from '../stack.ts';
import { formatterOf, mypyCall } from './linters.ts';
import { declaredBy, pyprojectOf, pythonDependencies } from './manifests.ts';
import { ensured, PYTHON, pythonSetup } from './setup.ts';

const TEST_FILE = /(^|\/)(test[^/]*|[^/]*_test)\.py$/;
const PROJECT_FILES = ['pyproject.toml', 'setup.py', 'setup.cfg', 'Pipfile'];
const PYRIGHTS = ['pyright', 'basedpyright'];

/** What a dependency builds against, loads or runs, by conda-forge's names. */
const SYSTEM_NEEDS = new Map<string, string[]>(
  Object.entries({
    psycopg2: ['libpq'],
    psycopg: ['libpq'],
    'psycopg-c': ['libpq'],
    mysqlclient: ['mysql-devel', 'pkg-config'],
    mariadb: ['mariadb-connector-c'],
    pycurl: ['libcurl'],
    'python-ldap': ['openldap', 'cyrus-sasl'],
    'django-auth-ldap': ['openldap', 'cyrus-sasl'],
    pycairo: ['cairo', 'pkg-config'],
    pygraphviz: ['graphviz'],
    pyodbc: ['unixodbc'],
    gssapi: ['krb5'],
    pykerberos: ['krb5'],
    'python-magic': ['libmagic'],
    pyaudio: ['portaudio'],
    pylibmc: ['libmemcached'],
    pyright: ['nodejs'],
  }),
);

const DJANGO_TEST = /((?:manage\.py|django-admin|-m django) +test)(?!\S)([^&;|\n]*)/g;
const UNITTEST = /(-m +unittest(?: +discover)?)(?!\S)/g;

/** A member without a pyproject.toml, such as `tests/`, is checked as a part of its root. */
async function placeOf(member: Package): Promise<{ pkg: Package; declared: string[]; python: string }> {
  const { root } = member;
  const pkg = member.has('pyproject.toml') ? member : root;
  const declared = [...(await declaredBy(root)), ...(await declaredBy(pkg))];
  return { pkg, declared, python: posix.relative(pkg.dir, posix.join(root.dir, PYTHON)) };
}

const NATIVE =
  /\b(ext[_-]modules|cffi_modules|rust_extensions)\b|^build-backend *= *.(maturin|scikit_build_core|mesonpy)/m;

/** Setup's result is reused, so the extension modules that it compiled are the base's. */
async function hasExtensions(pkg: Package): Promise<boolean> {
  const texts = await Promise.all(['setup.py', 'pyproject.toml'].map((name) => pkg.read(name)));
  return texts.some((text) => NATIVE.test(text ?? ''));
}

function testArguments(pkg: Package, declared: string[]): string {
  if (!declared.includes('pytest-django') && declared.includes('django') && pkg.has('manage.py')) {
    return 'manage.py test --verbosity 2 --noinput';
  }
  // pytest runs unittest's cases too, while unittest would pass over pytest's in silence.
  const hasTestsPy = pkg.paths.some((path) => TEST_FILE.test(path) && /(^|\/)tests?\.py$/.test(path));
  const isConfigured = declared.includes('pytest') || pkg.has('pytest.ini');
  return hasTestsPy && !isConfigured ? `-m pytest -o 'python_files=test*.py *_test.py'` : '-m pytest';
}

export const python: Stack = {
  name: 'python',
  manifests: ['pyproject.toml', 'setup.py', 'setup.cfg', 'requirements*.txt', 'Pipfile'],
  otherManifests: ['*[-_]requirements.txt', 'requirements/*.txt', 'constraints*.txt'],
  lockFiles: ['uv.lock', 'poetry.lock', 'pdm.lock', 'Pipfile.lock', 'pylock.toml'],
  installConfigs: ['uv.toml', 'poetry.toml', 'pdm.toml', '.python-version'],
  runnerConfigs: [
    'conftest.py',
    '{pytest,.pytest}.{ini,toml}',
    'tox.{ini,toml}',
    'setup.cfg',
    'noxfile.py',
    'sitecustomize.py',
  ],
  testFiles: ['test_*.py', '*_test.py', '{test,tests}.py', 'conftest.py'],
  ignored: [
    '.venv/',
    '__pycache__/',
    '*.pyc',
    '*.egg-info/',
    '.pytest_cache/',
    '.mypy_cache/',
    '.ruff_cache/',
    '.hypothesis/',
    '.tox/',
    '.coverage',
  ],
  products: ['build/', 'htmlcov/', '.pdm-python', '.pdm-build/'],
  // `uv run` and `poetry run` use the environment that setup made, as it is.
  env: { UV_NO_SYNC: '1', UV_PYTHON_DOWNLOADS: 'never', POETRY_VIRTUALENVS_IN_PROJECT: 'true' },
  gateEnv: {
    // -r names every test even under a repository's own -q. One broken file must not hide the others' results.
    PYTEST_ADDOPTS: '-v -rpxXEf --continue-on-collection-errors',
  },
  program: 'python3',
  runners: [pytest, unittest],
  signs: {
    missingCommand: [
      /^\S*python[\d.]*: No module named /m,
      /^error: Failed to spawn: /m,
      /^ModuleNotFoundError: No module named 'pytest'/m,
    ],
    noTests: [/^\S*python[\d.]*: can't open file /m],
    compileError: [/^(E +)?(ModuleNotFound|Import|Syntax|Indentation)Error\b/m],
  },

  // An ordinary module may be called setup.py, and a setup.cfg may hold only a linter's settings.
  isPackage: async (folder) =>
    folder.paths.some((path) => /^(pyproject\.toml|Pipfile|requirements[^/]*\.txt)$/.test(path)) ||
    /^\s*(from|import) (setuptools|distutils|skbuild)\b/m.test((await folder.read('setup.py')) ?? '') ||
    /^\[(options|tool:pytest)\]/m.test((await folder.read('setup.cfg')) ?? ''),

  // Documentation and examples list their requirements, and have nothing to check. A `.venv` there can get into a build.
  async onlyServes(pkg, other) {
    if (pkg.dir === other.dir || PROJECT_FILES.some(pkg.has) || pkg.paths.some((path) => TEST_FILE.test(path)))
      return false;
    return PROJECT_FILES.some(other.has) || pkg.paths.every((path) => !/(?<!(^|\/)conf)\.py$/.test(path));
  },

  async hasMember(root, path) {
    const { members = [], exclude = [] } = (await pyprojectOf(root))?.tool.uv?.workspace ?? {};
    const matches = (globs: string[]) =>
      matcher(globs.map((glob) => posix.join(glob, 'pyproject.toml')))(`${path}/pyproject.toml`);
    return (matches(members) && !matches(exclude)) || /^tests?$/.test(path);
  },

  async tools(pkg) {
    const source = posix.join(pkg.dir, this.manifests.find(pkg.has) ?? 'requirements.txt');
    const declared = (await Promise.all([pkg, ...pkg.members].map(declaredBy))).flat();
    const needs = new Set(declared.flatMap((name) => SYSTEM_NEEDS.get(name) ?? []));
    // Optional, because a wheel or the machine may bring the same.
    return [
      { name: 'python', version: '*', source },
      ...[...needs].map((name) => ({ name, version: '*', source, isOptional: true })),
    ];
  },

  async setup(pkg) {
    const declared = await declaredBy(pkg);
    const module = (await formatterOf(pkg, declared))?.module;
    return [
      ...(await pythonSetup(pkg)),
      ...(module && !declared.includes(module) ? [`${ensured(module)} || true`] : []),
    ];
  },

  async checks(member) {
    const { pkg, declared, python } = await placeOf(member);
    const pyright = PYRIGHTS.find((name) => declared.includes(name));
    const flake8 =
      declared.includes('flake8') && (pkg.has('.flake8') || (await pyprojectOf(pkg))?.tool.flake8 !== undefined);
    const formatter = await formatterOf(pkg, declared);
    const modules: [CheckKind, string | false | undefined][] = [
      ['build', (await hasExtensions(pkg)) && 'pip install --quiet --no-deps -e .'],
      ['typecheck', declared.includes('mypy') && (await mypyCall(pkg))],
      ['typecheck', pyright && `${pyright} --pythonpath ${python}`],
      ['lint', declared.includes('ruff') ? 'ruff check --no-fix .' : flake8 && 'flake8 --extend-exclude .venv'],
      ['format', formatter && declared.includes(formatter.module) && formatter.check],
    ];
    return [
      ...modules.flatMap(([kind, call]) => (call ? { kind, run: `${python} -m ${call}`, cwd: pkg.dir } : [])),
      { kind: 'test', run: `${python} ${testArguments(pkg, declared)}`, cwd: pkg.dir },
    ];
  },

  async format(member) {
    const { pkg, declared, python } = await placeOf(member);
    const formatter = pkg === member ? await formatterOf(pkg, declared) : undefined;
    return formatter ? [`${python} -m ${formatter.write}`] : [];
  },

  // pytest is told by PYTEST_ADDOPTS.
  async naming(_pkg, run) {
    const named = run
      .replace(
        DJANGO_TEST,
        (_all, call: string, args: string) => `${call} --verbosity 2${args.replace(/ (-v ?|--verbosity[ =])\d/g, '')}`,
      )
      .replace(UNITTEST, '$1 -v');
    return named !== run || /\b(pytest|tox|nox)\b/.test(run) ? { run: named } : undefined;
  },

  async testCommand(member, files) {
    const { pkg, declared, python } = await placeOf(member);
    const args = testArguments(pkg, declared);
    const paths = files
      .filter((file) => TEST_FILE.test(file))
      .map((file) => posix.relative(pkg.dir, posix.join(member.dir, file)));
    // Django takes modules, and refuses files.
    const labels = args.startsWith('manage.py')
      ? paths.map((path) => path.slice(0, -'.py'.length).replaceAll('/', '.'))
      : paths;
    return labels.length ? { run: [python, args, ...labels.map(quoted)].join(' '), cwd: pkg.dir } : undefined;
  },

  dependencies: pythonDependencies,
};
