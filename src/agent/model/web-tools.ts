import type Anthropic from '@anthropic-ai/sdk';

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
