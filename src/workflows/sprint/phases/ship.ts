import { failed } from '../../../domain/verdict.ts';
import { digestOf, proofRecord } from '../../../gates/proof/record.ts';
import { type PROPOSABLE, withPullRequest } from '../../kit/shipping/propose.ts';
import { BaseOutdated, BranchMoved } from '../../kit/shipping/push.ts';
import { describedAs, type With } from '../../kit/state/work.ts';
import { descriptionOf } from '../description.ts';
import { withIssueNow } from '../issue-now.ts';
import { lightweightPhase, route, sprintPhase } from '../phase.ts';
import { verifyPhase } from '../phase-order.ts';
import { deliveredBy, evidenceIn } from '../proof/criteria.ts';
import { deriveProof } from '../proof/derive.ts';
import { pushWithRecords } from '../records.ts';
import { answerRevision } from '../revision/follow-up.ts';
import type { Provable, Recordable, Sprint } from '../state.ts';
import { following } from '../state.ts';
import { unresolved } from './conflict.ts';
import { claimOf } from './verify.ts';

export const ship = sprintPhase(async (context, before: Provable & Recordable) => {
  const { host, repository, gateContext } = context;
  const { pullRequest: open, config } = before;
  if (open && (await host.forge?.readPullRequest(open.number, config))?.state !== 'open')
    return { to: 'inspect', state: before };
  const marked = await unresolved(context, before);
  if (marked.length > 0)
    return route(context, before, verifyPhase(before), failed(`Conflict markers are left in ${marked.join(', ')}.`));

  const { issueNow, hasSaidCloses } = await withIssueNow(host.forge, before);
  const claim = await claimOf(context, before);
  const proof = {
    ...(await proofRecord(gateContext, claim, evidenceIn(before))),
    sandboxed: before.sandboxed,
  };
  let pushed: Recordable;
  try {
    const note = open && before.followUp?.summary;
    pushed = await pushWithRecords(context, before, proof.tree, { status: 'done', proof, note });
  } catch (error) {
    if (error instanceof BranchMoved) return { to: 'resume', state: before };
    if (error instanceof BaseOutdated)
      return { to: 'reprove', state: following(before, { kind: 'conflict', request: '' }) };
    throw error;
  }

  const changes = await repository.changes(gateContext.base, proof.tree);
  const { kind, summary } = before.followUp ?? {};
  const isRevised = summary && (kind === 'revision' || kind === 'ci') && claim.tree !== before.shipped?.tree;
  const shipped: Recordable = {
    ...pushed,
    revised: isRevised ? [...(before.revised ?? []), summary] : before.revised,
    checkRun: undefined,
    issueNow,
    hasSaidCloses,
    changes,
    digest: digestOf(proof),
    shipped: { ...deliveredBy(before), tree: claim.tree },
    escalation: undefined,
  };
  const proved = { ...shipped, headProof: deriveProof(shipped, { isShipped: true, head: shipped.pushed }) };
  const sprint: Sprint = {
    ...proved,
    earlierReport: describedAs(before),
    report: await descriptionOf(context, proved),
  };
  return host.forge ? { to: 'open-pull', state: sprint } : { to: 'ended', state: { ...sprint, outcome: 'proposed' } };
});

/** Apart from `ship`, so that the run knows of its proved commit whatever GitHub then does. */
export const openPull = lightweightPhase(async (context, sprint: With<Sprint, (typeof PROPOSABLE)[number]>) => {
  const { host } = context;
  const { followUp } = sprint;
  const head = sprint.pushed;
  const opened = await withPullRequest(host, sprint, followUp && sprint.pullRequest?.number);
  await answerRevision(context, sprint, opened.pullRequest.number, head);
  const checkRun = { head, conclusion: 'success' } as const;
  // The base may have moved, or CI failed, before anything could wake the run.
  return { to: 'inspect', state: { ...opened, checkRun, followUp: undefined } };
});
