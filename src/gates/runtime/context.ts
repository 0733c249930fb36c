import type { Config } from '../../domain/config/config.ts';
import type { Recipe } from '../../domain/config/recipe.ts';
import { matcher } from '../../domain/globs.ts';
import { sourcesNamedLikeTests } from '../../workspace/environment/named-like-tests.ts';
import type { Files } from '../../workspace/environment/stacks/stack.ts';
import { readLinked } from '../../workspace/git/links.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { Checkout, Preparation, Workspace } from '../../workspace/ports.ts';
import { type Project, projectOf, readDeclared } from '../../workspace/project.ts';
import { type OptionalTools, withSettledTools } from '../checks/optional-tools.ts';
import type { KeptRuns } from './kept-run.ts';

/** Everything a gate works with. */
export interface GateContext {
  repository: Repository;
  workspace: Workspace;
  config: Config;
  /** The commit that the change is proved against. */
  base: string;
  /** In place of `base`, where that is someone's pull request: the commits whose instructions and declarations count. */
  instructedBy?: string | undefined;
  declaredBy?: string | undefined;
  recipe?: Recipe | undefined;
  /** Those of the baseline that results are compared with. */
  optionalTools?: OptionalTools | undefined;
  /** For a proof or a run of the first format, whose checks came from the stacks alone. */
  ignoresDeclared?: boolean;
  signal?: AbortSignal;
  /** The time limit of each command, in place of `COMMAND_SECONDS`. */
  commandSeconds?: number;
  /** From this duration on, a suite is run in parts and its runs are kept. In place of `LONG_SUITE_MS`. */
  longSuiteMs?: number;
  /** Missing where nothing that was measured before may be trusted. */
  keptRuns?: KeptRuns | undefined;
  onCommand?(command: string): void;
  /** Told when a slow step starts, in words for a person who waits. */
  onStep?(step: string): void;
}

export interface Trees {
  tree: string;
  /** `tree` without the held-out tests: the only thing that setup may see. */
  visible?: string;
  /** A snapshot to put in place of `tree`'s files, uncommitted. */
  files?: string;
  /** In place of what is detected on `visible`. */
  preparation?: Preparation;
}

const memory = new WeakMap<GateContext, Map<string, unknown>>();

/** Gates ask the same of the same trees again and again, and what an object id names never changes. */
export async function remembered<T>(
  context: GateContext,
  treeish: string,
  question: string,
  ask: () => Promise<T>,
): Promise<T> {
  if (!/^[0-9a-f]{40}$/.test(treeish)) return ask();
  const answers = memory.get(context) ?? new Map<string, unknown>();
  memory.set(context, answers);
  const key = `${context.base} ${treeish} ${question}`;
  if (!answers.has(key)) answers.set(key, await ask());
  return answers.get(key) as T;
}

export const changedPaths = ({ repository }: GateContext, from: string, to: string): Promise<string[]> =>
  repository.changedPaths(from, to);

export const filesAt = async ({ repository }: GateContext, treeish: string): Promise<Files> => ({
  paths: await repository.listFiles(treeish),
  read: (path) => readLinked(repository, treeish, path),
});

/** The project as `treeish` has it, with the packages that hold the `changed` paths. What is declared is the base's. */
export async function projectFor(
  context: GateContext,
  treeish: string,
  changed: string[] | undefined,
): Promise<Project> {
  const { config, recipe, base, declaredBy = base } = context;
  const read = async () => readDeclared(await filesAt(context, declaredBy));
  const findSources = () => sourcesNamedLikeTests(context.repository, base);
  const declared = context.ignoresDeclared ? undefined : await remembered(context, base, 'declared', read);
  const notTests = declared && (await remembered(context, base, 'not tests', findSources));
  return projectOf(await filesAt(context, treeish), config, { changed, declared, recipe, notTests });
}

export function projectAt(context: GateContext, treeish: string): Promise<Project> {
  return remembered(context, treeish, 'project', async () => {
    const changed = await changedPaths(context, context.base, treeish);
    // With no change there is nothing to select by, so a check that names `paths` is included.
    return projectFor(context, treeish, changed.length ? changed : undefined);
  });
}

/** Tells test files from the rest, by the base's rules. */
export async function testMatcher(context: GateContext): Promise<(path: string) => boolean> {
  return matcher((await projectAt(context, context.base)).rules.testPaths);
}

/** Every such commit has the same parent, author, date and message, so code cannot tell which gate runs it. */
async function commitOnBase({ repository, base }: GateContext, treeish: string): Promise<string> {
  const isBase = treeish === base || (await repository.changedPaths(base, treeish)).length === 0;
  return isBase ? base : repository.commit({ tree: treeish, parents: [base], message: 'Work in progress\n' });
}

export async function openCheckout(
  context: GateContext,
  trees: Trees,
  { isThrowaway = false } = {},
): Promise<Checkout> {
  const { tree, visible = tree, files } = trees;
  context.signal?.throwIfAborted();
  return context.workspace.checkout({
    commit: await commitOnBase(context, tree),
    files,
    base: context.base,
    setupAt: await commitOnBase(context, visible),
    preparation: await withSettledTools(context, trees.preparation ?? (await projectAt(context, visible)).preparation),
    isThrowaway,
    onStep: context.onStep,
    signal: context.signal,
  });
}
