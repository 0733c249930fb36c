import { z } from 'zod';
import type { Message, Run } from '../../engine/run.ts';
import { bodyOf } from '../kit/messages.ts';
import { Ask } from '../kit/state/source.ts';
import type { With } from '../kit/state/work.ts';
import { Thread } from '../sprint/revision/request.ts';
import { Sprint, sprintReplies } from '../sprint/state.ts';

/** A sprint on the head of a pull request that no run of ours looks after. */
export const Revise = Sprint.extend({
  /** The review threads in which it was asked for. */
  threads: z.array(Thread).optional(),
  /** Why the change is offered, and not pushed. */
  whyOffered: z.string().optional(),
  /** What was asked while it worked, for the revision after this one. */
  later: z.array(Ask).optional(),
});
export type Revise = z.infer<typeof Revise>;

export type OnPull = With<Revise, 'onHead'>;

export function askIn(message: Message): Ask | undefined {
  const body = bodyOf(message);
  const isAsk = body.name === 'revise' || (body.name === 'workflow' && body.workflow === 'revise');
  return isAsk ? { text: body.text, message: message.id } : undefined;
}

/** The requests that the run has kept, but for those that came with a review which it took up. */
export const asksLeft = ({ handled }: Revise, { inbox }: Run): Ask[] =>
  inbox.flatMap((message) => (handled.includes(message.id) ? [] : (askIn(message) ?? [])));

/** There is no Story to skip, and nothing of ours on the branch to resume from. */
export const reviseReplies = (revise: Sprint, phase: string): string[] =>
  sprintReplies(revise, phase).filter((reply) => reply !== '/escalate skip' && reply !== '/escalate resume');
