import { z } from 'zod';
import { ForkFailure } from '../../agent/failure.ts';
import { Command, spell } from '../../domain/commands/commands.ts';
import { messageOf, Problem } from '../../domain/problem.ts';
import type { Message, Run } from '../../engine/run.ts';
import type { Failure, MessageResult } from '../../engine/workflow.ts';
import { IssueGone } from './host.ts';
import { Gone } from './state/source.ts';
import type { Escalation } from './state/work.ts';
import { answers } from './views/answers.ts';
import { blocks } from './views/parts.ts';
import { activityLine } from './views/progress.ts';

/** News from GitHub. It only wakes a run, which then looks for itself. */
export const Signal = z.discriminatedUnion('name', [
  z.object({ name: z.literal('pull-request'), isClosed: z.boolean(), isRerun: z.boolean().optional() }),
  z.object({ name: z.literal('issue-closed'), gone: Gone.optional() }),
  z.object({ name: z.literal('uninstalled') }),
]);
export type Signal = z.infer<typeof Signal>;

export const bodyOf = (message: Message): Command | Signal => z.union([Command, Signal]).parse(message.body);

export const isCommand = (body: Command | Signal): body is Command => Command.safeParse(body).success;

export function isStop(message: Message): boolean {
  const body = bodyOf(message);
  return body.name === 'issue-closed' || (body.name === 'sprint' && body.action === 'stop');
}

export function isNote(message: Message): boolean {
  const body = bodyOf(message);
  return body.name === 'sprint' && body.action === 'note';
}

export const goneBy = (failure: Failure): Gone | undefined =>
  failure.kind === 'threw' && failure.error instanceof IssueGone ? failure.error.how : undefined;

export const notesIn = ({ inbox }: Run): string[] =>
  inbox.map(bodyOf).flatMap((body) => (body.name === 'sprint' && body.action === 'note' ? body.text : []));

/** The run with its present phase's time counted, up to when a message was written. */
export const asOf = (run: Run, { at }: Message): Run => ({
  ...run,
  workedMs: run.workedMs + Math.max(0, at - (run.workingSince ?? at)),
});

/** What every run says to a command that neither stops it nor answers its question. */
export function onCommand(
  command: Command,
  run: Run,
  now: { status: string; replies: string[] },
  at: number,
): MessageResult<never, never> {
  if (command.name === 'generate' || command.name === 'workflow') return { answer: answers.alreadyRunning(run, now) };
  if (command.name === 'sprint' && command.action === 'status')
    return { answer: answers.status({ ...now, status: blocks(now.status, activityLine(run, at)) }) };
  if (command.name === 'sprint' && command.action === 'note') return { answer: answers.noted(), keep: true };
  return { answer: answers.doesNotApply(spell(command), now) };
}

export function causeOf(failure: Failure): Pick<Escalation, 'kind' | 'reason' | 'isUnexpected'> {
  if (failure.kind === 'crashed') {
    const reason = `The worker died ${failure.times} times in this phase. The operator should look at its log and its memory.`;
    return { kind: 'crashed', reason };
  }
  const { error } = failure;
  if (error instanceof ForkFailure) return { kind: error.kind, reason: error.message };
  if (error instanceof Problem) return { kind: 'failed', reason: error.message };
  const cure =
    (error as NodeJS.ErrnoException).code === 'ENOSPC' || /No space left/.test(messageOf(error))
      ? 'The worker’s disk is full. Retry once the operator has made room.'
      : 'Retry, and if it comes back, show it to the operator.';
  return { kind: 'failed', reason: `An unexpected error came up: ${messageOf(error)}\n${cure}`, isUnexpected: true };
}
