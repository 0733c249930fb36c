import { posix } from 'node:path';
import { z } from 'zod';
import { parseManifest, Strings, Table } from '../kit/manifest.ts';
import type { Folder } from '../stack.ts';

/** Extras and groups that development needs. The others can be huge, or exclude one another. */
export const FOR_DEVELOPMENT = [
  'dev',
  'develop',
  'development',
  'test',
  'tests',
  'testing',
  'lint',
  'linting',
  'typing',
  'types',
  'typecheck',
  'mypy',
];
const DEV = `(${FOR_DEVELOPMENT.join('|')})`;
export const REQUIREMENTS = new RegExp(
  `^(requirements([-_.]${DEV})?|${DEV}[-_]requirements|requirements/(base|common|${DEV})|tests?/requirements)\\.txt$`,
);

const Pipfile = z.object({ packages: Table, 'dev-packages': Table });
const GroupItem = z.union([z.string(), z.object({ 'include-group': z.string() })]);
const Poetry = z.object({
  dependencies: Table,
  'dev-dependencies': Table,
  extras: Table,
  group: z.record(z.string(), z.object({ dependencies: Table })).catch({}),
});
const Uv = z.object({
  'dev-dependencies': Strings,
  workspace: z.object({ members: Strings, exclude: Strings }).optional(),
});
const Pyproject = z.object({
  'build-system': z.object({}).optional(),
  project: z
    .object({ dependencies: Strings, 'optional-dependencies': z.record(z.string(), Strings).catch({}) })
    .optional(),
  'dependency-groups': z.record(z.string(), z.array(GroupItem)).catch({}),
  tool: z.looseObject({ poetry: Poetry.optional(), uv: Uv.optional() }).catch({}),
});
export type Pyproject = z.infer<typeof Pyproject>;

export const pyprojectIn = (text: string | undefined): Pyproject | undefined => parseManifest('toml', Pyproject, text);
export const pyprojectOf = async (folder: Folder): Promise<Pyproject | undefined> =>
  pyprojectIn(await folder.read('pyproject.toml'));

/** The requirements of a dependency group, with those of the groups that it includes. */
export function groupOf(pyproject: Pyproject, name: string, seen = new Set<string>()): string[] {
  if (seen.has(name)) return [];
  seen.add(name);
  return (pyproject['dependency-groups'][name] ?? []).flatMap((item) =>
    typeof item === 'string' ? [item] : groupOf(pyproject, item['include-group'], seen),
  );
}

function pyprojectRequirements(pyproject: Pyproject | undefined): string[] {
  if (!pyproject) return [];
  const { poetry, uv } = pyproject.tool;
  const poetryTables = poetry
    ? [
        poetry.dependencies,
        poetry['dev-dependencies'],
        ...Object.values(poetry.group).map((group) => group.dependencies),
      ]
    : [];
  return [
    ...(pyproject.project?.dependencies ?? []),
    ...Object.values(pyproject.project?.['optional-dependencies'] ?? {}).flat(),
    ...Object.keys(pyproject['dependency-groups']).flatMap((name) => groupOf(pyproject, name)),
    ...(uv?.['dev-dependencies'] ?? []),
    ...poetryTables.flatMap(Object.keys).filter((name) => name !== 'python'),
  ];
}

const STRING = String.raw`"[^"\n]*"|'[^'\n]*'`;
const SETUP_PY_ARGUMENT = new RegExp(
  String.raw`(?:install_requires|tests_require)\s*=\s*\[(?:${STRING}|[^\]"'])*|extras_require\s*=\s*\{[^}]*`,
  'gi',
);

/** setup.py is a program: only lists that are written out in it can be read. */
function setupPyRequirements(text: string): string[] {
  const lists = text.replace(/(^|\s)#.*/g, '').match(SETUP_PY_ARGUMENT) ?? [];
  const strings = lists.flatMap((list) => [...list.matchAll(new RegExp(String.raw`(${STRING})(\s*:)?`, 'g'))]);
  return strings.flatMap(([, string = '', isKey]) => (isKey ? [] : string.slice(1, -1)));
}

function setupCfgRequirements(text: string): string[] {
  return text
    .split(/^(?=\[)/m)
    .flatMap((section) =>
      [...section.matchAll(/^([\w-]+)[ \t]*=(.*(?:\r?\n[ \t]+.*)*)/gm)]
        .filter(
          ([, key]) =>
            section.startsWith('[options.extras_require]') || key === 'install_requires' || key === 'tests_require',
        )
        .flatMap(([, , value = '']) => value.split('\n')),
    );
}

function requirementsIn(fileName: string, text: string): string[] {
  if (fileName === 'pyproject.toml') return pyprojectRequirements(pyprojectIn(text));
  if (fileName === 'Pipfile') return Object.values(parseManifest('toml', Pipfile, text) ?? {}).flatMap(Object.keys);
  if (fileName === 'setup.py') return setupPyRequirements(text);
  if (fileName === 'setup.cfg') return setupCfgRequirements(text);
  return text.split('\n').map((line) => line.match(/#egg=([\w.-]+)/)?.[1] ?? line);
}

/** Names are normalised as the package index does it. */
export const pythonDependencies = (fileName: string, text: string): string[] =>
  requirementsIn(fileName, text).flatMap(
    (line) =>
      line
        .trim()
        .match(/^[a-z0-9][\w.-]*(?=$|[\s[(<>=!~;@])/i)?.[0]
        .toLowerCase()
        .replace(/[-_.]+/g, '-') ?? [],
  );

export async function declaredBy(folder: Folder): Promise<string[]> {
  const manifests = [
    'pyproject.toml',
    'setup.py',
    'setup.cfg',
    'Pipfile',
    ...folder.paths.filter((path) => REQUIREMENTS.test(path)),
  ];
  const lists = manifests.map(async (path) =>
    pythonDependencies(posix.basename(path), (await folder.read(path)) ?? ''),
  );
  return (await Promise.all(lists)).flat();
}
