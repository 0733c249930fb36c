import { posix } from 'node:path';
import { CONFIG_PATH, type Config } from '../domain/config/config.ts';
import type { Recipe } from '../domain/config/recipe.ts';
import { matcher } from '../domain/globs.ts';
import { inCode } from '../domain/text/text.ts';
import type { PathRules } from '../domain/write-policy.ts';
import { type Check, configuredChecks, foundChecks, type ScopedCheck, withChecks } from './environment/checks.ts';
import { readWorkflows } from './environment/ci/workflows.ts';
import { type Declared, joinDeclared } from './environment/declared.ts';
import { foundSetup, outermost, packagesToSetUp } from './environment/setup.ts';
import { readDevcontainer } from './environment/sources/devcontainer.ts';
import { makeChecks } from './environment/sources/makefile.ts';
import { preCommitChecks } from './environment/sources/pre-commit.ts';
import { toxChecks } from './environment/sources/tox.ts';
import { readVersions } from './environment/sources/versions.ts';
import { STACKS } from './environment/stacks/all.ts';
import { type Located, nearestAbove, packagesIn } from './environment/stacks/kit/packages.ts';
import { DEFAULT_TEST_PATHS, SETUP_INPUTS, TEST_SUPPORT } from './environment/stacks/kit/paths.ts';
import { REPORTS } from './environment/stacks/kit/shell.ts';
import type { Files, Invocation } from './environment/stacks/stack.ts';
import { chooseTools, toolsFrom } from './environment/tools.ts';
import type { Preparation, Tool } from './ports.ts';

const distinct = <T>(items: T[]): T[] => [...new Map(items.map((item) => [JSON.stringify(item), item])).values()];

const hasTests = ({ checks }: Declared): boolean => checks.some(({ kind }) => kind === 'test');

/** `next`, with only the kinds of check that `known` lacks. */
function filledIn(known: Declared, next: Partial<Declared>): Declared {
  const checks = next.checks?.filter(({ kind }) => !known.checks.some((check) => check.kind === kind));
  return joinDeclared(known, { ...next, checks, format: known.format.length > 0 ? [] : next.format });
}

/** Everything that the repository's own files say, the more binding sources first. */
export async function readDeclared(files: Files): Promise<Declared> {
  const sources = [readVersions, readWorkflows, readDevcontainer, preCommitChecks];
  let declared = joinDeclared(...(await Promise.all(sources.map((read) => read(files)))));
  // Where CI runs the tests, what it leaves out of tox and the Makefile is not asked of a pull request.
  for (const read of [toxChecks, makeChecks]) {
    if (!hasTests(declared)) declared = filledIn(declared, await read(files));
  }
  const { setup, services, checks, format, notRun } = declared;
  return {
    ...declared,
    setup: distinct(setup),
    services: distinct(services),
    checks: distinct(checks),
    format: distinct(format),
    notRun: distinct(notRun),
  };
}

export interface Project {
  /** Empty for an unknown stack. */
  stacks: string[];
  preparation: Preparation;
  checks: Check[];
  /** The globs of those checks that run only for some changes, by name. */
  scopes: Record<string, string[]>;
  /** The repository's own command for each check that was rewritten to name its tests. */
  unnamed: Record<string, string>;
  format: Invocation[];
  rules: PathRules;
  warnings: string[];
  /** What the repository's CI runs and we do not, a sentence each. */
  notRun: string[];
}

export interface ProjectOptions {
  /** Adds the packages that hold these paths, and selects the checks that name `paths`. */
  changed?: string[] | undefined;
  /** What the base's own files say. */
  declared?: Declared | undefined;
  recipe?: Recipe | undefined;
  /** Source files of the base that the usual layouts would take for tests. */
  notTests?: string[] | undefined;
}

/** What setup installed comes before the machine's own. The sandbox expands the variables. */
const PATH = '/workspace/.venv/bin:$HOME/.local/bin:$PATH';

const unique = <T>(items: T[]): T[] => [...new Set(items)];
const atRoot = (run: string): Invocation => ({ run, cwd: '.' });

function ignoredLines(files: Files, packages: Located[]): string[] {
  const places = packages.length
    ? packages.map(({ stack, pkg }) => ({ stack, dir: pkg.dir }))
    : STACKS.map((stack) => ({ stack, dir: '.' }));
  const products = places
    .flatMap(({ stack, dir }) => stack.products.map((product) => posix.join(dir, product)))
    .filter((product) => !files.paths.some((path) => path.startsWith(product)))
    .map((product) => `/${product.replace(/[*?[\\]/g, '\\$&')}`);
  return unique([...STACKS.flatMap((stack) => stack.ignored), `${REPORTS}/`, ...products]);
}

/** What a gate's commands get on top of the preparation's `env`. A variable that the repository sets stays its own. */
export function gateEnvOf(configured: Config['env']): Record<string, string> {
  const ours = STACKS.flatMap((stack) => Object.entries(stack.gateEnv ?? {}));
  return { ...Object.fromEntries(ours.filter(([name]) => !(name in configured))), CI: '1' };
}

/** Only a package at the root can stop the work for want of its toolchain, and only while its own setup is used. */
async function toolsOf(packages: Located[], hasOwnSetup: boolean): Promise<Tool[]> {
  const lists = packages.map(async ({ stack, pkg }) => {
    const tools = (await stack.tools?.(pkg)) ?? [];
    return pkg.dir === '.' && hasOwnSetup ? tools : tools.map((tool) => ({ ...tool, isOptional: true }));
  });
  return (await Promise.all(lists)).flat();
}

/** The repository's own come last, so that they have the last word. */
async function foundFormat(packages: Located[], declared: string[]): Promise<Invocation[]> {
  const lists = packages.map(async ({ stack, pkg }) =>
    ((await stack.format?.(pkg)) ?? []).map((run) => ({ run, cwd: pkg.dir })),
  );
  const all = [...(await Promise.all(lists)).flat(), ...declared.map(atRoot)];
  return all.filter(({ run, cwd }, at) => all.findIndex((other) => other.run === run && other.cwd === cwd) === at);
}

/** No check of CI's is lost in silence, whoever chose others. */
function leftOut(found: ScopedCheck[], used: Check[], isConfigured: boolean): string[] {
  return found.flatMap(({ name, run, cwd, declaredAs }) => {
    if (isConfigured) {
      const isLost = declaredAs && !used.some((check) => check.run.includes(run) || check.run.includes(declaredAs));
      return isLost
        ? `The repository declares ${inCode(declaredAs)}, which \`checks\` in ${inCode(CONFIG_PATH)} leaves out.`
        : [];
    }
    const now = used.find((check) => check.name === name);
    if (!now) return `The recipe leaves out the check ${inCode(name)} (${inCode(run)}) for this change.`;
    const place = now.cwd === cwd ? '' : ` in ${inCode(now.cwd)}`;
    return now.run !== run || place
      ? `The check ${inCode(name)} runs ${inCode(now.run)}${place} in place of ${inCode(run)}, which was found first.`
      : [];
  });
}

/** How one commit is set up and checked: by the configuration, else the recipe, else what is declared, else its stacks. */
export async function projectOf(files: Files, config: Config, options: ProjectOptions = {}): Promise<Project> {
  const { changed, declared = joinDeclared(), recipe = {}, notTests = [] } = options;
  const all = await packagesIn(files);
  const touched = unique(changed?.flatMap((path) => nearestAbove(path, all)) ?? []);
  const always = touched.length ? all.filter(({ pkg }) => pkg.dir === '.') : outermost(all);
  const checked = all.filter((located) => always.includes(located) || touched.includes(located));

  // On the base nothing has changed, and what CI runs for one nested package alone waits for a change there.
  const isNested = (glob: string): boolean => nearestAbove(glob, all).some((located) => !checked.includes(located));
  const applies = ({ paths }: Pick<ScopedCheck, 'paths'>): boolean =>
    !paths || (changed ? changed.some(matcher(paths)) : !!config.checks || !paths.every(isNested));
  const found = await foundChecks(declared.checks, { all, checked }, applies);
  const chosen = config.checks ? configuredChecks(config.checks) : withChecks(found, recipe.checks ?? {});
  const scoped = chosen.filter(applies);
  const checks = scoped.map(({ paths: _, declaredAs: __, ...check }) => check);

  const wanted = await packagesToSetUp(files, all, { checks, changed: changed ?? [] });
  const givenSetup = config.setup ?? recipe.setup;
  const givenTools = [...toolsFrom(config.tools, CONFIG_PATH), ...toolsFrom(recipe.tools, 'the recipe')];
  const services = Object.entries({ ...recipe.services, ...config.services }).map(([name, one]) => ({ name, ...one }));
  const warnings = await Promise.all(
    checked.map(({ stack, pkg }) => stack.warnings?.(pkg, { detectsChecks: !config.checks }) ?? []),
  );
  return {
    stacks: unique(checked.map(({ stack }) => stack.name)),
    preparation: {
      tools: chooseTools(givenTools, [...declared.tools, ...(await toolsOf(wanted, !givenSetup))]),
      setup: givenSetup?.map(atRoot) ?? (await foundSetup({ all, wanted }, declared, changed ?? [])),
      setupInputs: SETUP_INPUTS,
      ignored: ignoredLines(files, all),
      env: Object.assign({ PATH }, ...STACKS.map((stack) => stack.env), config.env),
      services: services.length > 0 || config.checks || recipe.services ? services : declared.services,
    },
    checks,
    scopes: Object.fromEntries(scoped.flatMap(({ name, paths }) => (paths ? [[name, paths]] : []))),
    unnamed: Object.fromEntries(
      scoped.flatMap(({ name, run, declaredAs }) => (declaredAs && declaredAs !== run ? [[name, declaredAs]] : [])),
    ),
    format: (config.format ?? recipe.format)?.map(atRoot) ?? (await foundFormat(checked, declared.format)),
    rules: {
      testPaths: config.testPaths ?? [
        ...DEFAULT_TEST_PATHS,
        ...(recipe.testPaths ?? []).filter((glob) => glob[0] !== '!'),
        ...notTests.map((path) => `!${path}`),
      ],
      protectedPaths: config.protectedPaths,
      testSupport: TEST_SUPPORT,
    },
    warnings: warnings.flat(),
    notRun: unique([...declared.notRun, ...leftOut(found, checks, !!config.checks)]),
  };
}
