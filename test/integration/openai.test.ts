import { afterEach, describe, expect, test, vi } from 'vitest';
import { ModelUnavailable } from '../../src/agent/failure.ts';
import { checkModelExtras, modelOf } from '../../src/settings/model.ts';
import { DONE, forkFixture } from '../support/fork.ts';
import { type Api, type OpenAiTurn, startOpenAi } from '../support/model/openai.ts';
import { bash, fork, read, write } from '../support/model/turns.ts';

const GIF = Buffer.from('GIF89a\x01\0\x01\0\0\0\0;', 'latin1');
const { forkOf, settings } = forkFixture({ 'dot.gif': GIF });
const KEY = 'a-vendor-s-key';
const FINISH = { calls: [DONE] };
const prices = { other: { input: 2, output: 10, cacheRead: 0.5, cacheWrite: 3, efforts: ['low', 'high'] } };

afterEach(() => vi.unstubAllEnvs());

async function forkAt(api: Api, turns: OpenAiTurn[], more = {}) {
  const { url, requests } = await startOpenAi(...turns);
  const variables = { SPRINTWRIGHT_ENDPOINTS: { other: { url, key: KEY, api } }, ...more };
  const { run, spent, pages } = forkOf(fork(), { modelId: 'other', prices, effort: 'max', variables });
  const sent = (at: number) => requests[at].body.messages ?? requests[at].body.input;
  return { run, spent, pages, requests, sent, env: settings(variables) };
}

describe.for(['chat', 'responses'] as const)('a model with OpenAI’s %s API', (api) => {
  test('runs a fork with calls, an image and effort, at its own prices', async () => {
    const { run, spent, requests, sent } = await forkAt(api, [
      { text: 'I will look.', calls: [read('dot.gif'), bash('cat README.md'), read('missing.txt')] },
      FINISH,
    ]);
    expect((await run()).report).toEqual({ summary: 'Done.' });
    const { body } = requests[1];
    expect(body.reasoning_effort ?? body.reasoning.effort).toBe('high');
    expect(body.instructions ?? body.messages[0].content).toMatch(/^Role: implementer\n/);
    for (const part of ['I will look.', 'A sample.', 'The call failed.', `image/gif;base64,${GIF.toString('base64')}`])
      expect(JSON.stringify(sent(1))).toContain(part);
    expect(JSON.stringify(sent(1))).toMatch(
      api === 'chat' ? /"reasoning_content":"Let me see."/ : /sealed-1.*commentary/,
    );
    expect(spent).toMatchObject({ usd: 0.0044, input_tokens: 600, cache_read_tokens: 1200, cache_write_tokens: 200 });
  });

  test('sends the same conversation again after a takeover', async () => {
    const { run, pages, requests } = await forkAt(api, [{ text: 'First.', calls: [read('README.md')] }, FINISH]);
    await run();
    for (const name of [...pages.keys()]) if (name.endsWith('-1')) pages.delete(name);
    await run();
    expect(requests[2].body).toEqual(requests[1].body);
  });

  test('gets its own key, and nothing that is meant for another server', async () => {
    vi.stubEnv('OPENAI_CUSTOM_HEADERS', 'x-gateway: the-operator-s-own\nauthorization: Bearer the-operator-s-own');
    for (const name of ['API_KEY', 'ADMIN_KEY', 'ORG_ID', 'PROJECT_ID'])
      vi.stubEnv(`OPENAI_${name}`, 'the-operator-s-own');
    const { run, requests } = await forkAt(api, [FINISH]);
    await run();
    expect(requests[0].headers.authorization).toBe(`Bearer ${KEY}`);
    expect(JSON.stringify(requests)).not.toContain('the-operator-s');
  });

  test.for([
    [{ calls: [write('a.txt', 'a')], end: 'length' }, 'cut at the output limit'],
    [{ end: 'length' }, 'cut at the output limit'],
    [{ calls: [write('a.txt', 'a'), { name: 'bash', input: '{"command": ' }] }, 'Send it again'],
    [{ text: 'All done.' }, 'Finish with a call'],
  ] as const)('runs no call of %j, and says why', async ([turn, told]) => {
    const { run, sent } = await forkAt(api, [turn, FINISH]);
    expect((await run()).tree).toBeUndefined();
    expect(sent(1).at(-1).content).toContain(told);
  });

  test('is asked again after faults that may pass, and a reply that broke off is counted', async () => {
    const faults = [{ status: 429, code: 'rate_limit_exceeded' }, { status: 503 }, { code: 'server_error' }];
    const { run, requests, spent } = await forkAt(api, [
      ...faults.map((error) => ({ error })),
      { end: 'early' },
      FINISH,
    ]);
    await run();
    expect(requests).toHaveLength(5);
    expect(spent.calls).toBe(1);
    expect(spent.input_tokens).toBeGreaterThan(1300);
  });

  test('is given up when its stream stays silent', async () => {
    const { run } = await forkAt(api, [{ end: 'never' }], { SPRINTWRIGHT_SILENCE_MS: '100' });
    await expect(run()).rejects.toThrow(/no answer in 3 attempts.*SPRINTWRIGHT_SILENCE_MS/);
  });

  test.for([
    [{ status: 401, code: 'invalid_api_key', message: `Incorrect API key: ${KEY}` }, 'its `key` in'],
    [{ status: 404, code: 'model_not_found' }, 'its `url` in'],
    [{ status: 429, code: 'insufficient_quota' }, 'payment details'],
    [{ status: 400, code: 'context_length_exceeded' }, 'a larger context'],
    [{ code: 'invalid_prompt' }, 'Mend what it names'],
  ] as const)('is not asked again after %j, and its key is not repeated', async ([error, cure]) => {
    const { run, requests } = await forkAt(api, [{ error }]);
    const failure = await run().catch((thrown) => thrown);
    expect(failure).toBeInstanceOf(ModelUnavailable);
    expect(failure.message).toContain(cure);
    expect(failure.message).not.toContain(KEY);
    expect(requests).toHaveLength(1);
  });

  test.for([
    [{ refusal: 'I cannot help with that.' }, /refused the task.*I cannot help with that/s],
    [{ end: 'content_filter' }, 'refused the task'],
  ] as const)('stops the fork with %j', async ([turn, cause]) => {
    await expect((await forkAt(api, [turn])).run()).rejects.toThrow(cause);
  });

  test('is checked with a tool by `doctor`, and at no cost by a worker', async () => {
    const noTools = { status: 400, message: 'Function tools with reasoning_effort are not supported' };
    const { env, requests } = await forkAt(api, [
      { end: 'length' },
      {},
      { error: noTools },
      { error: { status: 401 } },
    ]);
    expect(await checkModelExtras(env)).toBe('other answers at its own address.');
    await modelOf(env).knock('other');
    expect([requests[0].body.tools.length, requests[1].path]).toEqual([1, '/v1/models']);
    await expect(checkModelExtras(env)).rejects.toThrow(noTools.message);
    await expect(modelOf(env).knock('other')).rejects.toThrow('its `key` in');
  });
});

test('calls that come whole, with no index or count, go back with their signature', async () => {
  const extra_content = { google: { thought_signature: 'sealed' } };
  const whole = (id: string, more = {}) => ({
    id,
    function: { name: 'read', arguments: '{"path": "README.md"}' },
    ...more,
  });
  const chunks = [
    { choices: [{ delta: { tool_calls: [whole('a', { extra_content }), whole('')] } }] },
    { choices: [{ finish_reason: 'stop' }] },
  ];
  const { run, sent, spent } = await forkAt('chat', [{ chunks }, FINISH]);
  await run();
  expect(sent(1).slice(2)).toMatchObject([{ tool_calls: [{ extra_content }, {}] }, { role: 'tool' }, { role: 'tool' }]);
  expect(spent.input_tokens).toBeGreaterThan(1300);
});

test.for([
  [{ completion_tokens: 9, total_tokens: 135 }, 103],
  [{ completion_tokens: 103, total_tokens: 135 }, 103],
])('reasoning is billed once where the count is %j', async ([counts, output]) => {
  const call = { id: 'a', function: { name: DONE.name, arguments: JSON.stringify(DONE.input) } };
  const choices = [{ delta: { tool_calls: [call] }, finish_reason: 'tool_calls' }];
  const { run, spent } = await forkAt('chat', [{ chunks: [{ choices, usage: { prompt_tokens: 32, ...counts } }] }]);
  await run();
  expect(spent).toMatchObject({ input_tokens: 32, output_tokens: output });
});

test.for(['/', '/v1', '/v1/', '/v1/chat/completions'])('an address may end in %s', async (end) => {
  const { url, requests } = await startOpenAi({});
  await checkModelExtras(settings({ SPRINTWRIGHT_ENDPOINTS: { other: { url: url + end, api: 'chat' } } }));
  expect(requests[0].path).toBe('/v1/chat/completions');
});

test('an API that is not known is refused, with those that are', () => {
  const endpoints = { other: { url: 'http://127.0.0.1', api: 'openai' } };
  expect(() => settings({ SPRINTWRIGHT_ENDPOINTS: endpoints })).toThrow('must be messages, chat or responses');
});
