import { messageOf } from '../../domain/problem.ts';
import { redact } from '../../domain/secrets.ts';
import { spentOn } from '../../domain/usage.ts';
import { withPullRequest } from '../kit/shipping/propose.ts';
import { describedAs, type With } from '../kit/state/work.ts';
import { withIssueNow } from './issue-now.ts';
import type { SprintContext } from './phase.ts';
import { deriveProof } from './proof/derive.ts';
import type { Agreed, OnBranch, Sprint } from './state.ts';
import { pullRequestBody } from './views/pull-request.ts';

const TEMPLATE = /^(\.github\/|docs\/)?pull_request_template(\.md|\.txt)?$/i;

export async function templateAt(repository: SprintContext['repository'], commit: string): Promise<string | undefined> {
  const path = (await repository.listFiles(commit)).find((name) => TEMPLATE.test(name));
  return path && repository.readText(commit, path);
}

export async function descriptionOf(
  { host, repository, run, linkTo }: SprintContext,
  sprint: With<Agreed, 'ids'>,
): Promise<string> {
  const body = pullRequestBody(sprint, {
    usage: spentOn(run),
    isLocal: !host.forge,
    linkTo: (blob) => linkTo?.(run.id, blob),
    template: await templateAt(repository, sprint.base.commit),
  });
  return redact(body);
}

type InReview = With<OnBranch, 'contract' | 'ids' | 'pullRequest'>;

/** Records that the open pull request's `head` is not proved, and says so in its description. A merge then meets no item. */
export async function withUnprovedHead(
  context: SprintContext,
  before: InReview,
  { head, conclusion, reason }: { head: string; conclusion: 'failure' | 'cancelled'; reason?: string | undefined },
): Promise<Sprint> {
  const { host, signal } = context;
  const { number } = before.pullRequest;
  // We know nothing of a person's commit that was never taken up, or that our work has since left behind.
  const isInHand = head === before.pushed && !before.notPushed;
  const judged = isInHand ? before : { ...before, gatesTree: head, rulingsTree: head, red: undefined };
  const unproved = (sprint: InReview): InReview => ({
    ...sprint,
    checkRun: { head, conclusion },
    headProof: deriveProof(judged, { isShipped: false, head, reason }),
    shipped: sprint.shipped && { ...sprint.shipped, items: [], completes: false },
  });
  try {
    const sprint = unproved(await withIssueNow(host.forge, before));
    const report = await descriptionOf(context, sprint);
    await withPullRequest(host, { ...sprint, report, earlierReport: describedAs(before) }, number);
    // Under a new contract there is no report until that work ships.
    return before.report ? { ...sprint, report, earlierReport: undefined } : { ...sprint, earlierReport: report };
  } catch (error) {
    signal.throwIfAborted();
    // A phase that fails is handed off, but a hand-off that fails would lose the commit that it has just pushed.
    if (!before.escalation && !before.outcome) throw error;
    const warning = `The description could not be updated, and tells of an earlier commit: ${messageOf(error)}`;
    return { ...unproved(before), warnings: [...before.warnings, warning] };
  }
}
