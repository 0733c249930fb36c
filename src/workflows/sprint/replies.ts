import { readSettings } from '../../domain/config/yaml-settings.ts';
import { contractFrom, Proposal } from '../../domain/contract.ts';
import { Problem } from '../../domain/problem.ts';
import type { Message, Run } from '../../engine/run.ts';
import type { MessageResult } from '../../engine/workflow.ts';
import { describeContract, describeVerdict } from '../kit/agents/describe.ts';
import { advised, type Effects, escalationEffects, waitFor } from '../kit/asking.ts';
import { isLeaving, onStop } from '../kit/common-phases.ts';
import { asOf, bodyOf, isCommand, onCommand } from '../kit/messages.ts';
import { describedAs } from '../kit/state/work.ts';
import type { DynamicPhase } from '../kit/table.ts';
import { answers } from '../kit/views/answers.ts';
import { workStatus } from '../kit/views/progress.ts';
import { beginWork, toPhase } from './phase.ts';
import { verifyPhase } from './phase-order.ts';
import { whyNotProposed } from './phases/contract.ts';
import { isSprintPhase, Sprint, sprintReplies } from './state.ts';

export type ReplyPhase = 'prepare' | 'contract' | 'tier' | 'retry' | 'leave' | DynamicPhase;

/** The sprint with no contract and none of the work done for one. Its ids, branch and spending stay. */
function afresh(sprint: Sprint): Sprint {
  const { request, story, config, base, storedTicket, warnings, ids, recipe, baseline, sandboxed } = sprint;
  const { offers, history, advice, grants, escalations, branch, pushed, pullRequest, handled } = sprint;
  const { theirRecords, pushedLessons, theirLessons, theirChanges, onHead } = sprint;
  const onBranch = { branch, pushed, theirRecords, pushedLessons, theirLessons, theirChanges, onHead };
  const setting = { request, story, config, base, storedTicket, warnings, ids, recipe, baseline, sandboxed };
  const past = { offers, history, advice, grants, escalations, pullRequest, handled, ...onBranch };
  const { spentAtGrant, shipped, headProof, hasSaidCloses, answered } = sprint;
  return Sprint.parse({
    ...setting,
    ...past,
    spentAtGrant,
    statedRules: sprint.statedRules,
    unrepaired: sprint.unrepaired,
    shipped,
    headProof,
    hasSaidCloses,
    answered,
    hasUnread: true,
    earlierReport: describedAs(sprint),
    chain: sprint.chain && { isInterviewed: sprint.chain.isInterviewed, research: sprint.chain.research },
    forced: sprint.forced.filter((what) => what === 'dependency'),
  });
}

function renegotiate(sprint: Sprint, text: string): MessageResult<Sprint, ReplyPhase> {
  const { contract, escalation, feedback } = sprint;
  const why = [
    contract &&
      `A maintainer wants a new contract in place of this one, whose work is set aside:\n${describeContract(contract)}`,
    escalation?.reason,
    feedback && `The last finding of \`${feedback.phase}\`: ${describeVerdict(feedback)}`,
  ];
  const state = {
    ...advised(afresh(sprint), text),
    asked: [{ phase: 'contract', text: why.filter(Boolean).join('\n\n') }],
  };
  return { step: { to: sprint.baseline ? 'contract' : 'prepare', state } };
}

function edit(sprint: Sprint, yaml: string): MessageResult<Sprint, ReplyPhase> {
  try {
    const proposal = readSettings(yaml, Proposal.strict(), { name: 'The contract', verbatim: [] });
    const objection = whyNotProposed(sprint.story, proposal);
    if (objection) throw new Problem(objection);
    const contract = contractFrom(
      proposal,
      sprint.story.items.map(({ text }) => text),
    );
    // A planner that stopped may have left the base unmeasured.
    const to = sprint.baseline ? 'tier' : 'prepare';
    return { step: { to, state: { ...afresh(sprint), contract, contractBy: 'person' } } };
  } catch (error) {
    if (!(error instanceof Problem)) throw error;
    return { answer: answers.problem(error.message) };
  }
}

function force(sprint: Sprint): MessageResult<Sprint, ReplyPhase> {
  const going = { ...sprint, escalation: undefined, feedback: undefined };
  if (sprint.escalation?.kind === 'drift') {
    return { step: toPhase(verifyPhase(sprint), { ...going, forced: [...sprint.forced, 'drift'] }) };
  }
  const contract = sprint.offers.at(-1)?.contract;
  return { step: { to: 'tier', state: { ...going, contract, forced: [...sprint.forced, 'contract'] } } };
}

export const EFFECTS: Effects<Sprint, ReplyPhase> = {
  ...escalationEffects<Sprint>(),
  '/sprint approve': (sprint, text) => ({ step: beginWork(advised(sprint, text)) }),
  '/escalate resume': (sprint, text) => ({
    // It is offered only once a branch is pushed, so a workflow that never pushes has no such phase.
    step: toPhase('resume', { ...advised(sprint, text), feedback: undefined }),
  }),
  '/escalate renegotiate': renegotiate,
  '/escalate edit': (sprint, yaml, advice = '') => edit(advised(sprint, advice), yaml),
  '/escalate force': (sprint, text) => force(advised(sprint, text)),
};

export const askPerson = waitFor(sprintReplies, EFFECTS);

export function onMessage(
  sprint: Sprint,
  message: Message,
  run: Run,
): MessageResult<Sprint, 'inspect' | 'leave' | 'ended'> {
  const stop = onStop(sprint, message, run);
  if (stop) return stop;
  const body = bodyOf(message);
  if (body.name === 'pull-request') {
    // Work for a pull request that is closed is not worth paying for.
    if (body.isClosed && sprint.pullRequest && !isLeaving(run) && !isSprintPhase(run.phase, 'inspect'))
      return { step: { to: 'inspect', state: sprint } };
    return { keep: !run.inbox.some((kept) => JSON.stringify(kept.body) === JSON.stringify(body)) };
  }
  if (!isCommand(body)) return {};
  if (body.name === 'revise' && sprint.handled.includes(message.id)) return { answer: answers.accepted('/revise') };
  const isPromised = run.answers.some(({ to }) => to === message.id);
  if (body.name === 'revise' && (isPromised || (run.status === 'working' && (sprint.pullRequest || sprint.report)))) {
    return { answer: answers.queued(), keep: true };
  }
  const now = {
    status: workStatus(sprint, asOf(run, message), sprint.decision?.tier),
    replies: sprintReplies(sprint, run.phase),
  };
  return onCommand(body, run, now, message.at);
}
