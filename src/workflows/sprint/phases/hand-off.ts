import type { Role } from '../../../agent/role.ts';
import { messageOf } from '../../../domain/problem.ts';
import type { TicketStatus } from '../../../domain/records/ticket.ts';
import { mayChange, type PlanTask } from '../../../domain/tasks.ts';
import { bugDebugger } from '../../chains/roles/debugger.ts';
import { generator } from '../../chains/roles/generator.ts';
import { changesOf, filesLeftBy } from '../../kit/agents/fork-role.ts';
import { baseNow } from '../../kit/base.ts';
import { withChanges } from '../../kit/phase.ts';
import { BaseOutdated } from '../../kit/shipping/push.ts';
import { type Escalation, has, type With } from '../../kit/state/work.ts';
import { withUnprovedHead } from '../description.ts';
import { publicTree, visibleTree } from '../held-out.ts';
import { merged } from '../issue-now.ts';
import { lightweightPhase, type SprintContext, sprintContext } from '../phase.ts';
import { pushWithRecords } from '../records.ts';
import { implementer } from '../roles/implementer.ts';
import { tester } from '../roles/tester.ts';
import { ticketExecutor } from '../roles/ticket-executor.ts';
import { RECORDABLE, type Sprint } from '../state.ts';
import { mergeWithBase, settleOn } from './take-up.ts';

async function withFilesOf(context: SprintContext, sprint: Sprint, role: Role, task?: PlanTask): Promise<Sprint> {
  const files = await filesLeftBy(context, role, task?.id);
  if (!files) return sprint;
  const given = await visibleTree(context.repository, sprint);
  const changes = await changesOf(context.gateContext, { role, tree: given }, files);
  // Outside its paths, the sprint may since have taken in another task's work.
  return withChanges(
    context,
    sprint,
    task ? { ...changes, kept: changes.kept.filter((path) => mayChange(task, path)) } : changes,
  );
}

/** Takes in the files of the forks that failed or were stopped in the phase before this one. */
export async function salvage(context: SprintContext, before: Sprint): Promise<Sprint> {
  let sprint = before;
  for (const role of [implementer, ticketExecutor, generator]) sprint = await withFilesOf(context, sprint, role);
  for (const task of before.chain?.tasks ?? []) sprint = await withFilesOf(context, sprint, generator, task);
  // A tester's files are never pushed like this, since it has not yet said which are held out.
  const draft = (await filesLeftBy(context, tester)) ?? (await filesLeftBy(context, bugDebugger));
  return { ...sprint, draftTree: draft ?? sprint.draftTree };
}

/** Nothing is proved any more, so no environment is prepared, and a conflict keeps its markers. */
async function onNewestBase(context: SprintContext, sprint: Sprint): Promise<Sprint> {
  const { commit } = await baseNow(context.host, sprint);
  return settleOn(
    context,
    { ...sprint, baseline: undefined },
    commit,
    (await mergeWithBase(context, sprint, commit)).tree,
  );
}

/** Pushes unfinished work, without held-out tests that the branch lacks. A failure to push must not keep a person from being told. */
async function pushUnfinished(
  context: SprintContext,
  sprint: Sprint,
  status: TicketStatus,
  note: string,
): Promise<Sprint> {
  if (!has(sprint, ...RECORDABLE)) return sprint;
  const tree = await publicTree(context.repository, sprint);
  const measured = { ...sprint, changes: await context.repository.changes(sprint.base.commit, tree) };
  if (sprint.request.isCheckup) return { ...measured, notPushed: 'It was only a check of the installation.' };
  // The credential may be in a held-out test, where the scan of this push would not see it.
  if (sprint.escalation?.kind === 'secrets')
    return { ...measured, notPushed: 'It holds what looks like a credential.' };
  try {
    return await pushWithRecords(context, measured, tree, { status, note });
  } catch (error) {
    context.signal.throwIfAborted();
    // A run that waits moves its work when it goes on. One that ends has no later chance to save it.
    if (error instanceof BaseOutdated && sprint.outcome) {
      const moved = await onNewestBase(context, sprint);
      return pushUnfinished(sprintContext(context, moved), moved, status, note);
    }
    return { ...measured, notPushed: messageOf(error) };
  }
}

/** Work that could not be pushed leaves the head as it was, which needs a conclusion only if it was waiting for one. */
async function concluded(context: SprintContext, sprint: Sprint, conclusion: 'failure' | 'cancelled'): Promise<Sprint> {
  const { notPushed, pushed, checkRun, escalation } = sprint;
  const head = notPushed ? checkRun?.conclusion === null && checkRun.head : pushed;
  if (!head || !has(sprint, ...RECORDABLE, 'pushed', 'pullRequest')) return sprint;
  const reason = conclusion === 'failure' ? escalation?.reason : 'The run ended before this commit was proved.';
  return withUnprovedHead(context, sprint, { head, conclusion, reason });
}

/** An open pull request whose head is proved keeps that head, unless there is newer work to save. */
const hasUnproved = ({ report, followUp, tree, shipped, checkRun }: Sprint): boolean =>
  !report || (followUp !== undefined && (tree !== shipped?.tree || checkRun?.conclusion === null));

/** After these a phase did not reach its end, so the sprint lacks what its fork wrote. */
const CUT_SHORT: readonly Escalation['kind'][] = ['blocked', 'budget', 'failed', 'crashed'];

export const salvageIfCutShort = async (context: SprintContext, sprint: With<Sprint, 'escalation'>): Promise<Sprint> =>
  CUT_SHORT.includes(sprint.escalation.kind) ? salvage(context, sprint) : sprint;

export const handOff = lightweightPhase(async (context, before: With<Sprint, 'escalation'>) => {
  const { phase } = before.escalation;
  const sprint = await salvageIfCutShort(context, before);
  if (!hasUnproved(sprint)) return { to: 'escalated', state: sprint };
  const note = `Unfinished: the sprint escalated in ${phase}.`;
  const pushed = await pushUnfinished(context, sprint, 'in_progress', note);
  return { to: 'escalated', state: await concluded(context, pushed, 'failure') };
});

/** The way out for `stop`, `skip` and `abort`, which leave the ticket open. */
export const leave = lightweightPhase(async (context, before) => {
  const sprint = await salvage(context, before);
  const { pullRequest, config, outcome } = sprint;
  // Our own merge closes the issue, and that news can come before the merge's.
  const news = pullRequest && (await context.host.forge?.readPullRequest(pullRequest.number, config));
  if (pullRequest && news?.state === 'merged')
    return { to: 'ended', state: await merged(context.host.forge, { ...sprint, pullRequest }, news) };
  if (!hasUnproved(sprint) || (!sprint.tree && !sprint.pushed)) return { to: 'ended', state: sprint };
  const left = await pushUnfinished(context, sprint, 'open', `Unfinished: the sprint was ${outcome}.`);
  return { to: 'ended', state: await concluded(context, left, 'cancelled') };
});
