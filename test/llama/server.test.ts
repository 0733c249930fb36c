import { describe, expect, test } from 'vitest';
import { checkModelExtras, modelOf } from '../../src/settings/model.ts';
import { implementer } from '../../src/workflows/sprint/roles/implementer.ts';
import { forkFixture } from '../support/fork.ts';
import { fork } from '../support/model/turns.ts';

// Needs a running server. For SmolLM2-360M-Instruct, whose own template has no place for tools:
//   llama-server -m MODEL.gguf -c 2048 -np 1 --temp 0 --api-key local-key --chat-template-file test/fixtures/llama/tools.jinja
const url = process.env.LLAMA_SERVER_URL;

describe.for(['chat', 'responses', 'messages'])('llama.cpp’s server, by its %s API', { timeout: 600_000 }, (api) => {
  const { forkOf, settings } = forkFixture();
  const at = (key = 'local-key') => ({ SPRINTWRIGHT_ENDPOINTS: { local: { url, api, key } } });
  const forkWith = (text: string, more = {}) =>
    forkOf(fork(), {
      role: { ...implementer, prompt: 'You do as you are told.', hasNoCheckout: true },
      modelId: 'local',
      effort: 'low',
      prices: { local: { input: 0, output: 0, maxOutput: 60, efforts: ['low'] } },
      brief: async () => [{ type: 'text', text }],
      variables: at(),
      ...more,
    });

  test('passes the checks, and names a wrong key', async () => {
    expect(await checkModelExtras(settings(at()))).toBe('local answers at its own address.');
    await modelOf(settings(at())).knock('local');
    await expect(checkModelExtras(settings(at('another-key')))).rejects.toThrow('its `key` in');
  });

  test('carries a fork through a call, its result and a report', async () => {
    const objection = ({ summary }) => (summary === 'Pears' ? undefined : 'Call report with the summary "Pears".');
    const { run, spent } = forkWith('Call report with the summary "Apples".', { objection });
    expect((await run()).report).toMatchObject({ summary: 'Pears' });
    expect(spent.calls).toBe(2);
    expect(spent.cache_read_tokens).toBeGreaterThan(500);
  });

  test('refuses a prompt that is too long at once, with the cure', async () => {
    await expect(forkWith('word '.repeat(5000)).run()).rejects.toThrow('a larger context');
  });
});
