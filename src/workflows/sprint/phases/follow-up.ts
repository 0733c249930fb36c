import type { Step } from '../../../engine/workflow.ts';
import { conflict } from '../../../workspace/git/merge.ts';
import { tipOf } from '../../kit/base.ts';
import { bodyOf, isStop } from '../../kit/messages.ts';
import type { Waiting } from '../../kit/phase.ts';
import { requireFields, type With } from '../../kit/state/work.ts';
import { answers } from '../../kit/views/answers.ts';
import { withUnprovedHead } from '../description.ts';
import { publicTree } from '../held-out.ts';
import { followIssue, merged } from '../issue-now.ts';
import { beginWork, lightweightPhase, sprintContext, sprintPhase } from '../phase.ts';
import { answerRevision, revisionOf } from '../revision/follow-up.ts';
import { following, type OnBranch, type Provable, type Sprint } from '../state.ts';
import { answerCi } from './ci.ts';
import { mergeBaseIn } from './conflict.ts';
import { isStillProved, takeUpBranch } from './take-up.ts';
import { runGates } from './verify.ts';

const provingPush = (sprint: Sprint, head: string): Sprint => ({
  ...following(sprint, { kind: 'push', request: '', summary: 'Prove the commits that were pushed to the branch.' }),
  checkRun: { head, conclusion: null },
});

export const inReview: Waiting<Sprint, Sprint, 'inspect'> = {
  kind: 'wait',
  onMessage(sprint, message) {
    const body = bodyOf(message);
    if (body.name === 'pull-request') {
      const { head, conclusion } = sprint.checkRun ?? {};
      const isAgain = body.isRerun && head && conclusion === 'failure';
      return { step: { to: 'inspect', state: isAgain ? provingPush(sprint, head) : sprint } };
    }
    if (body.name !== 'revise') return undefined;
    // It came with a review that has been taken up.
    if (sprint.handled.includes(message.id)) return {};
    const state = { ...sprint, revisions: [...sprint.revisions, body.text], askedBy: message.id };
    return { answer: answers.accepted('/revise'), step: { to: 'inspect', state } };
  },
};

/** Reads the pull request afresh and decides from that, so the order and number of webhooks do not matter. */
export const inspect = lightweightPhase(async (context, before: With<OnBranch, 'pullRequest'>) => {
  const { host, repository } = context;
  const news = await host.forge?.readPullRequest(before.pullRequest.number, before.config);
  const ending = { ...before, escalation: undefined };
  if (news?.state === 'merged') return { to: 'ended', state: await merged(host.forge, ending, news) };
  if (news?.state !== 'open') return { to: 'ended', state: { ...ending, outcome: 'closed' } };
  const sprint = await followIssue(host, { ...before, base: { ...before.base, branch: news.base } });
  if (sprint.escalation) return { to: 'escalated', state: sprint };
  if (context.run.inbox.some(isStop)) return { to: 'leave', state: { ...sprint, outcome: 'stopped' } };
  // It was closed during a new contract or a follow-up, and has been reopened.
  if (!sprint.report) return { to: sprint.contract ? 'tier' : 'contract', state: sprint };
  if (sprint.followUp?.isOnlyAnswered) {
    await answerRevision(context, sprint, sprint.pullRequest.number);
    return { to: 'inspect', state: { ...sprint, followUp: undefined } };
  }
  if (sprint.followUp) return sprint.followUp.request ? beginWork(sprint) : { to: 'reprove', state: sprint };

  const branches = await host.branches();
  const head = branches.heads.get(sprint.branch);
  if (head && head !== sprint.pushed) return { to: 'reprove', state: provingPush(sprint, head) };
  const tip = tipOf(branches, sprint.base.branch);
  if (tip !== sprint.base.commit && (await conflict(repository, sprint.pushed, tip))) {
    const summary = `Merge ${sprint.base.branch}, and prove the change again.`;
    return { to: 'reprove', state: following(sprint, { kind: 'conflict', request: '', summary }) };
  }
  return revisionOf(sprint, news.reviews) ?? answerCi(context, sprint, news, tip);
});

/** Takes in a base or a branch that has moved. A person's commits are judged and never changed. */
export const reprove = sprintPhase(async (context, before: With<Provable, 'ids' | 'followUp'>) => {
  if (before.followUp.kind === 'conflict') return mergeBaseIn(context, before);
  // A merge of the base can come before the pull request, but a person's commits cannot.
  const { sprint: taken } = await takeUpBranch(context, requireFields(before, ['pullRequest', 'branch', 'pushed']));
  const head = taken.pushed;
  const done = (sprint: Sprint): Step<Sprint, 'inspect'> => ({
    to: 'inspect',
    state: { ...sprint, followUp: undefined },
  });
  // A commit of ours in answer to one that only formats our records would set a formatter off again, without end.
  if (await isStillProved(context, before, taken)) {
    const headProof = taken.headProof && { ...taken.headProof, head };
    return done({ ...taken, headProof, checkRun: { head, conclusion: 'success' } });
  }
  const sprint = await runGates(sprintContext(context, taken), taken);
  if (sprint.gates.every(({ passed }) => passed)) return { to: 'untested-hunks', state: sprint };
  const changes = await context.repository.changes(sprint.base.commit, await publicTree(context.repository, sprint));
  return done(await withUnprovedHead(context, { ...sprint, changes }, { head, conclusion: 'failure' }));
});
