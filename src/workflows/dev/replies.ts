import { spell } from '../../domain/commands/commands.ts';
import type { Message } from '../../engine/run.ts';
import { bodyOf, isCommand } from '../kit/messages.ts';
import type { Waiting } from '../kit/phase.ts';
import { askPerson, type ReplyPhase } from '../sprint/replies.ts';
import { type Dev, isTop, withDev } from './state.ts';
import { workstreamSkipped } from './views/dev.ts';

function wordOf(message: Message): string | undefined {
  const body = bodyOf(message);
  return isCommand(body) ? spell(body) : undefined;
}

/** A sprint's wait. A new contract sets a merge aside too, and a budget is the whole tree's, so one reply grants it to all. */
export const askForTree: Waiting<Dev, Dev, ReplyPhase> = {
  kind: 'wait',
  topicOf: ({ escalation }, message) =>
    escalation?.kind === 'budget' && wordOf(message) === '/escalate retry' ? 'budget' : undefined,
  onMessage(work, message, run, table) {
    const result = askPerson.onMessage(work, message, run, table);
    if (!result?.step) return result && { ...result, step: undefined };
    const { to, state } = result.step;
    const word = wordOf(message);
    const isAfresh = word === '/escalate renegotiate' || word === '/escalate edit';
    const { dev } = isAfresh ? withDev(work, { isMerging: false, arrived: [], review: undefined }) : work;
    const isLeftOut = !isTop(work) && state.outcome === 'skipped';
    return { answer: isLeftOut ? workstreamSkipped(work) : result.answer, step: { to, state: { ...state, dev } } };
  },
};
