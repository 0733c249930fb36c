import { isInstalled, quoted, titled } from '../kit/shell.ts';
import { mentions, type Package, WORKFLOWS } from '../stack.ts';
import { FOR_DEVELOPMENT, groupOf, type Pyproject, pyprojectOf, REQUIREMENTS } from './manifests.ts';

export const PYTHON = '.venv/bin/python';
const PIP = `${PYTHON} -m pip install --quiet`;
/** Poetry, PDM and Pipenv install into the environment that is active, whatever their settings say. */
const ACTIVE = 'VIRTUAL_ENV="$PWD/.venv" PATH="$PWD/.venv/bin:$PATH"';

/** An editable install lists the modules that exist at setup. This also finds the ones that a sprint adds. */
const FIND_NEW_MODULES = titled(
  'Put the project on the module path',
  `printf '%s\\n' "$PWD/src" "$PWD" > "$(echo .venv/lib/*/site-packages)/workspace.pth"`,
);

const forDevelopment = (table: object = {}): string[] => FOR_DEVELOPMENT.filter((name) => name in table);
export const ensured = (module: string): string => `${PYTHON} -c 'import ${module}' 2>/dev/null || ${PIP} ${module}`;

/** In an environment of its own, so that its dependencies and the project's cannot displace one another. */
function intoHome(program: string, ...bounds: string[]): string {
  const venv = `"$HOME/.local/share/${program}-venv"`;
  const install = `${venv}/bin/pip install --quiet ${[program, ...bounds].map(quoted).join(' ')}`;
  return titled(
    `Get ${program}`,
    `python3 -m venv ${venv} && ${install} && mkdir -p "$HOME/.local/bin" && ln -sf ${venv}/bin/${program} "$HOME/.local/bin/${program}"`,
  );
}

const obtain = (program: string, ...bounds: string[]): string =>
  `${isInstalled(program)} || { ${intoHome(program, ...bounds)}; }`;

/** PDM allows hishel 2, and fails with it at its first download. */
const PDM = obtain('pdm', 'hishel<2');

// In each of these, the second try is for a package whose first module is still to be written: it cannot be built.

function uvSetup(pkg: Package, pyproject: Pyproject | undefined): string[] {
  const flags = [
    ...(pkg.members.length ? ['--all-packages'] : []),
    ...forDevelopment(pyproject?.project?.['optional-dependencies']).map((extra) => `--extra ${extra}`),
    ...forDevelopment(pyproject?.['dependency-groups']).map((group) => `--group ${group}`),
  ];
  const sync = [`uv sync --inexact --python ${PYTHON}`, ...flags, ...(pkg.has('uv.lock') ? ['--frozen'] : [])].join(
    ' ',
  );
  const install = `${sync} || ${sync} --no-install-workspace`;
  return [obtain('uv'), pkg.has('uv.lock') ? install : `{ ${install}; } && rm uv.lock`];
}

function poetrySetup(lock: string, pyproject: Pyproject | undefined): string[] {
  const poetry = pyproject?.tool.poetry;
  const extras = forDevelopment({ ...poetry?.extras, ...pyproject?.project?.['optional-dependencies'] });
  const install = [
    `${ACTIVE} POETRY_KEYRING_ENABLED=false poetry install --no-interaction`,
    ...forDevelopment(poetry?.group).map((group) => `--with ${group}`),
    ...extras.map((extra) => `--extras ${extra}`),
  ].join(' ');
  // Poetry 2 writes format 2.1. An older lock goes with commands and settings that it has dropped.
  const isOld = /^lock-version *= *"(1\.\d+|2\.0)"/m.test(lock);
  return [
    intoHome('poetry', isOld ? 'poetry<2' : 'poetry<3'),
    titled('poetry install', `${install} || ${install} --no-root`),
  ];
}

function pipSetup(pkg: Package, pyproject: Pyproject | undefined): string[] {
  const install = (requirements: string[]) => `${PIP} -- ${requirements.map(quoted).join(' ')}`;
  const steps: string[] = [];
  const files = pkg.paths.filter((path) => REQUIREMENTS.test(path)).sort();
  if (files.length) steps.push(`${PIP} ${files.map((file) => `-r ${file}`).join(' ')}`);

  const { project, tool } = pyproject ?? {};
  if (project || tool?.poetry || pyproject?.['build-system'] || pkg.has('setup.py')) {
    // pip only warns of an extra that does not exist, and those of setup.py cannot be known.
    const extras = project ? forDevelopment(project['optional-dependencies']) : FOR_DEVELOPMENT;
    // After the requirements, because they may have installed a copy of the project.
    const editable = `${PIP} -e ${quoted(extras.length ? `.[${extras.join(',')}]` : '.')}`;
    const declared = [
      ...(project?.dependencies ?? []),
      ...extras.flatMap((extra) => project?.['optional-dependencies'][extra] ?? []),
    ];
    // An application cannot be built either.
    steps.push(project ? `${editable} || ${install(declared.length ? declared : ['pytest'])}` : editable);
    steps.push(FIND_NEW_MODULES);
  }

  const poetryGroups = forDevelopment(tool?.poetry?.group).map((name) => tool?.poetry?.group[name]?.dependencies);
  const grouped = [
    ...(pyproject ? FOR_DEVELOPMENT.flatMap((name) => groupOf(pyproject, name)) : []),
    ...[tool?.poetry?.['dev-dependencies'], ...poetryGroups].flatMap((table) => Object.keys(table ?? {})),
  ];
  return grouped.length ? [...steps, install([...new Set(grouped)])] : steps;
}

async function managedSetup(pkg: Package, pyproject: Pyproject | undefined): Promise<string[] | undefined> {
  if (pkg.has('uv.lock')) return uvSetup(pkg, pyproject);
  if (pkg.has('poetry.lock') && pyproject) return poetrySetup((await pkg.read('poetry.lock')) ?? '', pyproject);
  if (pkg.has('pdm.lock') && pyproject) return [PDM, `${ACTIVE} pdm sync || ${ACTIVE} pdm sync --no-self`];
  if (pkg.has('Pipfile.lock') && pkg.has('Pipfile')) return [obtain('pipenv'), `${ACTIVE} pipenv sync --dev`];
  if (pyproject?.tool.uv) return uvSetup(pkg, pyproject);
  return pkg.has('Pipfile') && !pyproject?.project && !pkg.has('requirements.txt')
    ? [obtain('pipenv'), `${ACTIVE} pipenv install --dev --skip-lock`]
    : undefined;
}

/** Python itself makes `.venv`, so it has pip and the version that is first on `PATH`, whatever fills it. */
export async function pythonSetup(pkg: Package): Promise<string[]> {
  const pyproject = await pyprojectOf(pkg);
  const managed = await managedSetup(pkg, pyproject);
  const steps = managed ? [...managed, FIND_NEW_MODULES] : pipSetup(pkg, pyproject);
  for (const program of managed ? [] : ['uv', 'poetry']) {
    if (await mentions(pkg, new RegExp(`\\b${program} run `), [WORKFLOWS])) steps.push(obtain(program));
  }
  return ['python3 -m venv .venv', ...steps, ensured('pytest')];
}
