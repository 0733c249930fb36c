import { branchName } from '../../../domain/records/ids.ts';
import { writeRecord } from '../../../domain/records/records.ts';
import { redact } from '../../../domain/secrets.ts';
import { type TicketStatus, ticketPath } from '../../../domain/records/ticket.ts';
import type { Phase } from '../../../engine/workflow.ts';
import { known, treeOf, type Work } from '../state/work.ts';
import { allTrailers } from '../views/commit.ts';
import { code } from '../../../markdown/markdown.ts';
import { blocks } from '../../../markdown/parts.ts';
import { pullRequestTitle } from '../../sprint/views/pull-request.ts';
import { mergeTrees } from '../../../workspace/git/merge.ts';
import { baseNow } from '../base.ts';
import type { Host, Tools } from '../host.ts';
import { assignIds } from './ids.ts';
import { withOwnFiles } from './own-files.ts';
import { type WorkTools, working, workTools } from '../phase.ts';
import { BaseOutdated, pushTree } from './push.ts';
import { ticketOf } from './records.ts';
import { shareTree } from '../trees.ts';

export async function withPullRequest<State extends Work>(
  host: Host,
  work: State,
  revises?: number,
): Promise<State & Required<Pick<Work, 'pullRequest'>>> {
  const { forge } = host;
  if (!forge) throw new Error('A local run has no pull request');
  const settings = work.config.pullRequest;
  if (!revises && work.story.issue) await forge.requireIssue(work.story.issue);
  const base = revises ? work.base : { ...work.base, branch: (await baseNow(host, work)).branch };
  const { warnings, ...pullRequest } = await forge.ensurePullRequest({
    branch: known(work, 'branch'),
    head: known(work, 'pushed'),
    revises,
    issue: work.story.issue ?? undefined,
    base: base.branch,
    title: pullRequestTitle(work),
    body: known(work, 'report'),
    earlierBody: work.earlierReport,
    settings: { ...settings, draft: settings.draft || work.isDraft === true },
  });
  return {
    ...work,
    base,
    earlierReport: undefined,
    pullRequest,
    warnings: [...new Set([...work.warnings, ...warnings])],
  };
}

/** Pushes the `tree` and its ticket, to a branch that is named after the `contract`. */
export async function pushWithTicket<State extends Work>(
  tools: WorkTools,
  before: State,
  status: TicketStatus,
  note?: string,
): Promise<State> {
  const { host, repository, run } = tools;
  const ids = before.ids ?? (await assignIds(tools, await host.branches(), before.base.commit));
  const branch = before.branch ?? branchName(before.config.branchTemplate, ids.ticket, known(before, 'contract').title);
  await host.forge?.checkRules(branch);
  const work = { ...before, ids, branch };
  const ticket = writeRecord(ticketOf(run, work, { status, gotchaEntries: [] }));
  const tree = await withOwnFiles(repository, treeOf(work), { [ticketPath(ids.ticket)]: ticket });
  try {
    return await pushTree(tools, work, tree, note);
  } catch (error) {
    if (!(error instanceof BaseOutdated)) throw error;
    const moved = await onNewestBase(tools, work);
    return pushWithTicket(workTools(tools, moved), moved, status, note);
  }
}

/** No role is left to resolve a conflict, so its markers go into a draft that says so. */
async function onNewestBase<State extends Work>(tools: WorkTools, work: State): Promise<State> {
  const base = await baseNow(tools.host, work);
  const { tree, conflicts } = await mergeTrees(tools.repository, work.base.commit, treeOf(work), base.commit);
  const moved = { ...work, base, tree: await shareTree(tools, base.commit, tree) };
  if (conflicts.length === 0) return moved;
  const notice = `**Conflict markers are left in ${conflicts.map((path) => code(path)).join(', ')}**, since the base changed them too.`;
  return { ...moved, isDraft: true, report: work.report && blocks(notice, work.report) };
}

/**
 * Ships work that has no proof to keep up, so the run ends with its pull request.
 * `ship` needs the `contract`, the `tree` and the `report`.
 */
export const proposing = <State extends Work>(): Record<'ship' | 'open-pull', Phase<State, Tools>> => ({
  ship: working<State>(
    async (tools, before) => {
      const work = await pushWithTicket(tools, before, 'done');
      const state = { ...work, report: await redact(blocks(known(before, 'report'), allTrailers(work))) };
      return tools.host.forge ? { to: 'open-pull', state } : { to: 'ended', state: { ...state, outcome: 'proposed' } };
    },
    { isBrief: true },
  ),
  'open-pull': working<State>(
    async ({ host }, work) => ({ to: 'ended', state: { ...(await withPullRequest(host, work)), outcome: 'proposed' } }),
    { isBrief: true },
  ),
});
