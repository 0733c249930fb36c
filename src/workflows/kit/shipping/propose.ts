import { branchName } from '../../../domain/records/ids.ts';
import { writeRecord } from '../../../domain/records/records.ts';
import { type TicketStatus, ticketPath } from '../../../domain/records/ticket.ts';
import { redact } from '../../../domain/secrets.ts';
import type { Step } from '../../../engine/workflow.ts';
import { code } from '../../../markdown/markdown.ts';
import { mergeTrees } from '../../../workspace/git/merge.ts';
import { baseNow } from '../base.ts';
import type { Host } from '../host.ts';
import { type WorkContext, workContext, working } from '../phase.ts';
import { type Pushable, treeOf, type With, type Work } from '../state/work.ts';
import { shareTree } from '../trees.ts';
import { allTrailers, pullRequestTitle } from '../views/commit.ts';
import { blocks } from '../views/parts.ts';
import { styleFor } from './convention.ts';
import { assignIds } from './ids.ts';
import { withOwnFiles } from './own-files.ts';
import { BaseOutdated, pushTree } from './push.ts';
import { ticketOf } from './records.ts';

/** What a pull request is made from. */
export const PROPOSABLE = ['contract', 'branch', 'pushed', 'report'] as const;

export const titleOf = async ({ repository }: Host, work: With<Work, 'contract'>): Promise<string> =>
  pullRequestTitle(work, await styleFor(repository, work, treeOf(work)));

export async function withPullRequest<State extends With<Work, (typeof PROPOSABLE)[number]>>(
  host: Host,
  work: State,
  revises?: number,
): Promise<State & Required<Pick<Work, 'pullRequest'>>> {
  const { forge } = host;
  if (!forge) throw new Error('A local run has no pull request');
  // A label or an approval may be all that a repository's own automation needs to merge.
  const settings = {
    ...work.config.pullRequest,
    ...(work.request.isCheckup && { draft: true, labels: [], reviewers: [] }),
  };
  if (!revises && work.story.issue) await forge.requireIssue(work.story.issue);
  const base = revises ? work.base : { ...work.base, branch: (await baseNow(host, work)).branch };
  const { warnings, ...pullRequest } = await forge.ensurePullRequest({
    branch: work.branch,
    head: work.pushed,
    revises,
    issue: work.story.issue ?? undefined,
    base: base.branch,
    title: await titleOf(host, work),
    body: work.report,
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
export async function pushWithTicket<State extends With<Work, 'contract'>>(
  context: WorkContext,
  before: State,
  status: TicketStatus,
  note?: string,
): Promise<State & Pushable> {
  const { host, repository, run } = context;
  const ids = before.ids ?? (await assignIds(context, await host.branches(), before.base.commit));
  const branch = before.branch ?? branchName(before.config.branchTemplate, ids.ticket, before.contract.title);
  await host.forge?.checkRules(branch);
  const work = { ...before, ids, branch };
  const ticket = writeRecord(ticketOf(run, work, { status, gotchaEntries: [] }));
  const tree = await withOwnFiles(repository, treeOf(work), { [ticketPath(ids.ticket)]: ticket });
  try {
    return await pushTree(context, work, tree, note);
  } catch (error) {
    if (!(error instanceof BaseOutdated)) throw error;
    const moved = await onNewestBase(context, work);
    return pushWithTicket(workContext(context, moved), moved, status, note);
  }
}

/** No role is left to resolve a conflict, so its markers go into a draft that says so. */
async function onNewestBase<State extends Work>(context: WorkContext, work: State): Promise<State> {
  const base = await baseNow(context.host, work);
  const { tree, conflicts } = await mergeTrees(context.repository, work.base.commit, treeOf(work), base.commit);
  const moved = { ...work, base, tree: await shareTree(context, base.commit, tree) };
  if (conflicts.length === 0) return moved;
  const notice = `**Conflict markers are left in ${conflicts.map((path) => code(path)).join(', ')}**, since the base changed them too.`;
  return { ...moved, isDraft: true, report: work.report && blocks(notice, work.report) };
}

/** The rows that ship work which has no proof to keep up, so the run ends with its pull request. */
export const proposingPhases = <State extends Work>() =>
  ({
    ship: {
      run: working(
        async (
          context,
          before: State & With<Work, 'contract' | 'report'>,
        ): Promise<Step<State, 'open-pull' | 'ended'>> => {
          const work = await pushWithTicket(context, before, 'done');
          const state = { ...work, report: await redact(blocks(before.report, allTrailers(work))) };
          return context.host.forge
            ? { to: 'open-pull', state }
            : { to: 'ended', state: { ...state, outcome: 'proposed' } };
        },
        { isLightweight: true },
      ),
      needs: ['contract', 'report'],
      to: ['open-pull', 'ended'],
    },
    'open-pull': {
      run: working(
        async ({ host }, work: State & With<Work, (typeof PROPOSABLE)[number]>): Promise<Step<State, 'ended'>> => ({
          to: 'ended',
          state: { ...(await withPullRequest(host, work)), outcome: 'proposed' },
        }),
        { isLightweight: true },
      ),
      needs: PROPOSABLE,
      to: ['ended'],
    },
  }) as const;
