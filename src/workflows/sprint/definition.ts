import type { Message, Run } from '../../engine/run.ts';
import type { MessageResult, Workflow } from '../../engine/workflow.ts';
import { failIn, isLeaving, onStop } from '../kit/frame.ts';
import type { PhaseContext } from '../kit/host.ts';
import { asOf, bodyOf, isCommand, onCommand } from '../kit/messages.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { answers } from '../kit/views/answers.ts';
import { workStatus } from '../kit/views/progress.ts';
import { contract, contractReview } from './phases/contract.ts';
import { inReview, inspect, reprove } from './phases/follow-up.ts';
import { handOff, leave } from './phases/hand-off.ts';
import { auditTests, e2eEvaluate, postMortem, reviewImpl } from './phases/judges.ts';
import { identify, prepare } from './phases/prepare.ts';
import { redTest } from './phases/red-test.ts';
import { openPull, ship } from './phases/ship.ts';
import { resume, retry } from './phases/take-up.ts';
import { tier } from './phases/tier.ts';
import { untestedHunks, verify } from './phases/verify.ts';
import { writeCode } from './phases/write-code.ts';
import { askPerson } from './replies.ts';
import { implementer } from './roles/implementer.ts';
import { ticketExecutor } from './roles/ticket-executor.ts';
import { Sprint, sprintReplies } from './state.ts';

function onMessage(sprint: Sprint, message: Message, run: Run): MessageResult<Sprint> {
  const stop = onStop(sprint, message, run);
  if (stop) return stop;
  const body = bodyOf(message);
  if (body.name === 'pull-request') {
    // Work for a pull request that is closed is not worth paying for.
    if (body.isClosed && sprint.pullRequest && !isLeaving(run) && run.phase !== 'inspect')
      return { step: { to: 'inspect', state: sprint } };
    return { keep: !run.inbox.some((kept) => JSON.stringify(kept.body) === JSON.stringify(body)) };
  }
  if (!isCommand(body)) return {};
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

export const sprintWorkflow: Workflow<Sprint, PhaseContext> = {
  name: 'sprint',
  state: Sprint,
  migrations: [toVersion2],
  first: 'identify',
  onMessage,
  fail: failIn,
  phases: {
    identify,
    prepare,
    contract,
    'contract-review': contractReview,
    tier,
    approval: askPerson,

    execute: writeCode(ticketExecutor),
    'verify-local': verify('verify-local'),
    'red-test': redTest,
    'audit-tests': auditTests,
    implement: writeCode(implementer),
    'verify-test': verify('verify-test'),
    'review-impl': reviewImpl,
    'e2e-evaluate': e2eEvaluate,
    'post-mortem': postMortem,
    'untested-hunks': untestedHunks,
    ship,
    'open-pull': openPull,

    'in-review': inReview,
    inspect,
    reprove,

    'hand-off': handOff,
    escalated: askPerson,
    retry,
    resume,
    leave,
    ended: { kind: 'end' },
  },
};
