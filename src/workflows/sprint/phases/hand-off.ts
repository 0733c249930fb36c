import { messageOf } from '../../../domain/problem.ts';
import type { TicketStatus } from '../../../domain/records/ticket.ts';
import type { Escalation } from '../../kit/state/escalation.ts';
import type { Sprint } from '../state.ts';
import { known } from '../../kit/state/work.ts';
import { baseNow } from '../../kit/base.ts';
import { BaseOutdated } from '../../kit/shipping/push.ts';
import { publicTree } from '../held-out.ts';
import { merged } from '../issue-now.ts';
import { pushWithRecords } from '../records.ts';
import { salvage } from '../salvage.ts';
import { mergeWithBase, settleOn } from './take-up.ts';
import { briefWork, type SprintTools, sprintTools } from '../work.ts';

/** Nothing is proved any more, so no environment is prepared, and a conflict keeps its markers. */
async function onNewestBase(tools: SprintTools, sprint: Sprint): Promise<Sprint> {
  const { commit } = await baseNow(tools.host, sprint);
  return settleOn(tools, { ...sprint, baseline: undefined }, commit, (await mergeWithBase(tools, sprint, commit)).tree);
}

/** Pushes unfinished work, without held-out tests that the branch lacks. A failure to push must not keep a person from being told. */
async function pushUnfinished(tools: SprintTools, sprint: Sprint, status: TicketStatus, note: string): Promise<Sprint> {
  if (!sprint.contract || !sprint.decision) return sprint;
  const tree = await publicTree(tools.repository, sprint);
  const measured = { ...sprint, changes: await tools.repository.changes(sprint.base.commit, tree) };
  // The credential may be in a held-out test, where the scan of this push would not see it.
  if (sprint.escalation?.kind === 'secrets')
    return { ...measured, notPushed: 'It holds what looks like a credential.' };
  try {
    return await pushWithRecords(tools, measured, tree, { status, note });
  } catch (error) {
    tools.signal.throwIfAborted();
    // A run that waits moves its work when it goes on. One that ends has no later chance to save it.
    if (error instanceof BaseOutdated && sprint.outcome) {
      const moved = await onNewestBase(tools, sprint);
      return pushUnfinished(sprintTools(tools, moved), moved, status, note);
    }
    return { ...measured, notPushed: messageOf(error) };
  }
}

const concluded = (sprint: Sprint, conclusion: 'failure' | 'cancelled'): Sprint =>
  sprint.pullRequest && sprint.pushed && sprint.decision
    ? { ...sprint, checkRun: { head: sprint.pushed, conclusion } }
    : sprint;

/** An open pull request whose head is proved keeps that head, unless there is newer work to save. */
const hasUnproved = ({ report, followUp, tree, shipped, checkRun }: Sprint): boolean =>
  !report || (followUp !== undefined && (tree !== shipped?.tree || checkRun?.conclusion === null));

/** After these a phase did not reach its end, so the sprint lacks what its fork wrote. */
const CUT_SHORT: readonly Escalation['kind'][] = ['blocked', 'budget', 'failed', 'crashed'];

export const handOff = briefWork(async (tools, before) => {
  const { kind, phase } = known(before, 'escalation');
  const sprint = CUT_SHORT.includes(kind) ? await salvage(tools, before) : before;
  if (!hasUnproved(sprint)) return { to: 'escalated', state: sprint };
  const note = `Unfinished: the sprint escalated in ${phase}.`;
  return { to: 'escalated', state: concluded(await pushUnfinished(tools, sprint, 'in_progress', note), 'failure') };
});

/** The way out for `stop`, `skip` and `abort`, which leave the ticket open. */
export const leave = briefWork(async (tools, before) => {
  const sprint = await salvage(tools, before);
  const { pullRequest, config, outcome } = sprint;
  // Our own merge closes the issue, and that news can come before the merge's.
  const news = pullRequest && (await tools.host.forge?.readPullRequest(pullRequest.number, config));
  if (news?.state === 'merged') return { to: 'ended', state: await merged(tools.host.forge, sprint, news) };
  if (!hasUnproved(sprint) || (!sprint.tree && !sprint.pushed)) return { to: 'ended', state: sprint };
  const left = await pushUnfinished(tools, sprint, 'open', `Unfinished: the sprint was ${outcome}.`);
  return { to: 'ended', state: concluded(left, 'cancelled') };
});
