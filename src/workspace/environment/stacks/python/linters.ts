import { posix } from 'node:path';
import { z } from 'zod';
import { Table } from '../kit/manifest.ts';
import { quoted } from '../kit/shell.ts';
import { type Folder, mentions, type Package, WORKFLOWS } from '../stack.ts';
import { pyprojectOf } from './manifests.ts';

export interface Formatter {
  module: 'ruff' | 'black';
  write: string;
  check: string;
}

const RUFF: Formatter = { module: 'ruff', write: 'ruff format .', check: 'ruff format --check .' };
const BLACK: Formatter = { module: 'black', write: 'black .', check: 'black --check .' };
const CALLS: [Formatter, RegExp][] = [
  [RUFF, /\bruff[ -]format\b|\bargs: ["']?format\b/],
  [BLACK, /(run:|-m|run|uvx|id:|\n) ?@?black(\s|$)|\bpsf\/black@/],
];
const TARGETS = ['files', 'packages', 'modules'];
const RuffTable = z.object({ format: z.object({}) });

/** What the project shows that it formats with. One that it does not declare counts only if a workflow runs it. */
export async function formatterOf(pkg: Package, declared: string[]): Promise<Formatter | undefined> {
  const { root } = pkg;
  for (const [formatter, call] of CALLS) {
    if (await mentions(root, call, declared.includes(formatter.module) ? undefined : [WORKFLOWS])) return formatter;
  }
  const tool = { ...(await pyprojectOf(root))?.tool, ...(await pyprojectOf(pkg))?.tool };
  const ruffToml = (await pkg.read('ruff.toml')) ?? (await pkg.read('.ruff.toml')) ?? '';
  if (declared.includes('ruff') && (RuffTable.safeParse(tool.ruff).success || /^\[format\]/m.test(ruffToml)))
    return RUFF;
  return declared.includes('black') && 'black' in tool ? BLACK : undefined;
}

/** The settings that the first of mypy's own files gives, in its order. Undefined when it has none. */
async function mypyKeys(folder: Folder): Promise<string[] | undefined> {
  const keysIn = async (path: string): Promise<string[] | undefined> => {
    const section = (await folder.read(path))?.split(/^(?=\[)/m).find((text) => text.startsWith('[mypy]'));
    return section === undefined ? undefined : (section.match(/^\w+(?=[ \t]*[=:])/gm) ?? []);
  };
  const own = ['mypy.ini', '.mypy.ini'].find(folder.has);
  if (own) return (await keysIn(own)) ?? [];
  const table = (await pyprojectOf(folder))?.tool.mypy;
  return table ? Object.keys(Table.parse(table)) : keysIn('setup.cfg');
}

/** mypy aborts on two files of one module name, which `.` often has among examples and tests. */
function sourceRoots(folder: Folder): string[] {
  if (folder.paths.some((path) => /^src\/.*\.py$/.test(path))) return ['src'];
  const packages = folder.paths
    .filter((path) => /^(?!(tests?|docs?|examples?|benchmarks?)\/)\w+\/__init__\.py$/.test(path))
    .map(posix.dirname);
  return packages.length ? packages : ['.'];
}

/** Undefined where mypy is not configured. A path would override the project's own list. */
export async function mypyCall(folder: Folder): Promise<string | undefined> {
  const keys = await mypyKeys(folder);
  if (!keys) return undefined;
  return ['mypy', ...(keys.some((key) => TARGETS.includes(key)) ? [] : sourceRoots(folder).map(quoted))].join(' ');
}
