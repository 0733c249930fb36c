import type Anthropic from '@anthropic-ai/sdk';
import { z } from 'zod';
import { Effort } from '../../domain/config/effort.ts';
import { Tokens, tokensIn } from './prices.ts';

/** A tool that the API runs itself, inside one request. */
export type WebTool =
  Anthropic.WebSearchTool20260318 | Anthropic.WebSearchTool20250305 | Anthropic.WebFetchTool20260318;

export type Block = Anthropic.ContentBlockParam;
export type ToolResult = Anthropic.ToolResultBlockParam;
export type Turn = { role: 'user' | 'assistant'; content: Block[] };

const Typed = z.looseObject({ type: z.string() });
const isTyped = (value: unknown): boolean => Typed.safeParse(value).success;

/** Blocks go back to the model exactly as they came, so only what we act on is checked. */
export const Block = z.custom<Block>(isTyped);

export const Reply = z.object({
  content: z.array(Block),
  stop_reason: z.string().nullable(),
  stop_details: z.object({ category: z.string().nullish(), explanation: z.string().nullish() }).nullish(),
  usage: Tokens,
});
export type Reply = z.infer<typeof Reply>;

/** Stands in the journal for a request that was refused as too long, so that a handover can follow it. */
export const TOO_LONG: Reply = {
  content: [],
  stop_reason: 'prompt_too_long',
  usage: { input_tokens: 0, output_tokens: 0 },
};

export const wasTooLong = ({ stop_reason: stop }: Reply): boolean => stop === TOO_LONG.stop_reason;

/** All that is fixed for a conversation. The API refuses a change to any of it. */
export const Opening = z.object({
  model: z.string(),
  effort: Effort.optional(),
  system: z.string(),
  tools: z.array(
    z.object({ name: z.string(), description: z.string(), input_schema: z.looseObject({ type: z.literal('object') }) }),
  ),
  webTools: z.array(z.custom<WebTool>(isTyped)).optional(),
  brief: z.array(Block),
});
export type Opening = z.infer<typeof Opening>;

export interface Request {
  model: string;
  max_tokens: number;
  output_config?: { effort: Effort };
  system?: Anthropic.TextBlockParam[];
  tools?: (Opening['tools'][number] | WebTool)[];
  messages: Turn[];
}

/** About the most that an image costs: the API scales a larger one down. */
const IMAGE_TOKENS = 5000;

export function estimateInput(request: Request): number {
  let images = 0;
  const text = JSON.stringify(request, (_, value) => (value?.type === 'image' ? ++images : value));
  return tokensIn(text.length) + images * IMAGE_TOKENS;
}
