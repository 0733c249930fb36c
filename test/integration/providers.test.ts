import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeEach, describe, expect, test, vi } from 'vitest';
import { ModelUnavailable } from '../../src/agent/failure.ts';
import { PRICES } from '../../src/agent/model/prices.ts';
import { parseConfig } from '../../src/domain/config/config.ts';
import { checkModel, checkModelExtras, missingForModel, modelOf } from '../../src/settings/model.ts';
import { implementer } from '../../src/workflows/sprint/roles/implementer.ts';
import { DONE, forkFixture } from '../support/fork.ts';
import { AWS, GOOGLE } from '../support/model/clouds.ts';
import { startModel } from '../support/model/server.ts';
import { after, bash, fetchPage, fork, read, search } from '../support/model/turns.ts';

const { forkOf, settings, url } = forkFixture();
const SONNET = { modelId: 'claude-sonnet-5-6', prices: PRICES };
const REFUSAL = { stopReason: 'refusal' } as const;
const researcher = { ...implementer, name: 'researcher', usesWeb: true };
const folder = mkdtempSync(join(tmpdir(), 'providers-'));

/** Both clouds' SDKs get explicit credentials, and may not look for others at a metadata address. */
beforeEach(() => {
  const [subject, credentials] = [join(folder, 'subject'), join(folder, 'google.json')];
  writeFileSync(subject, GOOGLE.subject);
  writeFileSync(
    credentials,
    JSON.stringify({
      type: 'external_account',
      audience: 'the-stand-in',
      subject_token_type: 'urn:ietf:params:oauth:token-type:jwt',
      token_url: `${url()}/token`,
      credential_source: { file: subject },
    }),
  );
  const variables = {
    AWS_ACCESS_KEY_ID: AWS.id,
    AWS_SECRET_ACCESS_KEY: AWS.secret,
    AWS_SESSION_TOKEN: undefined,
    AWS_BEARER_TOKEN_BEDROCK: undefined,
    AWS_EC2_METADATA_DISABLED: 'true',
    GOOGLE_APPLICATION_CREDENTIALS: credentials,
    GOOGLE_CLOUD_PROJECT: 'shop',
    METADATA_SERVER_DETECTION: 'none',
    GCE_METADATA_IP: url(),
    ANTHROPIC_CUSTOM_HEADERS: undefined,
    NO_PROXY: '127.0.0.1',
  };
  for (const [name, value] of Object.entries(variables)) vi.stubEnv(name, value);
});
afterAll(() => {
  vi.unstubAllEnvs();
  rmSync(folder, { recursive: true });
});

const onBedrock = (more = {}) => ({
  SPRINTWRIGHT_PROVIDER: 'bedrock',
  AWS_REGION: 'eu-west-1',
  ANTHROPIC_BEDROCK_BASE_URL: url(),
  ...more,
});
const onVertex = (more = {}) => ({
  SPRINTWRIGHT_PROVIDER: 'vertex',
  ANTHROPIC_VERTEX_PROJECT_ID: 'shop',
  ANTHROPIC_VERTEX_BASE_URL: `${url()}/v1`,
  ...more,
});
const failureOf = (work: Promise<unknown>) =>
  work.then(
    () => expect.unreachable(),
    (error) => error,
  );

/** An address at which a server of ours listened a moment ago. */
async function deadAddress() {
  const server = await startModel();
  await server.close();
  return server.url;
}

describe('the clouds', () => {
  test.for([
    ['Bedrock', onBedrock, '/model/global.anthropic.claude-sonnet-5-6/invoke-with-response-stream'],
    [
      'Vertex AI',
      onVertex,
      '/v1/projects/shop/locations/global/publishers/anthropic/models/claude-sonnet-5-6:streamRawPredict',
    ],
  ] as const)('a fork runs on %s, priced and cached, with no credential in its sandbox', async ([name, on, path]) => {
    const turns = fork(bash('env; cat README.md'), after({ overloadInStream: true }, DONE));
    const { run, script, results, spent } = forkOf(turns, { ...SONNET, variables: on() });
    expect((await run()).report).toEqual({ summary: 'Done.' });
    expect(results()[0]).toContain('A sample.');
    expect(results()[0]).not.toMatch(/AWS_|GOOGLE_|ANTHROPIC_/);
    expect(script.requests.map((request) => request.path)).toEqual([path, path, path]);
    expect(script.requests[2].messages.at(-1).content.at(-1).cache_control).toEqual({ type: 'ephemeral' });
    expect(JSON.stringify(script.requests)).not.toContain('the-operator-s-key');
    expect(spent.usd).toBe(0.006);
    expect(await checkModel(settings(on()))).toBe(`claude-sonnet-5-6 answers at ${name}.`);
  });

  test('Bedrock takes an API key, a regional profile, or its own id', async () => {
    vi.stubEnv('AWS_BEARER_TOKEN_BEDROCK', AWS.bearer);
    const variables = onBedrock({ SPRINTWRIGHT_BEDROCK_PROFILE: 'eu' });
    for (const [modelId, sent] of [
      ['claude-sonnet-5-6', 'eu.anthropic.claude-sonnet-5-6'],
      ['us.anthropic.claude-sonnet-5-6', 'us.anthropic.claude-sonnet-5-6'],
    ]) {
      const { run, script, spent } = forkOf(fork(DONE), { ...SONNET, modelId, variables });
      await run();
      expect(script.requests).toMatchObject([{ model: sent, headers: { authorization: `Bearer ${AWS.bearer}` } }]);
      expect(spent.usd).toBe(0.0033);
    }
  });

  test.for(Object.keys(PRICES))('Bedrock knows the ids of %s and of its fallback', async (modelId) => {
    const answer = ({ model }) => (model.endsWith(modelId) && modelId !== 'claude-sonnet-5' ? REFUSAL : DONE);
    const { run, spent } = forkOf(answer, { modelId, prices: PRICES, variables: onBedrock() });
    await run();
    expect(spent).toMatchObject({ calls: 1, unpriced_calls: 0 });
  });

  test('a price is found under a cloud’s form of the id', () => {
    const inputPrice = (variables, id: string) => modelOf(settings(variables)).priceOf(id, PRICES)?.input;
    expect(inputPrice(onVertex(), 'claude-opus-5@20260101')).toBe(5);
    expect(inputPrice(onVertex({ CLOUD_ML_REGION: 'us-east5' }), 'claude-opus-5')).toBe(5.5);
    expect(
      inputPrice(onBedrock(), 'arn:aws:bedrock:eu-west-1:1:inference-profile/global.anthropic.claude-opus-5'),
    ).toBe(5);
  });

  test('a model with no price counts at the highest, and an unknown window as 200,000 tokens', () => {
    const prices = { ...PRICES, wordy: { input: 1, output: 60 }, 'claude-sonnet-5': { input: 1, output: 5 } };
    const priceOf = (id: string) => modelOf(settings()).priceOf(id, prices);
    for (const id of ['claude-opus-5-9', 'constructor'])
      expect(priceOf(id)).toMatchObject({ input: 10, output: 60, window: 200_000, isAssumed: true });
    expect(priceOf('wordy')).toMatchObject({ input: 1, output: 60, window: 200_000, isAssumed: false });
    expect(priceOf('claude-sonnet-5')).toMatchObject({ input: 1, window: 1_000_000 });
  });

  test('wrong credentials are named', async () => {
    vi.stubEnv('AWS_SECRET_ACCESS_KEY', 'a-mistyped-secret');
    await expect(checkModel(settings(onBedrock()))).rejects.toThrow(/403 .* check the AWS credentials/);
    writeFileSync(join(folder, 'subject'), 'an-expired-token');
    await expect(checkModel(settings(onVertex()))).rejects.toThrow(/invalid_grant.* the Google credentials/);
  });

  test('each provider asks for its own settings alone', () => {
    const missing = (variables) => missingForModel(settings({ ANTHROPIC_API_KEY: undefined, ...variables }));
    expect([missing(onBedrock()), missing(onVertex())]).toEqual([undefined, undefined]);
    expect(missing({ SPRINTWRIGHT_PROVIDER: 'Bedrock' })).toMatch(/^AWS_REGION: /);
    expect(missing({ SPRINTWRIGHT_PROVIDER: 'vertex' })).toMatch(/^ANTHROPIC_VERTEX_PROJECT_ID: /);
    expect(missing({})).toMatch(/^ANTHROPIC_API_KEY: /);
    expect(missing({ SPRINTWRIGHT_MODEL: 'local', SPRINTWRIGHT_ENDPOINTS: { local: { url: url() } } })).toBeUndefined();
  });
});

describe('a model with an address of its own', () => {
  test.for([
    ['a-vendor-s-key', '/v1/'],
    [undefined, '/v1/messages'],
  ])('gets its key (%s), and nothing that is meant for the provider', async ([key, suffix]) => {
    vi.stubEnv('ANTHROPIC_CUSTOM_HEADERS', 'x-gateway: the-operator-s-gateway-key');
    const variables = {
      ANTHROPIC_BASE_URL: await deadAddress(),
      SPRINTWRIGHT_ENDPOINTS: { other: { url: url() + suffix, key } },
    };
    const { run, script, spent } = forkOf(fork(DONE), { modelId: 'other', variables });
    await run();
    expect(script.requests[0].headers).toMatchObject({
      authorization: `Bearer ${key ?? 'none'}`,
      'x-api-key': key ?? 'none',
    });
    expect(JSON.stringify(script.requests)).not.toContain('the-operator-s');
    expect(spent).toMatchObject({ usd: 0.003, unpriced_calls: 1, assumed_usd: 0.003 });
  });

  test('is unavailable when it is down, or refuses, and its key is not repeated', async () => {
    const endpoints = { down: { url: await deadAddress() }, rude: { url: url(), key: 'a-vendor-s-key' } };
    const variables = { SPRINTWRIGHT_ENDPOINTS: endpoints };
    const refusal = fork({ status: 401, message: 'Unknown key a-vendor-s-key' });
    const [down, rude] = await Promise.all(
      ['down', 'rude'].map((modelId) => failureOf(forkOf(refusal, { modelId, variables }).run())),
    );
    expect([down, rude]).toEqual([expect.any(ModelUnavailable), expect.any(ModelUnavailable)]);
    expect(down.message).toMatch(/7 attempts.*ECONNREFUSED.*its `url` in `SPRINTWRIGHT_ENDPOINTS`/s);
    expect(rude.message).toMatch(/Unknown key.*its `key` in `SPRINTWRIGHT_ENDPOINTS`/s);
    expect(rude.message).not.toContain('a-vendor-s-key');
    await expect(checkModelExtras(settings(variables))).rejects.toThrow(/^The model `down` gave no answer: [^\n]*$/);
  });

  test('leaves no way to another, when the operator gave no key for the provider', async () => {
    const { run, script } = forkOf(fork(DONE), { variables: { ANTHROPIC_API_KEY: undefined } });
    await expect(run()).rejects.toThrow('`ANTHROPIC_API_KEY` is not set');
    expect(script.requests).toEqual([]);
  });

  test('cannot be set up by a repository', async () => {
    expect(() => parseConfig(`models:\n  default:\n    url: ${url()}\n`)).toThrow('models.default');
    const modelId = await deadAddress();
    const { run, script } = forkOf(fork(DONE), { modelId });
    await run();
    expect(script.requests).toMatchObject([{ model: modelId, path: '/v1/messages' }]);
  });

  test.for([
    [{}, 32_000],
    [{ window: 8192 }, 2048],
    [{ window: 128_000, maxOutput: 8192 }, 8192],
  ] as const)('with %j is asked for at most %i tokens', async ([limits, tokens]) => {
    const { run, script } = forkOf(fork(DONE), { prices: { priced: { input: 0, output: 0, ...limits } } });
    await run();
    expect(script.requests[0].body.max_tokens).toBe(tokens);
  });
});

describe('the web', () => {
  const WEB = { SPRINTWRIGHT_WEB: 'true' };
  async function offered(role, variables) {
    const { run, script } = forkOf(fork(DONE), { ...SONNET, role, variables });
    await run();
    return script.requests[0].tools.filter(({ type }) => type);
  }

  test('is for roles that use it, where the operator allows it and the provider has it', async () => {
    expect(await offered(researcher, {})).toEqual([]);
    expect(await offered(implementer, WEB)).toEqual([]);
    expect(await offered(researcher, { ...WEB, SPRINTWRIGHT_WEB_DOMAINS: 'nodejs.org, Docs.rs' })).toMatchObject([
      { name: 'web_search', allowed_domains: ['nodejs.org', 'docs.rs'] },
      { name: 'web_fetch', allowed_domains: ['nodejs.org', 'docs.rs'] },
    ]);
    expect(await offered(researcher, onVertex(WEB))).toMatchObject([{ name: 'web_search' }]);
    expect(await offered(researcher, onBedrock(WEB))).toEqual([]);
    expect(await offered(researcher, { ...WEB, SPRINTWRIGHT_ENDPOINTS: { [SONNET.modelId]: { url: url() } } })).toEqual(
      [],
    );
    expect(await checkModel(settings(onBedrock(WEB)))).toContain('no web tools there');
    expect(() => settings({ SPRINTWRIGHT_WEB_DOMAINS: 'https://nodejs.org' })).toThrow('a domain alone');
  });

  test('goes on through pauses and a takeover, keeps its results, and pays for each search', async () => {
    const pause = (query: string) => ({ web: [search(query)], stopReason: 'pause_turn' as const });
    const turns = fork(
      ...[...'abcdefg'].map(pause),
      { web: [fetchPage('https://example.com/')], calls: [read('README.md')] },
      DONE,
    );
    const { run, pages, spent, journal } = forkOf(turns, { role: researcher, variables: WEB });
    await run();
    for (const name of [...pages.keys()]) if (/-[3-9]$/.test(name)) pages.delete(name);
    await run();
    const blocks = (await journal.exchanges()).flatMap(({ reply }) => reply.content);
    expect(blocks.filter(({ type }) => type === 'web_search_tool_result')).toHaveLength(7);
    expect(JSON.stringify(blocks)).toContain('The text of https://example.com/');
    expect(spent).toMatchObject({ calls: 9, usd: 0.097 });
  });

  test('takes a warning inside a tool result while a search waits', async () => {
    const turns = fork({ web: [search('a')], calls: [read('README.md')], usage: { input_tokens: 51_000 } }, DONE);
    const { run, results } = forkOf(turns, { role: researcher, variables: WEB });
    await run();
    expect(results()).toEqual([expect.stringMatching(/A sample.*`handover`/s)]);
  });

  test('does not take the sum of its readings for a full context', async () => {
    const turns = fork({ web: [...'abcd'].map(search), usage: { input_tokens: 80_000 } }, DONE);
    const { run, toldAt } = forkOf(turns, { role: researcher, variables: WEB });
    await run();
    expect(toldAt(1)).toContain('Finish with a call');
    expect(toldAt(1)).not.toContain('`handover`');
  });
});
