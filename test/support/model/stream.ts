import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import { awsFrame, cloudOf } from './clouds.ts';
import type { Block, ModelRequest } from './request.ts';
import { contextDigests, replyDigest, sign } from './signature.ts';
import type { Failure, Reply } from './turns.ts';
import { webBlocks } from './web.ts';

type StreamEvent = { type: string } & Record<string, unknown>;
type Kind = { errorCode?: string; type?: string };

const DEFAULT_USAGE = {
  input_tokens: 1000,
  output_tokens: 100,
  cache_read_input_tokens: 0,
  cache_creation_input_tokens: 0,
};
const ERROR_TYPES: Record<number, string> = {
  400: 'invalid_request_error',
  401: 'authentication_error',
  402: 'billing_error',
  403: 'permission_error',
  404: 'not_found_error',
  413: 'request_too_large',
  429: 'rate_limit_error',
  504: 'timeout_error',
  529: 'overloaded_error',
};

const newId = (prefix: string): string => `${prefix}_${randomUUID().replaceAll('-', '')}`;
const errorOf = (status: number, message: string, { errorCode, type }: Kind = {}) => ({
  type: 'error',
  error: { type: type ?? ERROR_TYPES[status] ?? 'api_error', message, details: errorCode && { error_code: errorCode } },
});

function blockEvents(block: Block, index: number, signature: string): StreamEvent[] {
  const events = (start: object, ...deltas: object[]): StreamEvent[] => [
    { type: 'content_block_start', index, content_block: { ...block, ...start } },
    ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
    { type: 'content_block_stop', index },
  ];
  if (block.type === 'text') return events({ text: '' }, { type: 'text_delta', text: block.text });
  if (block.type === 'thinking') {
    return events(
      { thinking: '', signature: '' },
      { type: 'thinking_delta', thinking: block.thinking },
      { type: 'signature_delta', signature },
    );
  }
  if (block.type.endsWith('_tool_result')) return events({});
  const json = JSON.stringify(block.input);
  const parts = [json.slice(0, 1), json.slice(1)];
  return events({ input: {} }, ...parts.map((part) => ({ type: 'input_json_delta', partial_json: part })));
}

function replyEvents(reply: Reply, request: ModelRequest, conversation: string): StreamEvent[] {
  const { text, web = [], calls = [], stopReason = calls.length > 0 ? 'tool_use' : 'end_turn' } = reply;
  const details = stopReason === 'refusal' ? { type: 'refusal', category: reply.category ?? null } : null;
  const blocks: Block[] = [
    ...(details && !text ? [] : [{ type: 'thinking', thinking: `Turn ${request.turn + 1} of the ${request.role}.` }]),
    ...webBlocks(web, stopReason === 'pause_turn' || calls.length > 0, request.body, () => newId('srvtoolu')),
    ...(text ? [{ type: 'text', text }] : []),
    ...calls.map(({ name, input }) => ({ type: 'tool_use', id: newId('toolu'), name, input })),
  ];
  const count = (tool: string): number => blocks.filter(({ type }) => type === `${tool}_tool_result`).length;
  const webUse = { web_search_requests: count('web_search'), web_fetch_requests: count('web_fetch') };
  const usage = { ...DEFAULT_USAGE, server_tool_use: webUse, ...reply.usage };
  const context = contextDigests(request.body, request.messages.length);
  const signature = sign({ conversation, stopReason, reply: replyDigest(blocks), ...context });
  const message = { id: newId('msg'), type: 'message', role: 'assistant', model: request.model, content: [] };
  return [
    {
      type: 'message_start',
      message: { ...message, stop_reason: null, stop_sequence: null, usage: { ...usage, output_tokens: 1 } },
    },
    { type: 'ping' },
    ...blocks.flatMap((block, index) => blockEvents(block, index, signature)),
    { type: 'message_delta', delta: { stop_reason: stopReason, stop_sequence: null, stop_details: details }, usage },
    { type: 'message_stop' },
  ];
}

const sseFrame = (event: StreamEvent): Buffer =>
  Buffer.from(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);

/** Writes the head of a stream, and gives the bytes of its events. */
function openStream(response: ServerResponse, events: StreamEvent[]): Buffer {
  const isAws = cloudOf(response.req)?.cloud === 'bedrock';
  const type = isAws ? 'application/vnd.amazon.eventstream' : 'text/event-stream';
  response.writeHead(200, { 'content-type': type, 'request-id': newId('req') });
  return Buffer.concat(events.map(isAws ? awsFrame : sseFrame));
}

export function sendError(response: ServerResponse, status: number, message: string, kind: Kind = {}): void {
  // A rate limit says how long to wait. A spend cap is a 429 too, but has a code and no such header.
  const wait = status === 429 && !kind.errorCode ? { 'retry-after': '0' } : {};
  response.writeHead(status, { 'content-type': 'application/json', ...wait });
  response.end(JSON.stringify({ ...errorOf(status, message, kind), request_id: newId('req') }));
}

export function sendReply(response: ServerResponse, reply: Reply, request: ModelRequest, conversation: string): void {
  response.end(openStream(response, replyEvents(reply, request, conversation)));
}

export function sendFailure(response: ServerResponse, failure: Failure, request: ModelRequest): void {
  const beginning = replyEvents({}, request, '').slice(0, 4);
  if ('status' in failure) sendError(response, failure.status, failure.message ?? 'A scripted failure', failure);
  else if ('cutStream' in failure) response.write(openStream(response, beginning), () => response.destroy());
  else if ('overloadInStream' in failure)
    response.end(openStream(response, [...beginning, errorOf(529, 'Overloaded')]));
  else response.write(openStream(response, beginning));
  if (!('onlyPings' in failure)) return;
  const pings = setInterval(() => response.write(sseFrame({ type: 'ping' })), 20);
  response.once('close', () => clearInterval(pings));
}
