import type { StopReason } from '@anthropic-ai/sdk/resources/messages';
import type { ModelRequest } from './request.ts';

export interface ToolCall {
  name: string;
  input: unknown;
}

export interface Usage {
  input_tokens?: number;
  output_tokens?: number;
  cache_read_input_tokens?: number;
  cache_creation_input_tokens?: number;
  cache_creation?: { ephemeral_1h_input_tokens: number };
}

export interface WebCall {
  name: 'web_search' | 'web_fetch';
  input: unknown;
}

export interface Reply {
  text?: string;
  /** The API's own calls. The last one waits for the next request when the reply pauses, or has `calls` too. */
  web?: WebCall[];
  calls?: ToolCall[];
  stopReason?: StopReason;
  /** Of a refusal. */
  category?: string;
  /** In place of a fixed 1,000 tokens in and 100 out. A `PromptCache` gives what the API would count. */
  usage?: Usage;
}

/** Happens for ever, unless `then` is given: that turn is served after `times` (by default one) failures. */
export type Failure = (
  | { status: number; errorCode?: string; message?: string; type?: string }
  | { cutStream: true }
  | { overloadInStream: true }
  | { hang: true }
  | { onlyPings: true }
) & {
  times?: number;
  then?: Turn;
};

export type Turn = ToolCall | ToolCall[] | Reply | Failure;

/** One conversation's side of the script. Always a function, so an array of them means "one for each round". */
export type Fork = (request: ModelRequest) => Turn | undefined | Promise<Turn | undefined>;

/** Picks the turn by the length of the history, so a repeated or resumed request gets the same one. */
export const fork =
  (...turns: (Turn | Fork)[]): Fork =>
  (request) => {
    const turn = turns[request.turn];
    return typeof turn === 'function' ? turn(request) : turn;
  };

export const bash = (command: string, timeout?: number): ToolCall => ({ name: 'bash', input: { command, timeout } });
export const read = (path: string): ToolCall => ({ name: 'read', input: { path } });
export const write = (path: string, content: string): ToolCall => ({ name: 'write', input: { path, content } });
export const edit = (path: string, old: string, replacement: string): ToolCall => ({
  name: 'edit',
  input: { path, old, new: replacement },
});
export const search = (query: string): WebCall => ({ name: 'web_search', input: { query } });
export const fetchPage = (url: string): WebCall => ({ name: 'web_fetch', input: { url } });
export const report = (input: unknown): ToolCall => ({ name: 'report', input });
export const handover = (notes: string): ToolCall => ({ name: 'handover', input: { notes } });
export const blocked = (reason: string): ToolCall => ({ name: 'blocked', input: { reason } });

/** `after({ status: 529, times: 2 }, report(…))`: a failure, and the turn that follows it. */
export const after = (failure: Failure, then: Turn): Failure => ({ ...failure, then });
