import { randomUUID } from 'node:crypto';
import type OpenAI from 'openai';
import { z } from 'zod';
import type { Block, Reply, Request } from '../messages.ts';
import type { Listener } from '../stream.ts';
import { InputDetails, inputFrom, keeping, keptIn, stopAfter, tokensFrom } from './received.ts';
import { functionsOf, hasImage, type Part, partsOf, replyTokensOf, resultPartsOf, textOf } from './sent.ts';

type Message = OpenAI.ChatCompletionMessageParam;

function assistantMessage(blocks: Block[]): Message {
  const calls = blocks
    .filter((block) => block.type === 'tool_use')
    .map((call) => ({
      ...keptIn(call),
      id: call.id,
      type: 'function' as const,
      function: { name: call.name, arguments: JSON.stringify(call.input) },
    }));
  const reasoning = blocks.find((block) => block.type === 'thinking');
  return {
    role: 'assistant',
    content: textOf(partsOf(blocks)) || (calls.length > 0 ? null : ''),
    ...(reasoning && { reasoning_content: reasoning.thinking }),
    ...(calls.length > 0 && { tool_calls: calls }),
  };
}

/** A tool's message takes only text, so its images follow in the user's. */
function userMessages(blocks: Block[]): Message[] {
  const results = blocks.filter((block) => block.type === 'tool_result');
  const shown = results.flatMap((result): Part[] => {
    const images = partsOf(result.content).filter((part) => 'imageUrl' in part);
    return images.length > 0 ? [{ text: `From the call ${result.tool_use_id}:` }, ...images] : [];
  });
  const answers = results.map(
    (result): Message => ({
      role: 'tool',
      tool_call_id: result.tool_use_id,
      content: textOf(resultPartsOf(result)) || 'The image follows.',
    }),
  );
  const parts = [...shown, ...partsOf(blocks)];
  if (parts.length === 0) return answers;
  const content = parts.map(
    (part): OpenAI.ChatCompletionContentPart =>
      'text' in part ? { type: 'text', text: part.text } : { type: 'image_url', image_url: { url: part.imageUrl } },
  );
  return [...answers, { role: 'user', content: hasImage(parts) ? content : textOf(parts) }];
}

const bodyOf = (request: Request): OpenAI.ChatCompletionCreateParamsStreaming => ({
  model: request.model,
  stream: true,
  stream_options: { include_usage: true },
  max_completion_tokens: replyTokensOf(request),
  ...(request.output_config && { reasoning_effort: request.output_config.effort }),
  tools: functionsOf(request).map((tool) => ({ type: 'function', function: tool })),
  messages: [
    ...(request.system ? [{ role: 'system' as const, content: textOf(partsOf(request.system)) }] : []),
    ...request.messages.flatMap(({ role, content }) =>
      role === 'assistant' ? assistantMessage(content) : userMessages(content),
    ),
  ],
});

const text = z
  .string()
  .nullish()
  .transform((value) => value ?? '');

const CallPiece = z.object({
  /** Gemini gives none, and sends each call whole. */
  index: z.int().optional(),
  id: text,
  function: z.object({ name: text, arguments: text }).prefault({}),
  /** Gemini's signature, without which it refuses the next request. */
  extra_content: z.unknown().optional(),
});

const Delta = z.object({
  content: text,
  refusal: text,
  /** Not OpenAI's, but llama.cpp's and others'. */
  reasoning_content: text,
  tool_calls: z.array(CallPiece).nullish(),
});

const Chunk = z.object({
  choices: z.array(z.object({ delta: Delta.prefault({}), finish_reason: text })).nullish(),
  usage: z
    .object({
      prompt_tokens: z.number(),
      completion_tokens: z.number(),
      total_tokens: z.number().nullish(),
      prompt_tokens_details: InputDetails,
    })
    .nullish(),
});

const STOPS: Record<string, string> = { length: 'max_tokens', content_filter: 'refusal' };

function replyOf(deltas: z.infer<typeof Delta>[], finish: string): Omit<Reply, 'usage'> {
  const whole = (key: 'content' | 'refusal' | 'reasoning_content'): string =>
    deltas.map((delta) => delta[key]).join('');
  const [said, refusal, thinking] = [whole('content'), whole('refusal'), whole('reasoning_content')];
  const calls: z.infer<typeof CallPiece>[] = [];
  for (const piece of deltas.flatMap((delta) => delta.tool_calls ?? [])) {
    const begun = piece.index === undefined ? undefined : calls.findLast(({ index }) => index === piece.index);
    if (begun && (!piece.id || piece.id === begun.id)) begun.function.arguments += piece.function.arguments;
    else calls.push(piece);
  }
  const content = calls.map(({ id, function: { name, arguments: json }, extra_content }) =>
    keeping(
      { type: 'tool_use', id: id || `call_${randomUUID().slice(0, 8)}`, name, input: inputFrom(json) ?? {} },
      extra_content ? { extra_content } : undefined,
    ),
  );
  if (said) content.unshift({ type: 'text', text: said });
  if (thinking) content.unshift({ type: 'thinking', thinking, signature: '' });
  if (refusal) return { content, stop_reason: 'refusal', stop_details: { explanation: refusal } };
  const stop = STOPS[finish] ?? stopAfter(calls.map((call) => call.function.arguments));
  return { content, stop_reason: finish ? stop : null };
}

/** One reply from `/chat/completions`. */
export async function chat(sdk: OpenAI, request: Request, { signal, hear }: Listener): Promise<Reply> {
  const deltas: z.infer<typeof Delta>[] = [];
  let [finish, used] = ['', tokensFrom(0, 0)];
  for await (const event of await sdk.chat.completions.create(bodyOf(request), { signal })) {
    const { choices, usage } = Chunk.parse(event);
    const { delta = Delta.parse({}), finish_reason: reason } = choices?.[0] ?? {};
    deltas.push(delta);
    finish ||= reason ?? '';
    if (usage) {
      // Some servers count reasoning, which is paid for as output, only in the total.
      const output = Math.max(usage.completion_tokens, (usage.total_tokens ?? 0) - usage.prompt_tokens);
      used = tokensFrom(usage.prompt_tokens, output, usage.prompt_tokens_details);
    }
    const json = delta.tool_calls?.map((call) => call.function.arguments).join('') ?? '';
    hear(delta.content + delta.reasoning_content + json, used);
  }
  return { ...replyOf(deltas, finish), usage: used };
}
