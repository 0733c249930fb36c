import type { Phase, Step } from '../../engine/workflow.ts';
import type { Bench } from '../../gates/runtime/context.ts';
import { inputsOf } from '../../gates/environment.ts';
import type { Role } from '../../agent/role.ts';
import { treeOf, type Work } from './state/work.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { stepListener } from './agents/activity.ts';
import { type Briefing, briefFor } from './agents/brief.ts';
import { budgetOf } from './limits/budget.ts';
import { keptIn } from './environment/kept.ts';
import { keepPatch } from './agents/run-artifacts.ts';
import { type Changes, type Errand, type Forked, forkRole } from './agents/fork-role.ts';
import type { Tools } from './host.ts';
import { gather, shareTree } from './trees.ts';
import { isStillSandboxed } from './unsandboxed.ts';

/** The role gets the work so far, unless `tree` names other files. */
export type Task<Report> = Briefing & Partial<Omit<Errand<Report>, 'role' | 'brief' | 'budget'>>;

export interface WorkTools extends Tools {
  repository: Repository;
  bench: Bench;
  fork<Report>(role: Role<Report>, task: Task<Report>): Promise<Forked<Report>>;
  /** Every tree that goes into the state must pass through here. */
  share(tree: string): Promise<string>;
}

export function budgetFor({ ceilings }: Tools, work: Work): Work['config']['budget'] {
  const { budget } = work.config;
  return budgetOf({ ...budget, usd: work.request.budgetUsd ?? budget.usd }, ceilings, work);
}

export function workTools(tools: Tools, work: Work): WorkTools {
  const { repository, workspace } = tools.host;
  const bench = {
    repository,
    workspace,
    config: work.config,
    base: work.base.commit,
    recipe: work.recipe,
    optionalTools: work.baseline?.optionalTools,
    // Only a run that the first release prepared has a baseline and no recipe.
    ignoresDeclared: work.baseline !== undefined && work.recipe === undefined,
    signal: tools.signal,
    onStep: stepListener(tools),
  };
  return {
    ...tools,
    repository,
    bench,
    share: (tree) => shareTree(tools, bench.base, tree),
    async fork(role, task) {
      const tree = await repository.treeOf(task.tree ?? treeOf(work));
      return forkRole(tools, bench, {
        ...task,
        role,
        tree,
        visible: task.visible ?? tree,
        brief: () => briefFor({ tools, bench, work, role, tree }, task),
        budget: budgetFor(tools, work),
      });
    },
  };
}

/** Work that proves no environment of its own still needs the one that an earlier sprint built. */
async function withKeptRecipe<State extends Work>(tools: Tools, work: State): Promise<State> {
  if (work.baseline) return work;
  const inputs = await inputsOf(workTools(tools, work).bench);
  const kept = await keptIn(tools.store, tools.run.group).find(inputs);
  return kept ? { ...work, recipe: kept.recipe } : work;
}

interface Manner<State> {
  /** It calls no model and runs no tests. */
  isBrief?: boolean;
  /** The work as anyone may see it, when that is not all of it. */
  shownOf?(repository: Repository, work: State): Promise<string>;
}

/** A phase that works. */
export const working = <State extends Work>(
  perform: (tools: WorkTools, work: State) => Promise<Step<State>>,
  { isBrief = false, shownOf }: Manner<State> = {},
): Phase<State, Tools> => ({
  kind: 'work',
  isBrief,
  async perform(tools, before) {
    const work = { ...before, sandboxed: (isBrief || (await isStillSandboxed(tools))) && before.sandboxed };
    await gather(tools, { commits: [work.base.commit, work.pushed], trees: [work.tree] });
    const ready = isBrief ? work : await withKeptRecipe(tools, work);
    const step = await perform(workTools(tools, ready), ready);
    const { tree, report, base } = step.state;
    if (tree && (tree !== before.tree || report !== before.report)) {
      await keepPatch(tools, base.commit, (await shownOf?.(tools.host.repository, step.state)) ?? tree);
    }
    return step;
  },
});

const MAX_DROPPED = 100;

export function withDropped<State extends Work>(work: State, { dropped }: Pick<Changes, 'dropped'>): State {
  const isNew = ({ role, path }: Changes['dropped'][number]): boolean =>
    !work.dropped.some((earlier) => earlier.role === role && earlier.path === path);
  return { ...work, dropped: [...work.dropped, ...dropped.filter(isNew).slice(0, MAX_DROPPED)] };
}

/** Takes what a fork was allowed to write into the work. */
export async function withChanges<State extends Work>(
  { repository, share }: Pick<WorkTools, 'repository' | 'share'>,
  work: State,
  changes: Changes,
): Promise<State> {
  const tree = await share(await repository.overlay(treeOf(work), changes.tree, changes.kept));
  return { ...withDropped(work, changes), tree };
}

type Perform<State> = (tools: Tools, state: State) => Promise<Step<State>>;

/** Another workflow's working phase, with something done before or after it. */
export function around<State>(
  phase: Phase<State, Tools> | undefined,
  wrap: (perform: Perform<State>, tools: Tools, state: State) => Promise<Step<State>>,
): Phase<State, Tools> {
  if (phase?.kind !== 'work') throw new Error('Only a phase that works can be wrapped');
  return { ...phase, perform: (tools, state) => wrap(phase.perform, tools, state) };
}
