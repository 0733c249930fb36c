import type { Message, Run } from '../../engine/run.ts';
import type { Hearing, Workflow } from '../../engine/workflow.ts';
import { implementer } from './roles/implementer.ts';
import { ticketExecutor } from './roles/ticket-executor.ts';
import { sprintReplies } from '../kit/state/replies.ts';
import { Sprint } from './state.ts';
import { answers } from '../kit/views/answers.ts';
import { workStatus } from '../kit/views/progress.ts';
import { failIn, hearStop, isLeaving } from '../kit/frame.ts';
import { asOf, bodyOf, hearCommand, isCommand } from '../kit/messages.ts';
import type { Tools } from '../kit/host.ts';
import { contract, contractReview } from './phases/contract.ts';
import { inReview, inspect, reprove } from './phases/follow-up.ts';
import { handOff, leave } from './phases/hand-off.ts';
import { auditTests, e2eEvaluate, postMortem, reviewImpl } from './phases/judges.ts';
import { identify, prepare } from './phases/prepare.ts';
import { redTest } from './phases/red-test.ts';
import { askPerson } from './replies.ts';
import { openPull, ship } from './phases/ship.ts';
import { resume, retry } from './phases/take-up.ts';
import { tier } from './phases/tier.ts';
import { untestedHunks, verify } from './phases/verify.ts';
import { writeCode } from './phases/write-code.ts';

function hear(sprint: Sprint, message: Message, run: Run): Hearing<Sprint> {
  const stop = hearStop(sprint, message, run);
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
  return hearCommand(body, run, now, message.at);
}

export const sprintWorkflow: Workflow<Sprint, Tools> = {
  name: 'sprint',
  state: Sprint,
  migrations: [],
  first: 'identify',
  hear,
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
