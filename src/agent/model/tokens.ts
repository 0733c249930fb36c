import { z } from 'zod';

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
