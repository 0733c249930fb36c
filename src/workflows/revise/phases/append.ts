import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { digestOf, proofRecord } from '../../../gates/proof/record.ts';
import { mergeTrees } from '../../../workspace/git/merge.ts';
import { tipOf } from '../../kit/base.ts';
import { BranchMoved } from '../../kit/shipping/push.ts';
import { treeOf } from '../../kit/state/work.ts';
import { beginWork, type SprintContext, sprintPhase, toPhase } from '../../sprint/phase.ts';
import { verifyPhase } from '../../sprint/phase-order.ts';
import { settleOn } from '../../sprint/phases/take-up.ts';
import { claimOf } from '../../sprint/phases/verify.ts';
import { evidenceIn } from '../../sprint/proof/criteria.ts';
import { deriveProof } from '../../sprint/proof/derive.ts';
import { pushWithRecords } from '../../sprint/records.ts';
import type { Provable, Recordable } from '../../sprint/state.ts';
import type { OnPull, Revise } from '../state.ts';
import { pullOf } from './locate.ts';

export async function whyNotPushed({ host }: SprintContext, { onHead, branch }: OnPull): Promise<string | undefined> {
  if (onHead.isFork) return 'The branch is in a fork, to which Sprintwright cannot push.';
  if (branch === (await host.branches()).defaultBranch) return 'The branch is the repository’s default branch.';
  return undefined;
}

/** Appends the proved commit to the pull request's branch, or keeps it to be offered. It never forces. */
export const append = sprintPhase(async (context, before: OnPull & Provable & Recordable) => {
  const { repository, gateContext } = context;
  const { forge, number } = pullOf(context, before);
  if ((await forge.readPullRequest(number, before.config)).state !== 'open')
    return { to: 'answer', state: { ...before, outcome: 'closed' } };
  const claim = await claimOf(context, before);
  const record = await proofRecord(gateContext, claim, evidenceIn(before));
  const proof = { ...record, sandboxed: before.sandboxed };
  const changes = await repository.changes(gateContext.base, proof.tree);
  const proved = (revise: Revise): Revise => ({
    ...revise,
    changes,
    outcome: 'proposed',
    headProof: deriveProof(revise, { isShipped: true, head: revise.pushed }),
  });

  let whyOffered = await whyNotPushed(context, before);
  if (!whyOffered) {
    try {
      const onTheirs = { ...before, pushed: before.base.commit };
      const pushed = await pushWithRecords(context, onTheirs, proof.tree, { status: 'done', proof, note: undefined });
      return { to: 'answer', state: proved({ ...pushed, digest: digestOf(proof) }) };
    } catch (error) {
      if (error instanceof BranchMoved) return { to: 'resume', state: before };
      if (!(error instanceof Problem)) throw error;
      whyOffered = `The push to ${inCode(before.branch)} failed. ${error.message.split('\n')[0]}`;
    }
  }
  if ((await forge.fetchPullRequest(number)).head !== before.base.commit) return { to: 'resume', state: before };
  return { to: 'answer', state: proved({ ...before, whyOffered }) };
});

/** Moves the work onto what was pushed meanwhile, and has it proved again. Where the two conflict, theirs stands. */
export const resume = sprintPhase(async (context, before: OnPull) => {
  const { host, repository } = context;
  const { forge, number } = pullOf(context, before);
  const pull = await forge.fetchPullRequest(number);
  const branches = await host.branches();
  // GitHub's own idea of the head can lag behind the branch.
  const head = pull.isForeign ? pull.head : tipOf(branches, before.branch ?? '');
  const start = (await repository.mergeBase(tipOf(branches, pull.base), head)) ?? before.onHead.start;
  const { tree, conflicts } = await mergeTrees(repository, before.base.commit, treeOf(before), head);
  const joined = await repository.overlay(tree, head, conflicts);
  const moved = await settleOn(context, { ...before, onHead: { ...before.onHead, start } }, head, joined);
  if (conflicts.length > 0) {
    const again = `The pull request was pushed to meanwhile. Its version replaced ours of these files, so make the change again on top of it:\n${conflicts.join('\n')}`;
    return beginWork({ ...moved, attempts: [], advice: [...moved.advice, again] });
  }
  const left = await repository.changedPaths(head, joined);
  const heldOut = moved.unshipped ?? [];
  if (left.some((path) => !heldOut.includes(path))) return toPhase(verifyPhase(moved), moved);
  const report = 'The branch was pushed to meanwhile, and now has this change.';
  return { to: 'answer', state: { ...moved, outcome: 'answered', report } };
});
