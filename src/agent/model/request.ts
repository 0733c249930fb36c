import type Anthropic from '@anthropic-ai/sdk';
import { Effort } from '../../domain/config/effort.ts';
import type { Exchange } from '../journal.ts';
import { edit } from '../tools/edit.ts';
import { HOUR, hasLapsed, MINUTES } from './cache.ts';
import { withinImageLimits } from './image-room.ts';
import type { Block, Opening, Request, Turn } from './messages.ts';
import { isRecentClaude } from './prices.ts';

/** The model that a request goes to, and what it takes. */
export interface Target {
  model: string;
  maxTokens: number;
  efforts: readonly Effort[];
}

/** The API refuses an empty turn, and joins neighbours of one side itself. */
const turnsOf = (exchanges: readonly Exchange[]): Turn[] =>
  exchanges
    .flatMap(({ reply, outcome }): Turn[] => [
      { role: 'assistant', content: reply.content },
      { role: 'user', content: outcome.content },
    ])
    .filter(({ content }) => content.length > 0);

/** Bedrock and Vertex AI refuse the request-wide `cache_control`, so the mark goes on the last block that is ours. */
function withLastMark(turns: readonly Turn[], mark: Anthropic.CacheControlEphemeral): Turn[] {
  const at = turns.findLastIndex(({ role }) => role === 'user');
  const marked = (blocks: Block[]): Block[] =>
    blocks.map((block, index) => (index === blocks.length - 1 ? { cache_control: mark, ...block } : block));
  return turns.map((turn, index) => (index === at ? { ...turn, content: marked(turn.content) } : turn));
}

/** The highest level that the model takes, up to the one asked for; else its lowest. */
function levelOf(asked: Effort, taken: readonly Effort[]): Effort | undefined {
  const levels = Effort.options.filter((level) => taken.includes(level));
  return levels.findLast((level) => Effort.options.indexOf(level) <= Effort.options.indexOf(asked)) ?? levels[0];
}

/**
 * The cache holds prefixes of tools, then system, then messages, and a request may mark four. Ours end at the tools that
 * all roles share, at the role's prompt, at the steady part of its brief, and at the last turn. Gates and other roles run
 * before the first three are read again, so those are kept for an hour.
 */
export function requestOf(opening: Opening, exchanges: readonly Exchange[], target: Target): Request {
  const long = isRecentClaude(target.model) ? HOUR : MINUTES;
  const lasting = { cache_control: long };
  const brief = opening.brief.map((block) => ('cache_control' in block ? { ...block, ...lasting } : block));
  const turns = withinImageLimits([{ role: 'user', content: brief }, ...turnsOf(exchanges)]);
  const effort = opening.effort && levelOf(opening.effort, target.efforts);
  return {
    model: target.model,
    max_tokens: target.maxTokens,
    ...(effort && { output_config: { effort } }),
    system: [{ type: 'text', text: opening.system, ...lasting }],
    tools: [
      ...opening.tools.map((tool) => (tool.name === edit.name ? { ...tool, ...lasting } : tool)),
      ...(opening.webTools ?? []),
    ],
    // An hour costs more to write, so a conversation gets it only once five minutes have proved too few.
    messages: withLastMark(turns, hasLapsed(exchanges.map(({ reply }) => reply)) ? long : MINUTES),
  };
}
