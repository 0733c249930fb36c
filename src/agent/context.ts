import { cutMiddle, wellFormed } from '../domain/text/text.ts';
import { webResultsIn } from './calls.ts';
import type { Exchange } from './journal.ts';
import type { Block, Reply } from './model/model.ts';
import { inputTokensOf, tokensIn } from './model/prices.ts';

/** The share of the window that results may fill it to. The rest is for the reply that follows. */
const RESULTS_SHARE = 7 / 8;
const LEAST_RESULT_CHARS = 1000;
const NO_ROOM = '[Cut, since the results of this reply do not fit in your context together.]\n';

/** The exchanges since the last handover. */
export const conversationIn = (exchanges: readonly Exchange[]): Exchange[] =>
  exchanges.slice(exchanges.findLastIndex(({ outcome }) => outcome.handover !== undefined) + 1);

export function textIn(block: Block): string {
  if (block.type === 'text') return block.text;
  if (block.type !== 'tool_result') return '';
  const { content = '' } = block;
  return typeof content === 'string' ? content : content.map((part) => ('text' in part ? part.text : '')).join('\n');
}

/** The API reads the conversation again after each web call, and gives the sum. */
export const tokensRead = (reply: Reply): number => inputTokensOf(reply.usage) / (1 + webResultsIn(reply).length);

const tokensUpTo = (reply: Reply): number => tokensRead(reply) + reply.usage.output_tokens;

/** About what the request after this exchange holds. */
export const contextAfter = ({ reply, outcome }: Exchange): number =>
  tokensUpTo(reply) + tokensIn(outcome.content.map(textIn).join('').length);

export const ranOutOfContext = ({ stop_reason: stop }: Reply): boolean => stop === 'model_context_window_exceeded';

/** Many long results at once could make a request that the API refuses, and leave no chance to hand over. */
export function fitResults(exchange: Exchange, window: number): void {
  const { reply, outcome } = exchange;
  const [most, before, after] = [window * RESULTS_SHARE, tokensUpTo(reply), contextAfter(exchange)];
  if (after <= most) return;
  const share = (most - before) / (after - before);
  for (const result of outcome.content) {
    if (result.type !== 'tool_result' || typeof result.content !== 'string') continue;
    const chars = Math.max(Math.floor(result.content.length * share), LEAST_RESULT_CHARS);
    result.content = wellFormed(cutMiddle(result.content, chars, NO_ROOM));
  }
}
