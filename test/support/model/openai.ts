import type { IncomingHttpHeaders, ServerResponse } from 'node:http';
import { json } from 'node:stream/consumers';
import { expect, onTestFinished } from 'vitest';
import { z } from 'zod';
import { serveOnLoopback } from '../loopback.ts';
import type { ToolCall } from './turns.ts';

export type Api = 'chat' | 'responses';

export interface OpenAiTurn {
  /** An input that is a string is sent as it is. */
  calls?: ToolCall[];
  text?: string;
  refusal?: string;
  end?: 'length' | 'content_filter' | 'early' | 'never';
  /** Without a status, it comes inside the stream. */
  error?: { status?: number; code?: string; message?: string };
  /** Whole chunks, for another vendor's manner of `chat`. */
  chunks?: object[];
}

const Name = z.string().regex(/^[\w-]{1,64}$/);
const Image = z.string().regex(/^data:image\/(png|jpeg|gif|webp);base64,/);
const Effort = z.enum(['none', 'minimal', 'low', 'medium', 'high', 'xhigh', 'max']);
const Definition = z.strictObject({
  name: Name,
  description: z.string(),
  parameters: z.looseObject({ type: z.literal('object'), properties: z.looseObject({}) }),
});

const ChatText = z.strictObject({ type: z.literal('text'), text: z.string() });
const ChatImage = z.strictObject({ type: z.literal('image_url'), image_url: z.strictObject({ url: Image }) });
const ChatCall = z.looseObject({
  id: z.string().min(1),
  type: z.literal('function'),
  function: z.strictObject({ name: Name, arguments: z.string() }),
});
const Chat = z.strictObject({
  model: z.string(),
  stream: z.literal(true),
  stream_options: z.strictObject({ include_usage: z.literal(true) }),
  max_completion_tokens: z.int().positive(),
  reasoning_effort: Effort.optional(),
  tools: z.array(z.strictObject({ type: z.literal('function'), function: Definition })).min(1),
  messages: z.array(
    z.union([
      z.strictObject({ role: z.literal('system'), content: z.string() }),
      z.strictObject({ role: z.literal('user'), content: z.string().or(z.array(ChatText.or(ChatImage))) }),
      z.strictObject({ role: z.literal('tool'), tool_call_id: z.string(), content: z.string() }),
      z.looseObject({
        role: z.literal('assistant'),
        content: z.string().nullable(),
        tool_calls: z.array(ChatCall).min(1),
      }),
      z.strictObject({ role: z.literal('assistant'), content: z.string(), reasoning_content: z.string().optional() }),
    ]),
  ),
});

const InputText = z.strictObject({ type: z.literal('input_text'), text: z.string() });
const InputImage = z.strictObject({ type: z.literal('input_image'), image_url: Image, detail: z.string() });
const Content = z.string().or(z.array(InputText.or(InputImage)));
const Responses = z.strictObject({
  model: z.string(),
  stream: z.literal(true),
  store: z.literal(false),
  max_output_tokens: z.int().min(16),
  reasoning: z.strictObject({ effort: Effort }).optional(),
  instructions: z.string().optional(),
  tools: z.array(Definition.extend({ type: z.literal('function'), strict: z.literal(false) })),
  input: z.array(
    z.union([
      z.strictObject({ role: z.literal('user'), content: Content }),
      // With nothing stored, an id alone names nothing.
      z.looseObject({ type: z.literal('reasoning'), id: z.string(), encrypted_content: z.string() }),
      z.looseObject({ type: z.literal('message'), role: z.literal('assistant'), id: z.string() }),
      z.strictObject({
        type: z.literal('function_call'),
        id: z.string(),
        call_id: z.string(),
        name: Name,
        arguments: z.string(),
      }),
      z.strictObject({ type: z.literal('function_call_output'), call_id: z.string(), output: Content }),
    ]),
  ),
});

/** Each call needs its result before anything else is said, and reasoning needs what followed it. */
function whyOutOfOrder(items): string | undefined {
  const open = new Set<string>();
  for (const [index, item] of items.entries()) {
    const answered = item.tool_call_id ?? (item.type === 'function_call_output' && item.call_id);
    if (answered && !open.delete(answered)) return `${answered} is the result of no call`;
    if (!answered && item.type !== 'function_call' && open.size > 0) break;
    if (item.type === 'reasoning' && !items[index + 1]?.id) return `${item.id} lacks its required following item`;
    for (const id of item.type === 'function_call' ? [item.call_id] : (item.tool_calls?.map(({ id }) => id) ?? []))
      open.add(id);
  }
  return open.size > 0 ? `No result for ${[...open]}` : undefined;
}

const argumentsOf = ({ input }: ToolCall): string => (typeof input === 'string' ? input : JSON.stringify(input));
const CACHED = { cached_tokens: 600, cache_write_tokens: 100 };

function chatEvents({ calls = [], text, refusal, end, error }: OpenAiTurn, turn: number): object[] {
  const chunk = (delta: object, reason: string | null = null) => ({
    choices: [{ index: 0, delta, finish_reason: reason }],
  });
  const piece = (index: number, fields: object) => chunk({ tool_calls: [{ index, ...fields }] });
  const begun = [
    chunk({ role: 'assistant', content: null, reasoning_content: 'Let me see.' }),
    chunk({ content: text, refusal }),
    ...calls.flatMap((call, index) => [
      piece(index, { id: `call_${turn}_${index}`, type: 'function', function: { name: call.name, arguments: '' } }),
      piece(index, { function: { arguments: argumentsOf(call).slice(0, 3) } }),
      piece(index, { function: { arguments: argumentsOf(call).slice(3) } }),
    ]),
  ];
  if (error) return [...begun, { error: { message: 'A scripted failure', ...error } }];
  if (end === 'early' || end === 'never') return begun;
  const usage = { prompt_tokens: 1000, completion_tokens: 100, prompt_tokens_details: CACHED };
  return [...begun, chunk({}, end ?? (calls.length > 0 ? 'tool_calls' : 'stop')), { choices: [], usage }];
}

function responsesEvents({ calls = [], text, refusal, end, error }: OpenAiTurn, turn: number): object[] {
  const begun = [{ type: 'response.created' }, { type: 'response.reasoning_summary_text.delta', delta: 'Let me see.' }];
  if (error)
    return [...begun, { type: 'response.failed', response: { error: { message: 'A scripted failure', ...error } } }];
  if (end === 'early' || end === 'never') return begun;
  const said = refusal ? { type: 'refusal', refusal } : { type: 'output_text', text, annotations: [] };
  const output = [
    { type: 'reasoning', id: `rs_${turn}`, summary: [], encrypted_content: `sealed-${turn}` },
    ...(text || refusal
      ? [{ type: 'message', id: `msg_${turn}`, role: 'assistant', phase: 'commentary', content: [said] }]
      : []),
    ...calls.map((call, index) => ({
      ...{ type: 'function_call', id: `fc_${turn}_${index}`, call_id: `call_${turn}_${index}`, status: 'completed' },
      ...{ name: call.name, arguments: argumentsOf(call) },
    })),
  ];
  const usage = { input_tokens: 1000, output_tokens: 100, input_tokens_details: CACHED };
  const cut = end ? { reason: end === 'length' ? 'max_output_tokens' : end } : null;
  const type = cut ? 'response.incomplete' : 'response.completed';
  return [...begun, { type, response: { output, usage, incomplete_details: cut } }];
}

const ROUTES = {
  '/v1/chat/completions': { schema: Chat, eventsOf: chatEvents, last: 'data: [DONE]\n\n' },
  '/v1/responses': { schema: Responses, eventsOf: responsesEvents, last: '' },
};

function sendError(response: ServerResponse, { status = 400, code, message = 'A scripted failure' }): void {
  const type = status < 500 ? 'invalid_request_error' : 'server_error';
  response.writeHead(status, { 'content-type': 'application/json' });
  response.end(JSON.stringify({ error: { message, type, param: null, code: code ?? null } }));
}

/** Both of OpenAI's APIs, for one test. Each request gets the next turn, and the last repeats. */
export async function startOpenAi(...turns: OpenAiTurn[]) {
  const requests: { path: string; headers: IncomingHttpHeaders; body }[] = [];
  const violations: string[] = [];
  onTestFinished(() => expect(violations).toEqual([]));
  const { url } = await serveOnLoopback(async (incoming, response) => {
    const { url: path = '', headers } = incoming;
    const turn = turns[requests.length] ?? turns.at(-1) ?? {};
    const body = incoming.method === 'POST' ? await json(incoming) : undefined;
    requests.push({ path, headers, body });
    if (turn.error?.status) return sendError(response, turn.error);
    if (path === '/v1/models') return response.setHeader('content-type', 'application/json').end('{"data": []}');
    const route = ROUTES[path];
    const { data, error } = route?.schema.safeParse(body) ?? {};
    const fault = data
      ? whyOutOfOrder(data.messages ?? data.input)
      : error
        ? z.prettifyError(error)
        : `No route ${path}`;
    if (fault) {
      violations.push(fault);
      return sendError(response, { message: fault });
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of turn.chunks ?? route.eventsOf(turn, requests.length))
      response.write(`${event.type ? `event: ${event.type}\n` : ''}data: ${JSON.stringify(event)}\n\n`);
    if (turn.end !== 'never') response.end(turn.end === 'early' ? '' : route.last);
  });
  return { url, requests };
}
