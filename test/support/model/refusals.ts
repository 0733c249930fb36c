import { imageDimensionsFromData } from 'image-dimensions';
import { minutesOf } from './cache.ts';
import { type Block, blocksOf, type RequestBody } from './request.ts';
import { contextDigests, replyDigest, sealOf } from './signature.ts';
import { webRefusals } from './web.ts';

const MAX_CACHE_MARKS = 4;
const MAX_IMAGE_BASE64 = 5 * 1024 * 1024;
const MANY_IMAGES = 20;
/** On a model with a window of 200,000 tokens. Others take 600. */
const MAX_IMAGES = 100;
const MAX_TOKENS = 128_000;
const WITHOUT_EFFORT = /claude-(3|(haiku|sonnet)-4-5)/;
const IMAGE_HEADERS: Record<string, RegExp> = {
  'image/png': /^89504e470d0a1a0a/,
  'image/jpeg': /^ffd8ff/,
  'image/gif': /^47494638/,
  'image/webp': /^52494646.{8}57454250/,
};

const withNested = (blocks: Block[]): Block[] =>
  blocks.flatMap((block) => (block.type === 'tool_result' ? [block, ...blocksOf(block.content || [])] : [block]));

const everyBlock = (body: RequestBody): Block[] =>
  withNested([body.system || [], ...body.messages.map(({ content }) => content)].flatMap(blocksOf));

function hasLoneSurrogate(value: unknown): boolean {
  if (typeof value === 'string') return /\p{Surrogate}/u.test(value);
  return typeof value === 'object' && value !== null && Object.entries(value).flat().some(hasLoneSurrogate);
}

function* settings(body: RequestBody): Generator<string> {
  if (hasLoneSurrogate(body)) yield 'The request body is not valid JSON: lone surrogate in string';
  if (['any', 'tool'].includes(body.tool_choice?.type ?? '')) yield 'tool_choice: forced tool use is not supported';
  for (const key of ['temperature', 'top_p', 'top_k']) if (key in body) yield `${key}: not supported by this model`;
  if (body.thinking?.type === 'disabled') yield 'thinking: cannot be disabled on this model';
  if (body.max_tokens > MAX_TOKENS) yield `max_tokens: must be at most ${MAX_TOKENS}`;
  if (body.output_config && WITHOUT_EFFORT.test(body.model)) yield 'This model does not support the effort parameter.';
}

function* cacheMarks(body: RequestBody): Generator<string> {
  const marks = [...body.tools, ...everyBlock(body), body].flatMap((part) => minutesOf(part) ?? []);
  if (marks.length > MAX_CACHE_MARKS)
    yield `At most ${MAX_CACHE_MARKS} blocks may have cache_control. Found ${marks.length}.`;
  if (marks.some((minutes, index) => minutes > (marks[index - 1] ?? minutes)))
    yield "cache_control: a ttl='1h' block must not come after a ttl='5m' block";
  if (everyBlock(body).some((block) => block.type === 'thinking' && block.cache_control))
    yield 'cache_control: a thinking block cannot have it';
}

function* tools(body: RequestBody): Generator<string> {
  if (new Set(body.tools.map(({ name }) => name)).size < body.tools.length) yield 'tools: names must be unique';
  for (const [index, { type, input_schema: schema }] of body.tools.entries()) {
    const runsOnServer = type && type !== 'custom';
    if (runsOnServer) continue;
    if (schema?.type !== 'object') yield `tools.${index}.input_schema.type: must be 'object'`;
    if (schema?.oneOf || schema?.anyOf || schema?.allOf) {
      yield `tools.${index}.input_schema: oneOf, allOf and anyOf are not supported at the top level`;
    }
  }
}

function* contents(body: RequestBody): Generator<string> {
  for (const [index, { content }] of body.messages.entries()) {
    if (content.length === 0) yield `messages.${index}: content must be non-empty`;
  }
  for (const block of everyBlock(body)) {
    if (block.type === 'text' && !block.text?.trim()) yield 'messages: text content blocks must be non-empty';
    if (block.is_error && blocksOf(block.content || []).length === 0) {
      yield 'tool_result: content must be non-empty when is_error is true';
    }
    if (block.type !== 'image' || block.source?.type !== 'base64') continue;
    const { media_type: mediaType = '', data = '' } = block.source;
    if (data.length > MAX_IMAGE_BASE64) yield 'image: exceeds the maximum of 5 MB';
    if (!IMAGE_HEADERS[mediaType]?.test(Buffer.from(data.slice(0, 16), 'base64').toString('hex'))) {
      yield `image: does not match the provided media type ${mediaType}`;
    }
  }
}

function* imageSizes(body: RequestBody): Generator<string> {
  const images = everyBlock(body).filter(({ type }) => type === 'image');
  const limit = images.length > MANY_IMAGES ? 2000 : 8000;
  if (images.length > MAX_IMAGES) yield `image: a request may have at most ${MAX_IMAGES}`;
  for (const { source } of images) {
    const size = imageDimensionsFromData(Buffer.from(source?.data ?? '', 'base64'));
    if (size && Math.max(size.width, size.height) > limit) yield `image: a side exceeds ${limit} pixels`;
  }
}

function* toolPairs({ messages }: RequestBody): Generator<string> {
  for (const [index, { content }] of messages.entries()) {
    const blocks = blocksOf(content);
    const asked = blocksOf(messages[index - 1]?.content).flatMap(({ type, id }) => (type === 'tool_use' ? id : []));
    const answered = blocks.flatMap(({ type, tool_use_id: id }) => (type === 'tool_result' ? id : []));
    for (const id of answered) {
      if (!asked.includes(id)) yield `messages.${index}: tool_result ${id} has no tool_use in the previous message`;
    }
    for (const id of asked) {
      if (!answered.includes(id)) yield `messages.${index - 1}: tool_use ${id} has no tool_result immediately after`;
    }
    if (new Set(answered).size < answered.length) yield `messages.${index}: each tool_use must have a single result`;
    if (blocks.slice(0, answered.length).some(({ type }) => type !== 'tool_result')) {
      yield `messages.${index}: tool_result blocks must come first`;
    }
  }
}

function* history(body: RequestBody): Generator<string> {
  const last = body.messages.at(-1);
  if (last?.role === 'assistant' && sealOf(last.content)?.stopReason !== 'pause_turn') {
    yield 'messages: prefill is not supported; the conversation must end with a user message';
  }
  for (const [index, { role, content }] of body.messages.entries()) {
    if (role !== 'assistant') continue;
    const seal = sealOf(content);
    if (!seal) {
      yield `messages.${index}: must start with its thinking block and that block's signature`;
      continue;
    }
    const context = contextDigests(body, index);
    if (seal.reply !== replyDigest(blocksOf(content))) yield `messages.${index}: the reply was modified`;
    if (seal.system !== context.system) yield `messages.${index}: the system prompt changed since this reply`;
    if (seal.tools !== context.tools) yield `messages.${index}: the tools changed since this reply`;
    if (seal.history !== context.history) yield `messages.${index}: an earlier turn changed since this reply`;
  }
}

/** The first reason for which the Messages API would answer 400, if there is one. */
export const refusalOf = (body: RequestBody): string | undefined =>
  [settings, cacheMarks, tools, contents, imageSizes, toolPairs, webRefusals, history].flatMap((rule) => [
    ...rule(body),
  ])[0];
