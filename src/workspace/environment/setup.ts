import { matcher } from '../../domain/globs.ts';
import type { SetupStep } from '../ports.ts';
import type { Check } from './checks.ts';
import type { Declared } from './declared.ts';
import { scriptsIn } from './stacks/kit/manifest.ts';
import { isInside, type Located, nearestAbove } from './stacks/kit/packages.ts';
import { SETUP_INPUTS } from './stacks/kit/paths.ts';
import { isInstalled } from './stacks/kit/shell.ts';
import { reachedBy } from './stacks/node/scripts.ts';
import { captured, type Files, type Package } from './stacks/stack.ts';

/** Packages here are not the product. */
const INCIDENTAL = /(^|\/)(docs?|examples?|samples?|demos?|templates?|bench(es|marks?)?|tests?|fuzz|\.[^/]+)(\/|$)/;

const ENTERS = /(?:\bcd|\bpushd|--prefix|--cwd|--dir|--directory|--project|\s-C)[ =]+["']?(?:\.\/)?([\w./-]+)/g;
const isSetupInput = matcher(SETUP_INPUTS);

const installing = (paths: string[], packages: Located[]): Package[] =>
  paths.flatMap((path) => nearestAbove(path, packages)).map(({ pkg }) => pkg.root);

/** The packages at the root, or where it has none, the outermost ones. */
export function outermost(packages: Located[]): Located[] {
  const products = packages.filter(({ pkg }) => !INCIDENTAL.test(pkg.dir));
  return products.filter(
    ({ pkg }) => !products.some((other) => other.pkg.dir !== pkg.dir && isInside(pkg.dir, other.pkg.dir)),
  );
}

/** The folders that checks run in or go into, as `cd client && npm test` does, itself or in a script that it calls. */
async function foldersUsedBy(checks: Check[], files: Files): Promise<string[]> {
  const scripts = scriptsIn(await files.read('package.json'));
  const commands = checks.flatMap(({ run }) => reachedBy('', { ...scripts, '': run }));
  const entered = commands.flatMap((command) => captured(command, ENTERS));
  return [...checks.map(({ cwd }) => cwd), ...entered.map((folder) => folder.replace(/\/$/, ''))];
}

/** The outermost packages, and of the others only those that the change touches or a check needs. */
export async function packagesToSetUp(
  files: Files,
  packages: Located[],
  { checks, changed }: { checks: Check[]; changed: string[] },
): Promise<Located[]> {
  const used = (await foldersUsedBy(checks, files)).map((folder) => `${folder}/`);
  const needed = installing([...changed, ...used], packages);
  const always = outermost(packages);
  return packages.filter((one) => one.pkg.root === one.pkg && (always.includes(one) || needed.includes(one.pkg)));
}

/** A subfolder's missing toolchain, or with `mayFail` a failing install, is left for the package's checks to show. */
async function setupOf({ stack, pkg }: Located, declared: Declared, mayFail: boolean): Promise<SetupStep[]> {
  const commands = await stack.setup(pkg, declared);
  if ((pkg.dir === '.' && !mayFail) || commands.length === 0) return commands.map((run) => ({ run, cwd: '.' }));
  const all = commands.map((command) => `{ ${command}; }`).join(' && ');
  return [{ run: `! ${isInstalled(stack.program)} || { ${all}; }${mayFail ? ' || true' : ''}`, cwd: pkg.dir }];
}

/** What CI installs comes last and may fail: the check that needs it is then dead, and is named. */
export async function foundSetup(
  { all, wanted }: { all: Located[]; wanted: Located[] },
  declared: Declared,
  changed: string[],
): Promise<SetupStep[]> {
  const redefined = installing(changed.filter(isSetupInput), all);
  // One package must not stop work on the others. An install that the change itself alters has to succeed.
  const mayFail = ({ pkg }: Located): boolean =>
    wanted.some((other) => other.pkg !== pkg && (pkg.dir !== '.' || other.pkg.dir === '.')) && !redefined.includes(pkg);
  const own = (await Promise.all(wanted.map((located) => setupOf(located, declared, mayFail(located))))).flat();
  const more = declared.setup.map(({ run, cwd }) => ({
    run: /[\n#]/.test(run) ? `(\n${run}\n) || true` : `(${run}) || true`,
    cwd,
  }));
  return [...own, ...more];
}
