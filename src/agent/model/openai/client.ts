import OpenAI, { APIError } from 'openai';
import { OpenAiFault } from '../faults.ts';
import type { Client } from '../stream.ts';
import { chat } from './chat.ts';
import { responses } from './responses.ts';

const APIS = { chat, responses };

const SENT_TO_ANY = ['accept', 'content-type', 'user-agent'];

/** The SDK adds what OPENAI_CUSTOM_HEADERS and the like hold, which is not meant for this server. */
class OwnKeyOnly extends OpenAI {
  protected override async prepareRequest(request: RequestInit): Promise<void> {
    const kept = [...new Headers(request.headers)].filter(([name]) => SENT_TO_ANY.includes(name));
    request.headers = new Headers([...kept, ['authorization', `Bearer ${this.apiKey}`]]);
  }
}

function rethrow(error: unknown): never {
  throw error instanceof APIError && (error.status || error.error) ? new OpenAiFault(error.message, error) : error;
}

export function openAiClient(api: keyof typeof APIS, baseURL: string, apiKey: string): Client {
  // `Model` does the retries. The SDK's log would print a server's words unredacted.
  const sdk = new OwnKeyOnly({ baseURL, apiKey, maxRetries: 0, logLevel: 'off' });
  return {
    send: (request, listener) => APIS[api](sdk, request, listener).catch(rethrow),
    list: (timeout) => sdk.models.list({ timeout }).catch(rethrow),
  };
}
