import type { Message, Run } from '../../engine/run.ts';
import type { Failure, MessageResult, Step } from '../../engine/workflow.ts';
import { code } from '../../markdown/markdown.ts';
import { escalationEffects, type Replies, waitFor, waitForAnswer } from './asking.ts';
import { baseNow } from './base.ts';
import { spentBy } from './limits/budget.ts';
import { escalate } from './loop.ts';
import { asOf, bodyOf, causeOf, goneBy, isCommand, isStop, onCommand } from './messages.ts';
import { type Working, working } from './phase.ts';
import { configAt } from './shipping/records.ts';
import { type CommonPhase, commandOf, isPhase, type With, type Work, workReplies } from './state/work.ts';
import { type DynamicPhase, dynamic, type Table } from './table.ts';
import { workStatus } from './views/progress.ts';

/** These phases must not be left half done, and a stop is taken up again as soon as they are over. */
export const isLeaving = ({ phase }: Run): boolean => isPhase(phase, 'leave', 'hand-off', 'open-pull');

/** What a stop does to any work. Missing for every other message. */
export function onStop<State extends Work>(
  work: State,
  message: Message,
  run: Run,
): MessageResult<State, 'leave' | 'ended'> | undefined {
  const body = bodyOf(message);
  const stopped: State = { ...work, outcome: 'stopped', gone: body.name === 'issue-closed' ? body.gone : undefined };
  // With the App gone, nothing can be pushed or said.
  if (body.name === 'uninstalled') return { step: { to: 'ended', state: stopped } };
  if (!isStop(message)) return undefined;
  return isLeaving(run) ? { keep: !isPhase(run.phase, 'leave') } : { step: { to: 'leave', state: stopped } };
}

/** Carries out a stop, and answers any other command with where the work stands. */
export const messageHandler =
  <State extends Work>(statusOf: (work: State, run: Run) => string, repliesOf: Replies<State>) =>
  (work: State, message: Message, run: Run, table: Table): MessageResult<State, 'leave' | 'ended'> => {
    const body = bodyOf(message);
    const now = { status: statusOf(work, asOf(run, message)), replies: repliesOf(work, run.phase, table) };
    return onStop(work, message, run) ?? (isCommand(body) ? onCommand(body, run, now, message.at) : {});
  };

/** Every run of a conversation answers `/sprint status`, so a step says who speaks. */
export function answerCommands<State extends Work>(
  work: State,
  message: Message,
  run: Run,
  table: Table,
): MessageResult<State, 'leave' | 'ended'> {
  const result = messageHandler<State>(workStatus, workReplies)(work, message, run, table);
  const body = bodyOf(message);
  const isNamed = table.isStep && body.name === 'sprint' && body.action === 'status';
  return isNamed && result.answer ? { ...result, answer: `${code(commandOf(work))}: ${result.answer}` } : result;
}

/** Gives a phase's failure to a person, in a Handoff Document. */
export function failIn<State extends Work>(
  work: State,
  phase: string,
  failure: Failure,
): Step<State, 'escalated' | 'ended' | 'leave' | 'hand-off'> {
  const cause = causeOf(failure);
  if (isPhase(phase, 'hand-off')) return { to: 'escalated', state: { ...work, notPushed: cause.reason } };
  if (isPhase(phase, 'leave')) return { to: 'ended', state: { ...work, notPushed: cause.reason } };
  const gone = goneBy(failure);
  if (gone) return { to: 'leave', state: { ...work, outcome: 'stopped', gone } };
  // A reply that could not be carried out leaves the earlier question's way back as it was.
  const earlier = isPhase(phase, 'retry', 'resume') ? work.escalation : undefined;
  return escalate(work, {
    ...cause,
    phase,
    ...(earlier && { kind: earlier.kind, phase: earlier.phase, retryAt: earlier.retryAt }),
  });
}

const passOn = <State, To extends string>(to: To): Working<State, Step<State, To>> => ({
  kind: 'work',
  isLightweight: true,
  perform: async (_context, state) => ({ to, state }),
});

/** The cure may be in the configuration, so that is read again. */
const retryInPlace = <State extends Work>(): Working<With<State, 'escalation'>, Step<State, DynamicPhase>> =>
  working(
    async (context, work: With<State, 'escalation'>) => {
      const { retryAt, kind } = work.escalation;
      const spentAtGrant = kind === 'budget' ? spentBy(context.run) : work.spentAtGrant;
      const config = await configAt(context.repository, (await baseNow(context.host, work)).commit);
      return { to: dynamic(retryAt), state: { ...work, spentAtGrant, config, escalation: undefined } };
    },
    { isLightweight: true },
  );

/**
 * The rows for a stop, a Handoff Document with its replies, and a question to a person.
 * A workflow that has unfinished work to save brings its own `hand-off` and `leave`.
 */
export const commonPhases = <State extends Work>() =>
  ({
    'hand-off': { run: passOn<State, 'escalated'>('escalated'), to: ['escalated'] },
    escalated: { run: waitFor<State, 'retry' | 'leave'>(workReplies, escalationEffects()), to: ['retry', 'leave'] },
    retry: { run: retryInPlace<State>(), needs: ['escalation'] },
    question: { run: waitForAnswer<State>() },
    leave: { run: passOn<State, 'ended'>('ended'), to: ['ended'] },
    ended: { run: { kind: 'end' } },
  }) as const satisfies Record<CommonPhase, unknown>;
