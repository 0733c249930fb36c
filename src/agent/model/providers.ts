import Anthropic from '@anthropic-ai/sdk';
import { ModelUnavailable } from '../failure.ts';
import type { Suspects } from './faults.ts';
import type { WebTool } from './messages.ts';
import { messagesClient } from './messages-client.ts';
import type { Client } from './stream.ts';

// A budget is checked between requests, so these bound what one request can cost.
const MAX_USES = 8;
const PAGE_TOKENS = 25_000;

// Without `direct`, the API would also start a container of its own to filter the results in.
const DIRECT = { max_uses: MAX_USES, allowed_callers: ['direct' as const] };
const SEARCH: WebTool = { type: 'web_search_20260318', name: 'web_search', ...DIRECT };
const FETCH: WebTool = { type: 'web_fetch_20260318', name: 'web_fetch', max_content_tokens: PAGE_TOKENS, ...DIRECT };
const SEARCH_ON_VERTEX: WebTool = { type: 'web_search_20250305', name: 'web_search', max_uses: MAX_USES };

/** A place that serves models, and how it differs from the others. */
export interface Provider {
  name: string;
  connect(): Promise<Client>;
  /** Its own id for a model, where that is not Anthropic's. */
  idOf?(model: string): string;
  /** Whether the model is held to a region, which costs more. */
  isRegional?(model: string): boolean;
  webTools: readonly WebTool[];
  settings: Suspects;
}

// The SDK's retries leave out a cut stream and an overload inside one, so `Model` does all of them.
const NO_RETRIES = { maxRetries: 0 };

export const anthropic = (apiKey: string | undefined, baseUrl: string | undefined): Provider => ({
  name: baseUrl ? 'ANTHROPIC_BASE_URL' : 'Anthropic’s API',
  async connect() {
    if (apiKey)
      return messagesClient(new Anthropic({ apiKey, authToken: null, baseURL: baseUrl ?? null, ...NO_RETRIES }));
    throw new ModelUnavailable(
      'It is not in `SPRINTWRIGHT_ENDPOINTS`, and `ANTHROPIC_API_KEY` is not set. Choose another under `models`, or ask the operator to set one of them.',
    );
  },
  webTools: [SEARCH, FETCH],
  settings: { credentials: '`ANTHROPIC_API_KEY`', address: '`ANTHROPIC_BASE_URL`' },
});

const OWN_ADDRESS = {
  name: 'its own address',
  webTools: [],
  settings: { credentials: 'its `key` in `SPRINTWRIGHT_ENDPOINTS`', address: 'its `url` in `SPRINTWRIGHT_ENDPOINTS`' },
};

/** Another vendor's server, or a local one, with one of OpenAI's APIs. Its SDK is loaded only where it is used. */
export const openAi = (api: 'chat' | 'responses', url: string, key = 'none'): Provider => ({
  ...OWN_ADDRESS,
  connect: async () => (await import('./openai/client.ts')).openAiClient(api, url, key),
});

/** The same with the Messages API. */
export const compatible = (url: string, key = 'none'): Provider => ({
  ...OWN_ADDRESS,
  connect: async () =>
    messagesClient(
      new Anthropic({
        apiKey: key,
        authToken: null,
        baseURL: url,
        ...NO_RETRIES,
        // The SDK adds ANTHROPIC_CUSTOM_HEADERS, which may hold a gateway's key. Vendors differ on where theirs goes.
        middleware: [
          (request, next) => {
            const kept = [...request.headers].filter(([name]) => SENT_TO_ANY.includes(name));
            const headers = new Headers([...kept, ['authorization', `Bearer ${key}`], ['x-api-key', key]]);
            return next({ ...request, headers });
          },
        ],
      }),
    ),
});

const SENT_TO_ANY = ['accept', 'anthropic-version', 'content-type', 'user-agent'];

/** `profile` is the first part of an inference profile's id, such as `global` or `eu`. */
export function bedrock(region: string | undefined, profile: string, baseUrl: string | undefined): Provider {
  const idOf = (model: string): string => (model.startsWith('claude-') ? `${profile}.anthropic.${model}` : model);
  return {
    name: 'Bedrock',
    async connect() {
      const { AnthropicBedrock } = await import('@anthropic-ai/bedrock-sdk');
      return messagesClient(new AnthropicBedrock({ awsRegion: region, baseURL: baseUrl, ...NO_RETRIES }));
    },
    idOf,
    isRegional: (model) => !/(^|\/)global\./.test(idOf(model)),
    webTools: [],
    settings: { credentials: 'the AWS credentials', address: '`AWS_REGION`' },
  };
}

export const vertex = (region: string, projectId: string | undefined, baseUrl: string | undefined): Provider => ({
  name: 'Vertex AI',
  async connect() {
    const { AnthropicVertex } = await import('@anthropic-ai/vertex-sdk');
    return messagesClient(new AnthropicVertex({ region, projectId, baseURL: baseUrl, ...NO_RETRIES }));
  },
  isRegional: () => region !== 'global',
  webTools: [SEARCH_ON_VERTEX],
  settings: { credentials: 'the Google credentials', address: '`CLOUD_ML_REGION` and `ANTHROPIC_VERTEX_PROJECT_ID`' },
});
