import type Anthropic from '@anthropic-ai/sdk';
import type { Exchange } from '../journal.ts';
import type { Block, Opening, Turn } from './model.ts';

const CACHED = { cache_control: { type: 'ephemeral' } } as const;

/** The API refuses an empty turn, and joins neighbours of one side itself. */
export const turnsOf = (exchanges: readonly Exchange[]): Turn[] =>
  exchanges
    .flatMap(({ reply, outcome }): Turn[] => [
      { role: 'assistant', content: reply.content },
      { role: 'user', content: outcome.content },
    ])
    .filter(({ content }) => content.length > 0);

/** Bedrock and Vertex AI refuse the request-wide `cache_control`, so the mark goes on the last block that is ours. */
function withCacheMark(turns: readonly Turn[]): Turn[] {
  const at = turns.findLastIndex(({ role }) => role === 'user');
  const mark = (blocks: Block[]): Block[] =>
    blocks.map((block, index) => (index === blocks.length - 1 ? { ...block, ...CACHED } : block));
  return turns.map((turn, index) => (index === at ? { ...turn, content: mark(turn.content) } : turn));
}

export const requestOf = (
  opening: Opening,
  turns: readonly Turn[],
  maxTokens: number,
): Anthropic.MessageStreamParams => ({
  model: opening.model,
  max_tokens: maxTokens,
  system: [{ type: 'text', text: opening.system, ...CACHED }],
  tools: [...opening.tools, ...(opening.webTools ?? [])],
  messages: withCacheMark([{ role: 'user', content: opening.brief }, ...turns]),
});
