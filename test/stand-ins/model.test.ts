import Anthropic from '@anthropic-ai/sdk';
import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { PromptCache } from '../support/model/cache.ts';
import { type ModelStandIn, startModel } from '../support/model/server.ts';
import { after, bash, blocked, fork, report, write } from '../support/model/turns.ts';

let model: ModelStandIn;
let client: Anthropic;
beforeEach(async () => {
  model = await startModel();
  client = new Anthropic({ baseURL: model.url, apiKey: 'test', maxRetries: 0 });
});
afterEach(() => model.close());

const opening = (brief = 'Add a greeting', role = 'tester') => ({
  model: 'claude-sonnet-5-6',
  max_tokens: 1000,
  system: `You write tests.\nRole: ${role}`,
  tools: [{ name: 'bash', input_schema: { type: 'object' } }],
  messages: [{ role: 'user', content: brief }],
});
const ask = (request) => client.messages.stream(request).finalMessage();
const inputOf = async (request) => (await ask(request)).content.at(-1).input;
const user = (...content) => ({ role: 'user', content });

async function advance(request) {
  const { content } = await ask(request);
  const results = content
    .filter(({ type }) => type === 'tool_use')
    .map(({ id }) => ({ type: 'tool_result', tool_use_id: id, content: 'ok' }));
  return { ...request, messages: [...request.messages, { role: 'assistant', content }, user(...results)] };
}

test('plays a conversation, and gives a resumed request the same turn', async () => {
  const script = model.script('greeting', {
    tester: fork([write('a.txt', 'こんにちは'), bash('ls')], { text: 'Done', usage: { output_tokens: 7 } }),
  });
  const second = await advance(opening());
  for (const reply of [await ask(second), await ask(second)]) {
    expect(reply).toMatchObject({ stop_reason: 'end_turn', usage: { input_tokens: 1000, output_tokens: 7 } });
    expect(reply.content).toMatchObject([{ type: 'thinking' }, { text: 'Done' }]);
  }
  expect(script.replies).toBe(3);
  expect(script.forks('tester')).toMatchObject([
    { brief: 'Add a greeting', toolResults: [{ input: { content: 'こんにちは' } }, { name: 'bash', text: 'ok' }] },
  ]);
  expect(model.violations).toEqual([]);
});

test('each new conversation takes the next fork of its own script, and the last repeats', async () => {
  model.script('greeting', { tester: [fork(report({ round: 1 })), fork(report({ round: 2 }))] });
  model.script('farewell', { tester: ({ brief }) => blocked(brief) });
  expect(await inputOf(opening())).toEqual({ round: 1 });
  expect(await inputOf(opening('Add a farewell'))).toEqual({ reason: 'Add a farewell' });
  expect(await inputOf(opening())).toEqual({ round: 2 });
  expect(await inputOf(opening())).toEqual({ round: 2 });
});

test.each([{ status: 429 }, { status: 529 }, { cutStream: true }, { overloadInStream: true }])(
  'a first request that met %o keeps its fork',
  async (failure) => {
    const script = model.script('greeting', {
      tester: [fork(after({ ...failure, times: 2 }, report({ round: 1 }))), fork(report({ round: 2 }))],
    });
    await expect(ask(opening())).rejects.toThrow();
    await expect(ask(opening())).rejects.toThrow();
    expect(await inputOf(opening())).toEqual({ round: 1 });
    expect(script.replies).toBe(1);
  },
);

test('a first request that was given up keeps its fork', async () => {
  model.script('greeting', { tester: [fork(after({ hang: true }, report({ round: 1 }))), fork(report({ round: 2 }))] });
  const stream = client.messages.stream(opening());
  stream.on('thinking', () => stream.abort());
  await expect(stream.finalMessage()).rejects.toThrow('aborted');
  expect(await inputOf(opening())).toEqual({ round: 1 });
});

test('a cache mark may move, and a paused turn may be sent back', async () => {
  model.script('greeting', { tester: fork(bash('ls'), { stopReason: 'pause_turn' }, { text: 'Done' }) });
  const marked = user({ type: 'text', text: 'Add a greeting', cache_control: { type: 'ephemeral' } });
  const request = await advance({ ...opening(), messages: [marked] });
  request.messages[0] = opening().messages[0];
  request.messages.push({ role: 'assistant', content: (await ask(request)).content });
  expect((await ask(request)).stop_reason).toBe('end_turn');
});

const marked = (ttl?: string, text = 'more') => ({ type: 'text', text, cache_control: { type: 'ephemeral', ttl } });

describe('the prompt cache', () => {
  const LONG = 'word '.repeat(1000);
  const plain = (text = 'more') => ({ type: 'text', text });
  const bodyOf = (blocks, more = {}) => ({ ...opening(), messages: [user(...blocks)], ...more });
  const call = { type: 'tool_use', id: 'a', name: 'bash', input: {} };

  test.for([
    ['a marked prefix', true, [marked('5m', LONG)], [plain(LONG), marked()], 4],
    ['one that was not marked', false, [plain(LONG), marked('5m', 'other')], [plain(LONG), marked()], 0],
    ['one that is too short', false, [marked()], [plain(), marked()], 0],
    ['after five minutes', false, [marked('5m', LONG)], [marked('5m', LONG)], 5],
    ['within its hour', true, [marked('1h', LONG)], [marked('1h', LONG)], 59],
    ['19 blocks back', true, [marked('5m', LONG)], [plain(LONG), ...Array(18).fill(plain()), marked()], 0],
    ['20 blocks back', false, [marked('5m', LONG)], [plain(LONG), ...Array(19).fill(plain()), marked()], 0],
    ['behind a run of calls', true, [marked('5m', LONG)], [plain(LONG), ...Array(30).fill(call), marked()], 0],
    ['with no mark', false, [marked('5m', LONG)], [plain(LONG)], 0],
    ['for another model', false, [marked('5m', LONG)], [marked('5m', LONG)], 0, { model: 'claude-opus-5-6' }],
    ['with other tools', false, [marked('5m', LONG)], [marked('5m', LONG)], 0, { tools: [] }],
  ] as const)('reading %s: %s', ([, isRead, first, second, minutes, change]) => {
    const cache = new PromptCache();
    const written = cache.use(bodyOf(first), 0).cache_creation_input_tokens;
    const read = cache.use(bodyOf(second, change), minutes).cache_read_input_tokens;
    expect([read, read > 0]).toEqual([isRead ? written : 0, isRead]);
  });

  test('a read renews the lifetime', () => {
    const cache = new PromptCache();
    const reads = [0, 4, 8, 13].map((now) => cache.use(bodyOf([marked('5m', LONG)]), now).cache_read_input_tokens > 0);
    expect(reads).toEqual([false, true, true, false]);
  });
});

describe('refuses', () => {
  const text = { type: 'text', text: 'more' };
  const jpegAsPng = { type: 'image', source: { type: 'base64', media_type: 'image/png', data: '/9j/4AAQ' } };
  const set = (fields) => (request) => Object.assign(request, fields);
  const append = (message) => (request) => request.messages.push(message);

  test.each([
    ['forced tool use', set({ tool_choice: { type: 'any' } })],
    ['temperature', set({ temperature: 0 })],
    ['cannot be disabled', set({ thinking: { type: 'disabled' } })],
    ['system prompt changed', set({ system: 'Role: tester' })],
    ['tools changed', set({ tools: [] })],
    ["must be 'object'", set({ tools: [{ name: 'a', input_schema: { type: 'array' } }] })],
    ['top level', set({ tools: [{ name: 'a', input_schema: { type: 'object', anyOf: [{}] } }] })],
    ['prefill', append({ role: 'assistant', content: '{' })],
    ['lone surrogate', append(user({ type: 'text', text: '😀'.slice(0, 1) }))],
    ['content must be non-empty', append(user())],
    ['blocks must be non-empty', append(user({ type: 'text', text: '' }))],
    ['has no tool_use', append(user({ type: 'tool_result', tool_use_id: 'toolu_1' }))],
    ['Found 5', append(user(...Array(5).fill({ ...text, cache_control: { type: 'ephemeral' } })))],
    ['must not come after', append(user(marked(), marked('1h')))],
    ['at most 128000', set({ max_tokens: 128_001 })],
    ['the effort parameter', set({ model: 'claude-haiku-4-5', output_config: { effort: 'low' } })],
    ['output_config.effort', set({ output_config: { effort: 'most' } })],
    ['media type', append(user(jpegAsPng))],
    ['has no tool_result', ({ messages }) => messages.splice(2, 1, user(text))],
    ['must come first', ({ messages }) => messages[2].content.unshift(text)],
    ['its thinking block', ({ messages }) => messages[1].content.shift()],
    ['was modified', ({ messages }) => Object.assign(messages[1].content[0], { thinking: 'Other' })],
    ['earlier turn changed', ({ messages }) => Object.assign(messages[0], { content: 'Another greeting' })],
    ['has no role "planner"', set(opening('Add a greeting', 'planner'))],
    ['No script matches', set(opening('Something else'))],
  ])('with "%s"', async (reason, spoil) => {
    model.script('greeting', { tester: fork(bash('ls'), report({})) });
    const request = await advance(opening());
    spoil(request);
    await expect(ask(request)).rejects.toMatchObject({
      status: 400,
      error: { error: { type: 'invalid_request_error' } },
    });
    expect(model.violations).toEqual([expect.stringContaining(reason)]);
  });

  test('a request without a key', async () => {
    expect((await fetch(`${model.url}/v1/messages`, { method: 'POST', body: '{}' })).status).toBe(401);
  });
});
