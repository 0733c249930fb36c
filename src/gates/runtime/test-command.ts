import { posix } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import { nearestAbove, packagesIn } from '../../workspace/environment/stacks/kit/packages.ts';
import { quoted } from '../../workspace/environment/stacks/kit/shell.ts';
import type { Invocation } from '../../workspace/environment/stacks/stack.ts';
import { readLinked } from '../../workspace/git/links.ts';
import type { Check } from '../../workspace/project.ts';
import { inOrder } from '../checks/baseline.ts';
import { type GateContext, projectAt } from './context.ts';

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
  const { repository } = context;
  const { checks } = await projectAt(context, tree);
  const packages = await packagesIn({
    paths: await repository.listFiles(tree),
    read: (path) => readLinked(repository, tree, path),
  });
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
