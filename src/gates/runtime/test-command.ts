import { posix } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import type { Check } from '../../workspace/environment/checks.ts';
import { nearestAbove, packagesIn } from '../../workspace/environment/stacks/kit/packages.ts';
import { isDoc } from '../../workspace/environment/stacks/kit/paths.ts';
import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import type { Invocation } from '../../workspace/environment/stacks/stack.ts';
import { testFilesAt } from '../checks/dead-checks.ts';
import { inOrder } from '../checks/order.ts';
import { changedPaths, filesAt, type GateContext, projectAt, testMatcher } from './context.ts';

/** Keeps the command short enough to start, and to end. The closest tests come first. */
const MOST_FILES = 200;

/** Files that go by their folder's name. */
const STANDS_FOR_FOLDER = /^(?:index|__init__|mod|lib|main)$/;
const IMPORTS = /\b(?:import|from|require(?:_relative|_once)?|use|using|include|mod)\b|^\s*(?:\w+ )?"[\w./-]+"$/;

function moduleName(path: string): string {
  const [stem = ''] = posix.basename(path).split('.');
  return STANDS_FOR_FOLDER.test(stem) && path.includes('/') ? posix.basename(posix.dirname(path)) : stem;
}

/** `cart` for `test_cart.py`, `cart.spec.ts` and `CartTests.java`. */
const subjectOf = (name: string): string =>
  name
    .replace(/^[Tt]est_?|[_-](?:test|spec)s?$|(?:Tests?|Spec|IT)$/g, '')
    .replace(/[_-]/g, '')
    .toLowerCase();

/** The test files of `tree` that the change edits or that are named after a changed file (of `only`), and others that import one. */
export async function testsAround(
  context: GateContext,
  tree: string,
  only?: string[],
): Promise<{ near: string[]; importing: string[] }> {
  const { repository, base } = context;
  const isTest = await testMatcher(context);
  const counts = (path: string): boolean => !isDoc(path) && (!only || only.includes(path) || isTest(path));
  const changed = (await changedPaths(context, base, tree)).filter(counts);
  const tests = await testFilesAt(context, tree);
  const names = new Set(changed.map(moduleName).filter(Boolean));
  const subjects = new Set([...names].map(subjectOf));
  // Go's tests reach their own folder's code without an import.
  const goFolders = new Set(changed.filter((path) => path.endsWith('.go') && !isTest(path)).map(posix.dirname));
  const isNamedAfter = (path: string): boolean =>
    subjects.has(subjectOf(moduleName(path))) || goFolders.has(posix.dirname(path));

  const words = new Set([...names, ...[...goFolders].map((folder) => posix.basename(folder))]);
  const importsChange = (line: string): boolean =>
    IMPORTS.test(line) && line.split(/[^\w-]+/).some((word) => words.has(word));
  const holders = new Set(words.size > 0 ? await repository.grep(tree, [...words].join('\n')) : []);
  const texts = await repository.readTexts(
    tree,
    tests.filter((path) => holders.has(path)),
  );
  const importing = [...texts].filter(([, text]) => text.split(/\r?\n/).some(importsChange)).map(([path]) => path);
  const edited = tests.filter((path) => changed.includes(path));
  const near = new Set([...edited, ...tests.filter(isNamedAfter)]);
  return { near: [...near].slice(0, MOST_FILES), importing: importing.filter((path) => !near.has(path)) };
}

export async function affectedTests(context: GateContext, tree: string, only?: string[]): Promise<string[]> {
  const { near, importing } = await testsAround(context, tree, only);
  return [...near, ...importing].slice(0, MOST_FILES);
}

const inTurn = (commands: Invocation[]): string =>
  commands.map(({ run, cwd }) => (cwd === '.' ? run : `(cd ${quoted(cwd)} && ${run})`)).join(' && ');

const ASSIGNMENTS =
  /^(?:set -[\w ]+(?:\n| && ))*(?:export |env )?((?:\w+=(?:'[^']*'|"[^"]*"|\\.|[^\s'"\\;&|()`])*(?: |(?=[\n;])))+)/;

/** The tests may need the variables that the folder's own test command starts with, such as those of CI's step. */
export function withVariablesOf(checks: Check[], { run, cwd }: Invocation): Invocation {
  const variables = ASSIGNMENTS.exec(checks.find((check) => check.isTest && check.cwd === cwd)?.run ?? '')?.[1];
  return { cwd, run: variables ? `(export ${variables.trim()} && ${run})` : run };
}

async function byStack(context: GateContext, tree: string, paths: string[]): Promise<Invocation[]> {
  const { checks } = await projectAt(context, tree);
  const packages = await packagesIn(await filesAt(context, tree));
  const commands = packages.map(async (located) => {
    const own = paths.filter((path) => nearestAbove(path, packages).includes(located));
    const files = own.map((path) => posix.relative(located.pkg.dir, path));
    return (files.length > 0 && (await located.stack.testCommand?.(located.pkg, files))) || [];
  });
  return (await Promise.all(commands)).flat().map((command) => withVariablesOf(checks, command));
}

/** Runs the tests among `paths` alone. Undefined where no stack can single them out. */
export const narrowCommand = async (context: GateContext, tree: string, paths: string[]): Promise<string | undefined> =>
  inTurn(await byStack(context, tree, paths)) || undefined;

/** The command that a tester would report for `paths`. Where no stack can single them out, it runs every test. */
export async function commandFor(context: GateContext, testsTree: string, paths: string[]): Promise<string> {
  const narrow = await narrowCommand(context, testsTree, paths);
  if (narrow) return narrow;
  const { checks } = await projectAt(context, testsTree);
  const needed = inOrder(checks).filter(({ name, isTest }) => isTest || /^build\b/.test(name));
  if (needed.some(({ isTest }) => isTest)) return inTurn(needed);
  throw new Problem(
    'No command that runs tests was detected. Give one named `test` under `checks` in the configuration.',
  );
}
