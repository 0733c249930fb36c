import { describe, expect, test } from 'vitest';
import { whyTooLarge } from '../../src/agent/image.ts';
import { steadyText } from '../../src/agent/model/cache.ts';
import { PRICES, priceOf, usageOf } from '../../src/agent/model/prices.ts';
import { parseConfig } from '../../src/domain/config/config.ts';
import { effortFor } from '../../src/domain/config/effort.ts';
import { DONE, forkFixture } from '../support/fork.ts';
import { PromptCache } from '../support/model/cache.ts';
import { after, fork, read } from '../support/model/turns.ts';

/** The start of a GIF, which is all that says its size. */
function gif(side: number, bytes = 16) {
  const file = Buffer.alloc(bytes);
  file.write('GIF89a');
  file.writeUInt16LE(side, 6);
  file.writeUInt16LE(10, 8);
  return file;
}

const { forkOf, url } = forkFixture({ 'small.gif': gif(2000), 'wide.gif': gif(2001), 'heavy.gif': gif(10, 900_000) });
const SONNET = { modelId: 'claude-sonnet-5-6', prices: PRICES };

describe('effort', () => {
  test('is the role’s, else the default, else what is usual for the role', () => {
    const of = (text: string) =>
      ['planner', 'tester', 'sorter'].map((role) => effortFor(parseConfig(text).effort, role));
    expect(of('')).toEqual(['high', undefined, 'low']);
    expect(of('effort: {default: medium, tester: max}')).toEqual(['medium', 'max', 'medium']);
    expect(() => of('effort: {tester: most}')).toThrow(/effort.tester.*xhigh/s);
  });

  test.for([
    ['claude-sonnet-5-6', undefined, 'xhigh', 64_000],
    ['claude-fable-5-2', undefined, 'xhigh', 50_000],
    ['claude-haiku-4-5', undefined, undefined, 32_000],
    ['other', ['high', 'low'], 'high', 32_000],
    ['other', ['max'], 'max', 32_000],
  ] as const)('xhigh for %s with the levels %j is sent as %s', async ([modelId, efforts, sent, tokens]) => {
    const prices = { ...PRICES, other: { input: 1, output: 1, efforts } };
    const { run, script } = forkOf(fork(DONE), { modelId, prices, effort: 'xhigh' });
    await run();
    const [{ body }] = script.requests;
    expect([body.output_config?.effort, body.max_tokens]).toEqual([sent, tokens]);
    expect(JSON.stringify(body).includes('"1h"')).toBe(sent === 'xhigh');
  });
});

test.for([
  ['claude-opus-5-6', { cache_read_input_tokens: 1e6 }, 0.2],
  ['claude-opus-5', { cache_read_input_tokens: 1e6 }, 0.5],
  ['claude-sonnet-5-6', { cache_creation_input_tokens: 1e6 }, 2.5],
  ['claude-sonnet-5-6', { cache_creation_input_tokens: 2e6, cache_creation: { ephemeral_1h_input_tokens: 1e6 } }, 6.5],
  ['claude-haiku-5-5', { input_tokens: 100_000, output_tokens: 10_000 }, 0.015],
  ['claude-haiku-5-5', { input_tokens: 100_000, cache_read_input_tokens: 100_000 }, 0.055],
] as const)('%s with %j costs $%d', ([model, used, usd]) => {
  expect(usageOf({ input_tokens: 0, output_tokens: 0, ...used }, priceOf(model, PRICES, false)).usd).toBe(usd);
});

describe('after a refusal', () => {
  const OPUS = { modelId: 'claude-opus-5-6', prices: PRICES };
  const refusing = (refusal, answer) => (request) =>
    request.model === OPUS.modelId ? { stopReason: 'refusal', ...refusal } : answer;

  test.for([
    [{ category: 'cyber' }, 0.021],
    [{ category: 'bio' }, 0.027],
    [{ category: 'cyber', text: 'I would begin by' }, 0.027],
  ] as const)('%j, another model goes on at its own price, also after a takeover', async ([refusal, usd]) => {
    const turns = fork(read('README.md'), refusing(refusal, read('small.gif')), DONE);
    const { run, script, spent, pages } = forkOf(turns, OPUS);
    await run();
    pages.delete('outcome-2');
    await run();
    expect(script.requests.map(({ model }) => model.slice(7))).toEqual(['opus-5-6', 'opus-5-6', 'opus-5', 'opus-5']);
    expect(script.requests[2].messages).toEqual(script.requests[1].messages);
    expect(spent).toMatchObject({ calls: 3, usd });
  });

  test.for([
    ['both refuse', fork({ stopReason: 'refusal' }), {}, 2, 'The model refused the task'],
    ['reasoning was asked for', refusing({ category: 'reasoning_extraction' }, DONE), {}, 1, 'reasoning_extraction'],
    ['the other is not offered', refusing({}, { status: 403 }), {}, 2, /refused the task, so.*claude-opus-5`/],
    ['the other is at another server', refusing({}, DONE), { 'claude-opus-5': {} }, 1, 'The model refused the task'],
  ] as const)('a person is asked when %s', async ([, turns, endpoints, requests, cause]) => {
    const variables = {
      SPRINTWRIGHT_ENDPOINTS: Object.fromEntries(Object.keys(endpoints).map((id) => [id, { url: url() }])),
    };
    const { run, script } = forkOf(turns, { ...OPUS, variables });
    await expect(run()).rejects.toThrow(cause);
    expect(script.requests).toHaveLength(requests);
  });
});

describe('images', () => {
  const times = (count: number, path: string) => Array(count).fill(read(path));

  test.for([
    ['twenty with a wide one', [read('wide.gif')], times(21, 'small.gif'), 20, 2],
    ['no wide one after twenty', times(20, 'small.gif'), [read('wide.gif'), read('small.gif')], 21, 1],
    ['a hundred', times(60, 'small.gif'), times(41, 'small.gif'), 100, 1],
    ['what fits in a request', times(9, 'heavy.gif'), times(3, 'heavy.gif'), 11, 1],
  ] as const)('a conversation shows %s, and says what it leaves out', async ([, first, second, shown, leftOut]) => {
    const { run, script, results } = forkOf(fork([...first], [...second], DONE), SONNET);
    await run();
    const blocks = script.forks()[0].toolResults.flatMap(({ blocks }) => blocks);
    expect(blocks.filter(({ type }) => type === 'image')).toHaveLength(shown);
    expect(results().filter((text) => text.includes('you have not seen it'))).toHaveLength(leftOut);
  });

  test('the size of each format is read', () => {
    const jpeg = Buffer.from('ffd8ffc0001108000a1f41030122000211010311', 'hex');
    expect([gif(8000), gif(8001), jpeg].map((bytes) => Boolean(whyTooLarge(bytes)))).toEqual([false, true, true]);
  });

  test('a budget sets aside an image’s tokens, not its bytes', async () => {
    const reserved: number[] = [];
    const meter = { turns: 9, reserve: async (usd) => void reserved.push(usd), release() {}, record() {} };
    await forkOf(fork(read('heavy.gif'), after({ status: 529 }, DONE)), { ...SONNET, meter }).run();
    expect(reserved[0]).toBeGreaterThan(0.64);
    expect(reserved[2] - reserved[0]).toBeCloseTo(0.013, 2);
  });
});

describe('the cache', () => {
  /** A fork whose requests come at these minutes. Gives what the API would count for each. */
  async function usesAt(cache: PromptCache, minutes: number[], round = '') {
    const uses = [];
    const answer = ({ body, turn }) => {
      uses.push(cache.use(body, minutes[turn]));
      return { calls: [turn === minutes.length - 1 ? DONE : read(`${turn}.txt`)], usage: uses.at(-1) };
    };
    const steady = steadyText('A convention. '.repeat(1000));
    const { run, script } = forkOf(answer, {
      ...SONNET,
      brief: async () => [steady, { type: 'text', text: `${script.match} ${round}` }],
    });
    await run();
    return uses;
  }

  test('has the steady part of a brief for a round that comes half an hour later', async () => {
    const cache = new PromptCache();
    const [first] = await usesAt(cache, [0]);
    const [second] = await usesAt(cache, [30], 'Round 2');
    expect(second.cache_read_input_tokens).toBe(first.cache_creation.ephemeral_1h_input_tokens);
    expect(second.cache_creation_input_tokens).toBeLessThan(50);
  });

  test('loses a conversation to a long command once, and keeps it through the next', async () => {
    const uses = await usesAt(new PromptCache(), [0, 1, 9, 10, 18]);
    const isWhole = uses
      .slice(1)
      .map(
        (use, at) =>
          use.cache_read_input_tokens === uses[at].cache_read_input_tokens + uses[at].cache_creation_input_tokens,
      );
    expect(isWhole).toEqual([true, false, true, true]);
    expect(uses[1].cache_creation.ephemeral_1h_input_tokens).toBe(0);
  });
});
