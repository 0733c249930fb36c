import type Anthropic from '@anthropic-ai/sdk';
import type { Block, Reply } from './model.ts';

/** A tool that the API runs itself, inside one request. */
export type WebTool =
  Anthropic.WebSearchTool20260318 | Anthropic.WebSearchTool20250305 | Anthropic.WebFetchTool20260318;

// A budget is checked between requests, so these bound what one request can cost.
const MAX_USES = 8;
const MAX_PAGE_TOKENS = 25_000;

// Without `direct`, the API would also start a container of its own to filter the results in.
export const SEARCH: WebTool = {
  type: 'web_search_20260318',
  name: 'web_search',
  max_uses: MAX_USES,
  allowed_callers: ['direct'],
};
export const FETCH: WebTool = {
  type: 'web_fetch_20260318',
  name: 'web_fetch',
  max_uses: MAX_USES,
  max_content_tokens: MAX_PAGE_TOKENS,
  allowed_callers: ['direct'],
};
export const SEARCH_ON_VERTEX: WebTool = { type: 'web_search_20250305', name: 'web_search', max_uses: MAX_USES };

export const webResultsIn = ({ content }: Reply): string[] =>
  content.flatMap((block) =>
    block.type === 'web_search_tool_result' || block.type === 'web_fetch_tool_result' ? block.tool_use_id : [],
  );

/**
 * Adds our own words to the answer to `reply`. While a web call waits to be run, the API takes tool results alone, so
 * the words go inside the last one, or are left out when there is none.
 */
export function appendNote(answer: Block[], reply: Reply, text: string): void {
  const done = webResultsIn(reply);
  const waits = reply.content.some((block) => block.type === 'server_tool_use' && !done.includes(block.id));
  const last = answer.at(-1);
  if (!waits) answer.push({ type: 'text', text });
  else if (last?.type === 'tool_result') {
    const { content = [] } = last;
    last.content = typeof content === 'string' ? `${content}\n\n${text}` : [...content, { type: 'text', text }];
  }
}
