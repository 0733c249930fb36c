import type { IncomingHttpHeaders } from 'node:http';
import { z } from 'zod';

const block = z.looseObject({
  type: z.string(),
  text: z.string().optional(),
  id: z.string().optional(),
  name: z.string().optional(),
  tool_use_id: z.string().optional(),
  is_error: z.boolean().optional(),
  signature: z.string().optional(),
  source: z
    .looseObject({ type: z.string(), media_type: z.string().optional(), data: z.string().optional() })
    .optional(),
});
const content = z.union([z.string(), z.array(block)]);

export const requestBody = z.looseObject({
  model: z.string().min(1),
  max_tokens: z.int().positive(),
  stream: z.literal(true, 'this server only streams'),
  system: content.optional(),
  messages: z.array(z.strictObject({ role: z.enum(['user', 'assistant']), content })).min(1),
  tools: z
    .array(
      z.looseObject({
        name: z.string().regex(/^[\w-]{1,128}$/),
        type: z.string().nullish(),
        input_schema: z.record(z.string(), z.unknown()).optional(),
      }),
    )
    .default([]),
  tool_choice: z.looseObject({ type: z.string() }).optional(),
  output_config: z.strictObject({ effort: z.enum(['low', 'medium', 'high', 'xhigh', 'max']) }).optional(),
  thinking: z.looseObject({ type: z.string() }).optional(),
});

export type RequestBody = z.infer<typeof requestBody>;
export type Block = z.infer<typeof block>;

export interface ToolResult {
  name: string;
  input: unknown;
  text: string;
  isError: boolean;
  blocks: Block[];
}

export interface ModelRequest {
  role: string;
  model: string;
  system: string;
  messages: RequestBody['messages'];
  tools: RequestBody['tools'];
  /** How many replies the conversation already holds. */
  turn: number;
  /** The text of the first user message. */
  brief: string;
  toolResults: ToolResult[];
  body: RequestBody;
  path: string;
  headers: IncomingHttpHeaders;
}

export const blocksOf = (value: unknown): Block[] =>
  typeof value === 'string' ? [{ type: 'text', text: value }] : ((value ?? []) as Block[]);

const textOf = (value: unknown): string =>
  blocksOf(value)
    .flatMap(({ text }) => text ?? [])
    .join('\n');

function toolResultsOf(messages: RequestBody['messages']): ToolResult[] {
  const blocks = messages.flatMap((message) => blocksOf(message.content));
  return blocks
    .filter(({ type }) => type === 'tool_result')
    .map((result) => {
      const call = blocks.find(({ id }) => id === result.tool_use_id);
      return {
        name: call?.name ?? '',
        input: call?.input,
        text: textOf(result.content),
        isError: result.is_error ?? false,
        blocks: blocksOf(result.content),
      };
    });
}

export function describeRequest(body: RequestBody, path: string, headers: IncomingHttpHeaders): ModelRequest {
  const { model, messages, tools } = body;
  const system = textOf(body.system);
  return {
    role: /^Role: (\S+)/m.exec(system)?.[1] ?? '',
    model,
    system,
    messages,
    tools,
    turn: messages.filter(({ role }) => role === 'assistant').length,
    brief: textOf(messages[0]?.content),
    toolResults: toolResultsOf(messages),
    body,
    path,
    headers,
  };
}
