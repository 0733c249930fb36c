import { z } from 'zod';
import { totalUsage, type Usage } from '../../domain/usage.ts';

/** What one request used, as the API counts it. */
export const Tokens = z.object({
  input_tokens: z.number(),
  output_tokens: z.number(),
  cache_read_input_tokens: z.number().nullish(),
  cache_creation_input_tokens: z.number().nullish(),
  server_tool_use: z.object({ web_search_requests: z.number().nullish() }).nullish(),
});
export type Tokens = z.infer<typeof Tokens>;

export const inputTokensOf = (usage: Tokens): number =>
  usage.input_tokens + (usage.cache_read_input_tokens ?? 0) + (usage.cache_creation_input_tokens ?? 0);

/** An estimate, for where the API has given no count. */
export const tokensIn = (characters: number): number => Math.ceil(characters / 3);

/** Dollars for a million tokens; then the context window and the longest reply, in tokens. */
const Listed = z.strictObject({
  input: z.number().nonnegative(),
  output: z.number().nonnegative(),
  window: z.int().positive().optional(),
  maxOutput: z.int().positive().optional(),
});

export const Prices = z.record(z.string(), Listed);
export type Prices = z.infer<typeof Prices>;

export interface Price extends z.infer<typeof Listed> {
  window: number;
  /** The model is not listed, so these are the highest prices that are. */
  isAssumed: boolean;
}

export const DEFAULT_MODEL = 'claude-sonnet-5-6';
export const CHEAP_MODEL = 'claude-haiku-5-5';

export const PRICES: Prices = {
  'claude-opus-5-6': { input: 4, output: 20 },
  'claude-opus-5-5': { input: 4, output: 20 },
  'claude-opus-5': { input: 5, output: 25 },
  'claude-sonnet-5-6': { input: 2, output: 10 },
  'claude-sonnet-5-5': { input: 2, output: 10 },
  'claude-sonnet-5': { input: 2, output: 10 },
  // Its price for prompts over 100,000 tokens, so that a budget errs on the safe side.
  'claude-haiku-5-5': { input: 0.5, output: 2.5 },
};

/** Of every model in `PRICES`, and of any other. */
const WINDOWS = { known: 1_000_000, unknown: 200_000 };

const CACHE_WRITE = 1.25;
const CACHE_READ = 0.1;
const REGIONAL = 1.1;
const USD_A_SEARCH = 0.01;

/** What Bedrock puts before Anthropic's id, and what it or Vertex AI puts after. */
const AFFIXES = /^.*\banthropic\.|([-@]\d{8})?(-v\d+(:\d+)?)?$/g;

export function priceOf(model: string, prices: Prices, isRegional: boolean): Price {
  const listedIn = (table: Prices): Prices[string] | undefined =>
    [model, model.replace(AFFIXES, '')].map((id) => (Object.hasOwn(table, id) ? table[id] : undefined)).find(Boolean);
  const listed = listedIn(prices);
  const rate = (key: 'input' | 'output'): number =>
    (listed?.[key] ?? Math.max(...Object.values(prices).map((price) => price[key]))) * (isRegional ? REGIONAL : 1);
  const window = listed?.window ?? (listedIn(PRICES) ? WINDOWS.known : WINDOWS.unknown);
  return { ...listed, input: rate('input'), output: rate('output'), window, isAssumed: !listed };
}

export function usageOf(usage: Tokens, price: Price, calls = 1): Usage {
  const cacheRead = usage.cache_read_input_tokens ?? 0;
  const cacheWrite = usage.cache_creation_input_tokens ?? 0;
  const input = usage.input_tokens + cacheWrite * CACHE_WRITE + cacheRead * CACHE_READ;
  const forTokens = (input * price.input + usage.output_tokens * price.output) / 1e6;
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
