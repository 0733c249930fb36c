import type OpenAI from 'openai';
import { z } from 'zod';
import { OpenAiFault } from '../faults.ts';
import type { Block, Reply, Request } from '../messages.ts';
import type { Listener } from '../stream.ts';
import { InputDetails, inputFrom, keeping, keptIn, stopAfter, tokensFrom } from './received.ts';
import { functionsOf, hasImage, type Part, partsOf, replyTokensOf, resultPartsOf, textOf } from './sent.ts';

type Item = OpenAI.Responses.ResponseInputItem;
type Content = OpenAI.Responses.ResponseInputText | OpenAI.Responses.ResponseInputImage;

const contentOf = (parts: Part[]): string | Content[] =>
  hasImage(parts)
    ? parts.map((part) =>
        'text' in part
          ? { type: 'input_text', text: part.text }
          : { type: 'input_image', image_url: part.imageUrl, detail: 'auto' },
      )
    : textOf(parts);

/** Reasoning and messages go back as they came. The API refuses reasoning with nothing after it, as in a reply that was cut. */
const assistantItems = (blocks: Block[]): Item[] =>
  blocks.slice(0, blocks.findLastIndex(({ type }) => type !== 'thinking') + 1).map((block) => {
    const call = block.type === 'tool_use' && {
      type: 'function_call',
      call_id: block.id,
      name: block.name,
      arguments: JSON.stringify(block.input),
    };
    return { ...keptIn(block), ...call } as Item;
  });

function userItems(blocks: Block[]): Item[] {
  const parts = partsOf(blocks);
  const outputs = blocks
    .filter((block) => block.type === 'tool_result')
    .map(
      (result): Item => ({
        type: 'function_call_output',
        call_id: result.tool_use_id,
        output: contentOf(resultPartsOf(result)),
      }),
    );
  return parts.length > 0 ? [...outputs, { role: 'user', content: contentOf(parts) }] : outputs;
}

const bodyOf = (request: Request): OpenAI.Responses.ResponseCreateParamsStreaming => ({
  model: request.model,
  stream: true,
  // The journal holds the conversation, so the vendor need not keep the code.
  store: false,
  max_output_tokens: replyTokensOf(request),
  ...(request.output_config && { reasoning: { effort: request.output_config.effort } }),
  ...(request.system && { instructions: textOf(partsOf(request.system)) }),
  // Strict schemas allow no optional field.
  tools: functionsOf(request).map((tool) => ({ type: 'function', strict: false, ...tool })),
  input: request.messages.flatMap(({ role, content }) =>
    role === 'assistant' ? assistantItems(content) : userItems(content),
  ),
});

const Texts = z.array(z.looseObject({ text: z.string().optional(), refusal: z.string().optional() })).nullish();

const Output = z.discriminatedUnion('type', [
  z.looseObject({ type: z.literal('reasoning'), summary: Texts }),
  z.looseObject({ type: z.literal('message'), content: Texts }),
  z.object({
    type: z.literal('function_call'),
    id: z.string().optional(),
    call_id: z.string(),
    name: z.string(),
    arguments: z.string(),
  }),
]);

const Response = z.object({
  output: z.array(Output),
  incomplete_details: z.object({ reason: z.string().optional() }).nullish(),
  usage: z
    .object({ input_tokens: z.number(), output_tokens: z.number(), input_tokens_details: InputDetails })
    .nullish(),
});

const joined = (texts: z.infer<typeof Texts>, key: 'text' | 'refusal'): string =>
  texts?.flatMap((part) => part[key] ?? []).join('\n') ?? '';

function blockOf(item: z.infer<typeof Output>): Block {
  if (item.type === 'message') return keeping({ type: 'text', text: joined(item.content, 'text') }, item);
  if (item.type === 'reasoning')
    return keeping({ type: 'thinking', thinking: joined(item.summary, 'text'), signature: '' }, item);
  const { id, call_id, name, arguments: json } = item;
  return keeping({ type: 'tool_use', id: call_id, name, input: inputFrom(json) ?? {} }, { id });
}

function replyOf({ output, incomplete_details: cut, usage }: z.infer<typeof Response>): Reply {
  const refusal = output.map((item) => (item.type === 'message' ? joined(item.content, 'refusal') : '')).join('');
  const calls = output.flatMap((item) => (item.type === 'function_call' ? item.arguments : []));
  const isRefused = refusal || cut?.reason === 'content_filter';
  return {
    content: output.map(blockOf),
    stop_reason: isRefused ? 'refusal' : cut ? 'max_tokens' : stopAfter(calls),
    ...(refusal && { stop_details: { explanation: refusal } }),
    usage: tokensFrom(usage?.input_tokens ?? 0, usage?.output_tokens ?? 0, usage?.input_tokens_details),
  };
}

/** One reply from `/responses`, which OpenAI's own reasoning models need in order to call tools. */
export async function responses(sdk: OpenAI, request: Request, { signal, hear }: Listener): Promise<Reply> {
  for await (const event of await sdk.responses.create(bodyOf(request), { signal })) {
    hear('delta' in event ? event.delta : '');
    if (event.type === 'error') throw new OpenAiFault(event.message, { error: event });
    if (event.type === 'response.failed')
      throw new OpenAiFault(event.response.error?.message ?? 'the response failed', { error: event.response.error });
    if (event.type === 'response.completed' || event.type === 'response.incomplete')
      return replyOf(Response.parse(event.response));
  }
  return { content: [], stop_reason: null, usage: tokensFrom(0, 0) };
}
