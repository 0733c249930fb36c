import type { Message, Run } from '../../engine/run.ts';
import type { Failure, MessageResult, Phase, Step, Workflow } from '../../engine/workflow.ts';
import { code } from '../../markdown/markdown.ts';
import { escalationEffects, waitFor, waitForAnswer } from './asking.ts';
import { baseNow } from './base.ts';
import type { PhaseContext } from './host.ts';
import { spentBy } from './limits/budget.ts';
import { escalate } from './loop.ts';
import { asOf, bodyOf, causeOf, goneBy, isCommand, isStop, onCommand } from './messages.ts';
import { working } from './phase.ts';
import { configAt } from './shipping/records.ts';
import { commandOf, known, type Work, workReplies } from './state/work.ts';
import { workStatus } from './views/progress.ts';

/** These phases must not be left half done, and a stop is heard again as soon as they are over. */
export const isLeaving = ({ phase }: Run): boolean => ['leave', 'hand-off', 'open-pull'].includes(phase);

/** What a stop does to any work. Missing for every other message. */
export function onStop<State extends Work>(work: State, message: Message, run: Run): MessageResult<State> | undefined {
  const body = bodyOf(message);
  const stopped: State = { ...work, outcome: 'stopped', gone: body.name === 'issue-closed' ? body.gone : undefined };
  // With the App gone, nothing can be pushed or said.
  if (body.name === 'uninstalled') return { step: { to: 'ended', state: stopped } };
  if (!isStop(message)) return undefined;
  return isLeaving(run) ? { keep: run.phase !== 'leave' } : { step: { to: 'leave', state: stopped } };
}

/** Hears a stop, and answers any other command with where the work stands. */
export const messageHandler =
  <State extends Work>(
    statusOf: (work: State, run: Run) => string,
    repliesOf: (work: State, phase: string) => string[],
  ) =>
  (work: State, message: Message, run: Run): MessageResult<State> => {
    const body = bodyOf(message);
    const now = { status: statusOf(work, asOf(run, message)), replies: repliesOf(work, run.phase) };
    return onStop(work, message, run) ?? (isCommand(body) ? onCommand(body, run, now, message.at) : {});
  };

/** For a run beside the main one. Every run of the conversation answers `/sprint status`, so this one says who speaks. */
export function onMessageBeside<State extends Work>(work: State, message: Message, run: Run): MessageResult<State> {
  const heard = messageHandler<State>(workStatus, workReplies)(work, message, run);
  const body = bodyOf(message);
  const isStatus = body.name === 'sprint' && body.action === 'status';
  return isStatus && heard.answer ? { ...heard, answer: `${code(commandOf(work))}: ${heard.answer}` } : heard;
}

export function failIn<State extends Work>(work: State, phase: string, failure: Failure): Step<State> {
  const cause = causeOf(failure);
  if (phase === 'hand-off') return { to: 'escalated', state: { ...work, notPushed: cause.reason } };
  if (phase === 'leave') return { to: 'ended', state: { ...work, notPushed: cause.reason } };
  const gone = goneBy(failure);
  if (gone) return { to: 'leave', state: { ...work, outcome: 'stopped', gone } };
  // A reply that could not be carried out leaves the earlier question's way back as it was.
  const earlier = phase === 'retry' || phase === 'resume' ? work.escalation : undefined;
  return escalate(work, {
    ...cause,
    phase,
    ...(earlier && { kind: earlier.kind, phase: earlier.phase, retryAt: earlier.retryAt }),
  });
}

const passOn = <State extends Work>(to: string): Phase<State, PhaseContext> => ({
  kind: 'work',
  isLightweight: true,
  perform: async (_context, state) => ({ to, state }),
});

/** The cure may be in the configuration, so that is read again. */
const retry = <State extends Work>(): Phase<State, PhaseContext> =>
  working<State>(
    async (context, work) => {
      const { retryAt, kind } = known(work, 'escalation');
      const spentAtGrant = kind === 'budget' ? spentBy(context.run) : work.spentAtGrant;
      const config = await configAt(context.repository, (await baseNow(context.host, work)).commit);
      return { to: retryAt, state: { ...work, spentAtGrant, config, escalation: undefined } };
    },
    { isLightweight: true },
  );

type Own<State> = Pick<Workflow<State, PhaseContext>, 'name' | 'state' | 'first' | 'phases'> &
  Partial<Workflow<State, PhaseContext>>;

/**
 * Gives a workflow what they all have: a stop, a Handoff Document with its replies, and a question to a person.
 * One that has unfinished work to save brings its own `hand-off` and `leave`.
 */
export const framed = <State extends Work>(own: Own<State>): Workflow<State, PhaseContext> => ({
  migrations: [],
  onMessage: messageHandler<State>(workStatus, workReplies),
  fail: failIn,
  ...own,
  phases: {
    'hand-off': passOn('escalated'),
    escalated: waitFor<State>(workReplies, escalationEffects()),
    retry: retry(),
    question: waitForAnswer(),
    leave: passOn('ended'),
    ended: { kind: 'end' },
    ...own.phases,
  },
});
