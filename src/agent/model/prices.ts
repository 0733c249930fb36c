import { z } from 'zod';
import { Effort } from '../../domain/config/effort.ts';
import { totalUsage, type Usage } from '../../domain/usage.ts';

/** What one request used, as the API counts it. */
export const Tokens = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cache_read_input_tokens: z.number().nullish(),
  cache_creation_input_tokens: z.number().nullish(),
  /** The part of the writes that is kept for an hour. */
  cache_creation: z.object({ ephemeral_1h_input_tokens: z.number().nullish() }).nullish(),
  server_tool_use: z.object({ web_search_requests: z.number().nullish() }).nullish(),
  /** The model that was asked in place of the conversation's own, which had refused. */
  fallback: z.string().optional(),
});
export type Tokens = z.infer<typeof Tokens>;

export const inputTokensOf = (usage: Tokens): number =>
  usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);

/** An estimate, for where the API has given no count. */
export const tokensIn = (characters: number): number => Math.ceil(characters / 3);

const dollars = z.number().nonnegative();

/** Dollars for a million tokens; then the context window and the longest reply, in tokens. */
const Listed = z.strictObject({
  input: dollars,
  output: dollars,
  cacheRead: dollars.optional(),
  cacheWrite: dollars.optional(),
  /** A request whose input is over so many tokens costs so many times as much. */
  long: z.strictObject({ over: z.int().positive(), times: z.number().positive() }).optional(),
  window: z.int().positive().optional(),
  maxOutput: z.int().positive().optional(),
  efforts: z.array(Effort).optional(),
});

export const Prices = z.record(z.string(), Listed);
export type Prices = z.infer<typeof Prices>;

export interface Price extends z.infer<typeof Listed> {
  cacheRead: number;
  cacheWrite: number;
  window: number;
  /** The levels that the model takes. */
  efforts: Effort[];
  /** The model is not listed, so these are the highest prices that are. */
  isAssumed: boolean;
  /** Who is asked when this model refuses. */
  fallback?: { model: string; price: Price } | undefined;
}

export const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const CHEAP_MODEL = 'claude-haiku-5-5';

export const PRICES: Prices = {
  'claude-fable-5-1': { input: 10, output: 50, cacheRead: 0.25, cacheWrite: 12.5 },
  'claude-fable-5': { input: 10, output: 50, cacheRead: 1, cacheWrite: 12.5 },
  'claude-opus-5-6': { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
  'claude-opus-5-5': { input: 4, output: 20, cacheRead: 0.2, cacheWrite: 5 },
  'claude-opus-5': { input: 5, output: 25, cacheRead: 0.5, cacheWrite: 6.25 },
  'claude-sonnet-5-6': { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 },
  'claude-sonnet-5-5': { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 },
  'claude-sonnet-5': { input: 2, output: 10, cacheRead: 0.2, cacheWrite: 2.5 },
  'claude-haiku-5-5': { input: 0.1, output: 0.5, cacheRead: 0.01, cacheWrite: 0.125, long: { over: 1e5, times: 5 } },
};

/** Of every model in `PRICES`, and of any other. */
const WINDOWS = { known: 1_000_000, unknown: 200_000 };

/** Thinking counts towards `max_tokens`, and this is what Anthropic advises for a stream. */
const REPLY_WITH_THINKING = 64_000;

/** Times the price of input, where a model has none of its own. */
const CACHE = { read: 0.1, write: 1.25, writeForAnHour: 2 };
const REGIONAL = 1.1;
const USD_A_SEARCH = 0.01;

/** What Bedrock puts before Anthropic's id, and what it or Vertex AI puts after. */
const AFFIXES = /^.*\banthropic\.|([-@]\d{8})?(-v\d+(:\d+)?)?$/g;

export const bareId = (model: string): string => model.replace(AFFIXES, '');

/** These think by default, take every level of effort, and can keep a cache for an hour on every provider. */
export const isRecentClaude = (model: string): boolean => /^claude-([a-z]+-[5-9]|opus-4-[78])\b/.test(bareId(model));

export function priceOf(model: string, prices: Prices, isRegional: boolean): Price {
  const listedIn = (table: Prices): Prices[string] | undefined =>
    [model, bareId(model)].map((id) => (Object.hasOwn(table, id) ? table[id] : undefined)).find(Boolean);
  const highest = (key: 'input' | 'output'): number => Math.max(...Object.values(prices).map((price) => price[key]));
  const listed = listedIn(prices);
  const own: Prices[string] = listed ?? { input: highest('input'), output: highest('output') };
  const times = isRegional ? REGIONAL : 1;
  const window = own.window ?? (listedIn(PRICES) ? WINDOWS.known : WINDOWS.unknown);
  const isRecent = isRecentClaude(model);
  return {
    ...(isRecent && { maxOutput: Math.min(REPLY_WITH_THINKING, Math.ceil(window / 4)) }),
    ...own,
    input: own.input * times,
    output: own.output * times,
    cacheRead: (own.cacheRead ?? own.input * CACHE.read) * times,
    cacheWrite: (own.cacheWrite ?? own.input * CACHE.write) * times,
    window,
    efforts: own.efforts ?? (isRecent ? Effort.options : []),
    isAssumed: !listed,
  };
}

export function usageOf(usage: Tokens, ownPrice: Price, calls = 1): Usage {
  const price = (usage.fallback && ownPrice.fallback?.price) || ownPrice;
  const cacheRead = usage.cache_read_input_tokens ?? 0;
  const cacheWrite = usage.cache_creation_input_tokens ?? 0;
  const forAnHour = Math.min(usage.cache_creation?.ephemeral_1h_input_tokens ?? 0, cacheWrite);
  const millionths =
    (usage.input_tokens + forAnHour * CACHE.writeForAnHour) * price.input +
    (cacheWrite - forAnHour) * price.cacheWrite +
    cacheRead * price.cacheRead +
    usage.output_tokens * price.output;
  const forTokens = (millionths / 1e6) * (price.long && inputTokensOf(usage) > price.long.over ? price.long.times : 1);
  return totalUsage([
    {
      usd: forTokens + (usage.server_tool_use?.web_search_requests ?? 0) * USD_A_SEARCH,
      calls,
      ...(price.isAssumed && { unpriced_calls: calls, assumed_usd: forTokens }),
      input_tokens: usage.input_tokens,
      output_tokens: usage.output_tokens,
      cache_read_tokens: cacheRead,
      cache_write_tokens: cacheWrite,
    },
  ]);
}
