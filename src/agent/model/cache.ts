import type Anthropic from '@anthropic-ai/sdk';
import type { Block, Reply } from './messages.ts';
import type { Tokens } from './prices.ts';

export const MINUTES: Anthropic.CacheControlEphemeral = { type: 'ephemeral' };
export const HOUR: Anthropic.CacheControlEphemeral = { type: 'ephemeral', ttl: '1h' };

/** The end of the part of a brief that is the same in the role's next round. A brief has one at most. */
export const steadyText = (text: string): Block => ({ type: 'text', text, cache_control: MINUTES });

const cachedBy = (usage: Tokens): number =>
  (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);

/** Whether a request had to write again what the one before had cached, as after a command of over five minutes. */
export const hasLapsed = (replies: readonly Reply[]): boolean =>
  replies.some(({ usage }, index) => {
    const before = replies[index - 1];
    // A reply with web calls gives the sum of several readings, and another model has another cache.
    if (!before || before.content.some(({ type }) => type === 'server_tool_use')) return false;
    return before.usage.fallback === usage.fallback && (usage.cache_read_input_tokens ?? 0) < cachedBy(before.usage);
  });
