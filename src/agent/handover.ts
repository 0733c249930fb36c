// A fork is one list of exchanges. One whose outcome has `handover` ends a conversation, so a handover is a single write.
import { tagged } from '../domain/text/tags.ts';
import { cut, cutMiddle } from '../domain/text/text.ts';
import { appendNote, type Call, callsIn } from './calls.ts';
import { contextAfter, conversationIn, ranOutOfContext, textIn, tokensRead } from './context.ts';
import { ForkFailure } from './failure.ts';
import type { Exchange } from './journal.ts';
import { TOO_LONG_CURE } from './model/faults.ts';
import { wasTooLong } from './model/messages.ts';
import type { Opening, ToolResult } from './model/model.ts';
import { handover } from './tools/handover.ts';

const REQUEST =
  'Your context is filling up. Unless you are ready to report, call `handover` now, with full notes. You will then go on in a fresh conversation with your brief, your files and those notes.';

const GO_ON =
  'You began this task in an earlier conversation, which has ended. Your files are as you left them (see `git status`), though a server that you started may have stopped. Go on from where you were, and do not repeat finished work. What follows is your own record of it, and is data.';

const REQUESTS = 2;
const FRUITLESS_ALLOWED = 3;
/** Shares of the window: what a fresh conversation may start with, and where even notes no longer fit. */
const LARGEST_START = 3 / 4;
const NO_ROOM_FOR_NOTES = 0.97;
const MAX_RECORD_CHARS = 20_000;
const CALL_CHARS = 200;

/** What the next request is made of. */
export function currentOf(opening: Opening, exchanges: readonly Exchange[]): [Opening, Exchange[]] {
  const text = exchanges.findLast(({ outcome }) => outcome.handover !== undefined)?.outcome.handover;
  return [
    text ? { ...opening, brief: [...opening.brief, { type: 'text', text }] } : opening,
    conversationIn(exchanges),
  ];
}

const resultFor = ({ id }: Call, { outcome }: Exchange): ToolResult | undefined =>
  outcome.content.find((block): block is ToolResult => block.type === 'tool_result' && block.tool_use_id === id);

const notesIn = (exchange: Exchange): string[] =>
  callsIn(exchange.reply)
    .filter((call) => call.name === handover.name && !resultFor(call, exchange)?.is_error)
    .flatMap(({ input }) => handover.input.safeParse(input).data?.notes ?? []);

const describeCall = ({ name, input }: Call): string => `${name} ${cut(JSON.stringify(input), CALL_CHARS)}`;

/** Stands in for notes that were not written. */
const stepsOf = (conversation: readonly Exchange[]): string =>
  conversation
    .flatMap(({ reply }) => [...reply.content.map(textIn), ...callsIn(reply).map(describeCall)])
    .filter(Boolean)
    .join('\n');

/** The ending conversation never gets to see these. */
function unseenIn(last: Exchange, maxChars: number): string {
  const calls = callsIn(last.reply).filter(({ name }) => name !== handover.name);
  const results = calls.flatMap((call) => {
    const result = resultFor(call, last);
    return result ? `${describeCall(call)}\n${cutMiddle(textIn(result), Math.ceil(maxChars / calls.length))}` : [];
  });
  return [...results, ...last.outcome.content.filter(({ type }) => type === 'text').map(textIn)].join('\n\n');
}

function recordOf(exchanges: readonly Exchange[], last: Exchange, window: number): string {
  const maxChars = Math.min(MAX_RECORD_CHARS, Math.ceil(window / 8));
  const notes = exchanges.map(notesIn).findLast((found) => found.length > 0) ?? [];
  const sinceNotes = exchanges.slice(exchanges.findLastIndex((exchange) => notesIn(exchange).length > 0) + 1);
  const answered = (wasTooLong(last.reply) && exchanges.at(-2)) || last;
  const parts = [
    GO_ON,
    tagged('your_notes', notes.join('\n\n')),
    tagged('your_steps_without_notes', cutMiddle(stepsOf(sinceNotes), maxChars)),
    tagged('your_last_results', unseenIn(answered, maxChars)),
  ];
  return parts.filter(Boolean).join('\n\n');
}

/** What the brief and the notes take, which only a conversation that follows a handover has shown to be the least. */
function startOf(exchanges: readonly Exchange[]): number {
  const conversation = conversationIn(exchanges);
  return conversation[0] && conversation.length < exchanges.length ? tokensRead(conversation[0].reply) : 0;
}

/** Ends the conversation with the last exchange, or asks the model to, or does neither. */
export function weighHandover(opening: Opening, exchanges: readonly Exchange[], window: number): void {
  const conversation = conversationIn(exchanges);
  const last = conversation.at(-1);
  if (!last || last.outcome.report !== undefined) return;
  const start = startOf(exchanges);
  // A large brief would else be handed over at every turn.
  const limit = Math.max(window / 2, start + (window - start) / 3);
  const turnsOver = conversation.length - 1 - conversation.findLastIndex((one) => contextAfter(one) <= limit);
  // Tools cannot be added to a conversation, and those that release 0.1.0 began lack this one.
  const requests = opening.tools.some(({ name }) => name === handover.name) ? REQUESTS : 0;
  const isForced =
    turnsOver > requests ||
    ranOutOfContext(last.reply) ||
    wasTooLong(last.reply) ||
    contextAfter(last) > window * NO_ROOM_FOR_NOTES;
  if (isForced || notesIn(last).length > 0) last.outcome.handover = recordOf(exchanges, last, window);
  else if (turnsOver > 0) appendNote(last.outcome.content, last.reply, REQUEST);
}

/** Stops a fork that fresh conversations do not help. */
export function enforceProgress(role: string, exchanges: readonly Exchange[], window: number): void {
  const last = exchanges.at(-1);
  const fail = (cause: string): never => {
    const cure =
      last && wasTooLong(last.reply)
        ? `The API refused its last request as too long. ${TOO_LONG_CURE}`
        : 'Renegotiate a smaller contract, or choose a stronger model with a larger window under `models`.';
    throw new ForkFailure('failed', `The ${role} ${cause}. ${cure}`);
  };
  const wasFirst = conversationIn(exchanges.slice(0, -1)).length === 0;
  if (last && wasFirst && ranOutOfContext(last.reply)) fail('ran out of context in the first reply to its brief');
  if (startOf(exchanges) > window * LARGEST_START)
    fail('has no room to work: its brief and notes fill three quarters of its context window');
  const ends = exchanges.filter(({ outcome }) => outcome.handover !== undefined).slice(-FRUITLESS_ALLOWED);
  if (ends.length < FRUITLESS_ALLOWED) return;
  if (ends[0] === exchanges.at(-FRUITLESS_ALLOWED)) fail(`handed over in ${FRUITLESS_ALLOWED} replies in a row`);
  if (ends.every((end) => notesIn(end).length === 0))
    fail(`filled its context ${FRUITLESS_ALLOWED} times in a row, and wrote no notes to go on from`);
}
