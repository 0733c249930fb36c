import { posix } from 'node:path';
import { z } from 'zod';
import type { Config } from '../domain/config.ts';
import { matcher } from '../domain/globs.ts';
import type { PathRules } from '../domain/write-policy.ts';
import type { Preparation, SetupStep } from './ports.ts';
import { STACKS } from './stacks/all.ts';
import { isInside, type Located, nearestAbove, packagesIn } from './stacks/packages.ts';
import { DEFAULT_TEST_PATHS, SETUP_INPUTS, TEST_SUPPORT } from './stacks/paths.ts';
import { isInstalled } from './stacks/shell.ts';
import { CHECK_KINDS, type Files, type Package } from './stacks/stack.ts';

export type { Files };

export const Check = z.object({
  name: z.string(),
  run: z.string(),
  cwd: z.string(),
  isTest: z.boolean(),
  report: z.string().optional(),
});
export type Check = z.infer<typeof Check>;

export interface Project {
  /** Empty for an unknown stack. */
  stacks: string[];
  preparation: Preparation;
  checks: Check[];
  rules: PathRules;
  warnings: string[];
}

/** Packages here are not the product, so they are set up only when a change touches them. */
const INCIDENTAL = /(^|\/)(docs?|examples?|samples?|demos?|templates?|bench(es|marks?)?|tests?|fuzz|\.[^/]+)(\/|$)/;

/** What setup installed comes before the machine's own. The sandbox expands the variables. */
const PATH = '/workspace/.venv/bin:$HOME/.local/bin:$PATH';

const unique = <T>(items: T[]): T[] => [...new Set(items)];

const isSetupInput = matcher(SETUP_INPUTS);

/** A subfolder's missing toolchain, or with `mayFail` its failing install, is left for its own checks to show. */
async function setupOf({ stack, pkg }: Located, mayFail: boolean): Promise<SetupStep[]> {
  const commands = await stack.setup(pkg);
  if (pkg.dir === '.' || commands.length === 0) return commands.map((run) => ({ run, cwd: '.' }));
  const all = commands.map((command) => `{ ${command}; }`).join(' && ');
  return [{ run: `! ${isInstalled(stack.program)} || { ${all}; }${mayFail ? ' || true' : ''}`, cwd: pkg.dir }];
}

async function detectedSetup(packages: Located[], changed: string[]): Promise<SetupStep[]> {
  const installing = (paths: string[]): Package[] =>
    paths.flatMap((path) => nearestAbove(path, packages)).map(({ pkg }) => pkg.workspace ?? pkg);
  const [touched, redefined] = [installing(changed), installing(changed.filter(isSetupInput))];
  const wanted = packages.filter(({ pkg }) => !pkg.workspace && (!INCIDENTAL.test(pkg.dir) || touched.includes(pkg)));
  // One package must not stop work on the others. An install that the change itself alters has to succeed.
  const mayFail = ({ pkg }: Located): boolean => wanted.length > 1 && !redefined.includes(pkg);
  return (await Promise.all(wanted.map((located) => setupOf(located, mayFail(located))))).flat();
}

function ignoredLines(files: Files, packages: Located[]): string[] {
  const places = packages.length
    ? packages.map(({ stack, pkg }) => ({ stack, dir: pkg.dir }))
    : STACKS.map((stack) => ({ stack, dir: '.' }));
  const products = places
    .flatMap(({ stack, dir }) => stack.products.map((product) => posix.join(dir, product)))
    .filter((product) => !files.paths.some((path) => path.startsWith(product)))
    .map((product) => `/${product.replace(/[*?[\\]/g, '\\$&')}`);
  return unique([...STACKS.flatMap((stack) => stack.ignored), ...products]);
}

async function detectedChecks(packages: Located[]): Promise<Check[]> {
  const found = await Promise.all(
    packages.map(async ({ stack, pkg }) => (await stack.checks(pkg)).map((check) => ({ ...check, stack: stack.name }))),
  );
  const checks: Check[] = [];
  for (const kind of CHECK_KINDS) {
    for (const { run, cwd, stack } of found.flat().filter((check) => check.kind === kind)) {
      if (checks.some((check) => check.run === run && check.cwd === cwd)) continue;
      const place = cwd === '.' ? [] : [cwd];
      const plain = place.length ? `${kind} (${cwd})` : kind;
      const candidates = [
        plain,
        `${kind} (${[...place, stack].join(', ')})`,
        `${kind} (${cwd}, ${stack}, ${checks.length})`,
      ];
      const name = candidates.find((candidate) => !checks.some((check) => check.name === candidate)) ?? plain;
      checks.push({ name, run, cwd, isTest: kind === 'test' });
    }
  }
  return checks;
}

function configuredChecks(checks: NonNullable<Config['checks']>, changed?: string[]): Check[] {
  const isBuild = (name: string) => Number(/^build\b/.test(name));
  return Object.entries(checks)
    .filter(([, { paths }]) => !paths || !changed || changed.some(matcher(paths)))
    .map(([name, { run, cwd, report }]) => ({
      name,
      run,
      report,
      cwd: cwd ?? '.',
      isTest: /(^|[^a-z])tests?([^a-z]|$)/i.test(name),
    }))
    .sort((a, b) => isBuild(b.name) - isBuild(a.name));
}

/** The packages at the root, or where it has none, the outermost ones. */
function outermost(packages: Located[]): Located[] {
  const products = packages.filter(({ pkg }) => !INCIDENTAL.test(pkg.dir));
  return products.filter(
    ({ pkg }) => !products.some((other) => other.pkg.dir !== pkg.dir && isInside(pkg.dir, other.pkg.dir)),
  );
}

/** What a gate's commands get on top of the preparation's `env`. A variable that the repository sets stays its own. */
export function gateEnvOf(configured: Config['env']): Record<string, string> {
  const ours = STACKS.flatMap((stack) => Object.entries(stack.gateEnv ?? {}));
  return { ...Object.fromEntries(ours.filter(([name]) => !(name in configured))), CI: '1' };
}

/** How one commit is set up and checked. `changed` adds the packages that hold those paths. */
export async function projectOf(
  files: Files,
  config: Config,
  options: { changed?: string[]; nodeVersion?: string } = {},
): Promise<Project> {
  const packages = await packagesIn(files);
  const touched = unique(options.changed?.flatMap((path) => nearestAbove(path, packages)) ?? []);
  const always = touched.length ? packages.filter(({ pkg }) => pkg.dir === '.') : outermost(packages);
  const checked = packages.filter((located) => always.includes(located) || touched.includes(located));
  const warnings = await Promise.all(
    checked.map(({ stack, pkg }) => stack.warnings?.(pkg, { ...options, detectsChecks: !config.checks }) ?? []),
  );
  return {
    stacks: unique(checked.map(({ stack }) => stack.name)),
    preparation: {
      tools: [],
      setup: config.setup?.map((run) => ({ run, cwd: '.' })) ?? (await detectedSetup(packages, options.changed ?? [])),
      setupInputs: SETUP_INPUTS,
      ignored: ignoredLines(files, packages),
      env: Object.assign({ PATH }, ...STACKS.map((stack) => stack.env), config.env),
      services: Object.entries(config.services).map(([name, { run, ready }]) => ({ name, run, ready })),
    },
    checks: config.checks ? configuredChecks(config.checks, options.changed) : await detectedChecks(checked),
    rules: {
      testPaths: config.testPaths ?? DEFAULT_TEST_PATHS,
      protectedPaths: config.protectedPaths,
      testSupport: TEST_SUPPORT,
    },
    warnings: warnings.flat(),
  };
}
