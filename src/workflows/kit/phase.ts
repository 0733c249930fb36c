import type { Role } from '../../agent/role.ts';
import { topOf } from '../../engine/family.ts';
import type { Message, Run } from '../../engine/run.ts';
import type { MessageResult, Phase, Step } from '../../engine/workflow.ts';
import { inputsOf } from '../../gates/environment.ts';
import type { GateContext } from '../../gates/runtime/context.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { stepListener } from './agents/activity.ts';
import { type Briefing, briefFor } from './agents/brief.ts';
import { withUnread } from './agents/conversation.ts';
import { type AgentRequest, type Changes, type Forked, forkRole } from './agents/fork-role.ts';
import { keepOutput, keepPatch } from './agents/run-artifacts.ts';
import { keptIn } from './environment/kept.ts';
import { keptRunsIn } from './environment/kept-runs.ts';
import { wary } from './environment/untrusted.ts';
import type { PhaseContext } from './host.ts';
import { budgetOf } from './limits/budget.ts';
import { treeOf, type Work } from './state/work.ts';
import type { Table } from './table.ts';
import { gather, shareTree } from './trees.ts';

const MARK = 'unsandboxed';

/**
 * Workers can differ, and one phase without a sandbox puts the proof in doubt. The mark is stored before that phase
 * begins, since its files outlive a failure, a crash or a hand-over to another worker, and its state does not.
 */
async function isStillSandboxed({ host, store, run }: PhaseContext): Promise<boolean> {
  if (host.workspace.sandboxed) return (await store.getBlob(topOf(run.id), MARK)) === undefined;
  await store.putBlob(topOf(run.id), MARK, Buffer.from('1'));
  return false;
}

/** The role gets the work so far, unless `tree` names other files. */
export type Task<Report> = Briefing & Partial<Omit<AgentRequest<Report>, 'role' | 'brief' | 'budget'>>;

export interface WorkContext extends PhaseContext {
  repository: Repository;
  gateContext: GateContext;
  fork<Report>(role: Role<Report>, task: Task<Report>): Promise<Forked<Report>>;
  /** Every tree that goes into the state must pass through here. */
  share(tree: string): Promise<string>;
}

export function budgetFor({ ceilings }: PhaseContext, work: Work): Work['config']['budget'] {
  const { budget } = work.config;
  return budgetOf({ ...budget, usd: work.request.budgetUsd ?? budget.usd }, ceilings, work);
}

export function workContext(context: PhaseContext, work: Work): WorkContext {
  const { repository, workspace } = context.host;
  const { start, isFork } = work.onHead ?? {};
  const gateContext = {
    repository,
    workspace: start && isFork ? wary(workspace, start) : workspace,
    instructedBy: start,
    declaredBy: isFork ? start : undefined,
    config: work.config,
    base: work.base.commit,
    recipe: work.recipe,
    optionalTools: work.baseline?.optionalTools,
    // Only a run that the first release prepared has a baseline and no recipe.
    ignoresDeclared: work.baseline !== undefined && work.recipe === undefined,
    // A stranger's code could make its own run say anything about a tree.
    keptRuns: isFork ? undefined : keptRunsIn(context.store, context.run.group),
    signal: context.signal,
    onStep: stepListener(context),
  };
  return {
    ...context,
    repository,
    gateContext,
    share: (tree) => shareTree(context, gateContext.base, tree),
    async fork(role, task) {
      const tree = await repository.treeOf(task.tree ?? treeOf(work));
      return forkRole(context, gateContext, {
        ...task,
        role,
        tree,
        visible: task.visible ?? tree,
        brief: () => briefFor({ context, gateContext, work, role, tree }, task),
        budget: budgetFor(context, work),
      });
    },
  };
}

/** Work that proves no environment of its own still needs the one that an earlier sprint built. */
async function withKeptRecipe<State extends Work>(context: PhaseContext, work: State): Promise<State> {
  if (work.baseline) return work;
  const inputs = await inputsOf(workContext(context, work).gateContext);
  const kept = await keptIn(context.store, context.run.group).find(inputs);
  return kept ? { ...work, recipe: kept.recipe } : work;
}

interface Manner<State> {
  /** It calls no model and runs no tests. */
  isLightweight?: boolean;
  /** The work as anyone may see it, when that is not all of it. */
  shownOf?(repository: Repository, work: State): Promise<string>;
}

/** Any name. Naming one keeps the compiler from widening the others to `string`. */
export type AnyPhase = 'ended' | (string & {});

export interface Working<State, Next> {
  kind: 'work';
  isLightweight?: boolean;
  perform: (context: PhaseContext, state: State) => Promise<Next>;
}

export interface Waiting<State, Result, To extends string> {
  kind: 'wait';
  onMessage: (state: State, message: Message, run: Run, table: Table) => MessageResult<Result, To> | undefined;
  topicOf?: (state: State, message: Message) => string | undefined;
}

export interface Joining<State, Next>
  extends Pick<Extract<Phase<State, PhaseContext>, { kind: 'join' }>, 'kind' | 'shares' | 'newsOf'> {
  joined: (state: State, children: unknown[]) => Next;
}

/** A phase that works. Its type is read from `perform`: the state that it needs, and the phases that it leads to. */
export const working = <State extends Work, Next extends Step<Work, AnyPhase>>(
  perform: (context: WorkContext, work: State) => Promise<Next>,
  { isLightweight = false, shownOf }: Manner<Next['state']> = {},
): Working<State, Next> => ({
  kind: 'work',
  isLightweight,
  async perform(context, before) {
    const work = { ...before, sandboxed: (isLightweight || (await isStillSandboxed(context))) && before.sandboxed };
    await gather(context, { commits: [work.base.commit, work.pushed], trees: [work.tree] });
    const told = isLightweight ? work : await withUnread(context, work);
    const ready = isLightweight ? told : await withKeptRecipe(context, told);
    const step = await perform(workContext(context, ready), ready);
    const { tree, report, base } = step.state;
    if (tree && (tree !== before.tree || report !== before.report)) {
      await keepPatch(context, base.commit, (await shownOf?.(context.host.repository, step.state)) ?? tree);
    }
    const { history, feedback } = step.state;
    const isNew = (index: number): boolean => index >= before.history.length && !history[index]?.stream;
    if (feedback?.evidence.length && isNew(history.length - 1)) await keepOutput(context, feedback.evidence);
    const dated = history.map((round, index) => (isNew(index) ? { ...round, visit: context.run.visit } : round));
    return { ...step, state: { ...step.state, history: dated } };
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
  { repository, share }: Pick<WorkContext, 'repository' | 'share'>,
  work: State,
  changes: Changes,
): Promise<State> {
  const tree = await share(await repository.overlay(treeOf(work), changes.tree, changes.kept));
  return { ...withDropped(work, changes), tree };
}

/** A phase in the place of another workflow's, which `perform` calls with something done before or after it. */
export const around = <State, Next extends Step<unknown, AnyPhase>>(
  { isLightweight }: { isLightweight?: boolean },
  perform: (context: PhaseContext, state: State) => Promise<Next>,
): Working<State, Next> => ({ kind: 'work', isLightweight, perform });
