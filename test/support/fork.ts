import { randomUUID } from 'node:crypto';
import { afterAll, beforeAll, expect } from 'vitest';
import { type Fork, runFork } from '../../src/agent/fork.ts';
import { Journal } from '../../src/agent/journal.ts';
import { ModelVariables, modelOf } from '../../src/settings/model.ts';
import { implementer } from '../../src/workflows/sprint/roles/implementer.ts';
import { type ModelStandIn, startModel } from './model/server.ts';
import { report } from './model/turns.ts';
import { type WorkspaceFixture, workspaceFixture } from './workspace.ts';

export const DONE = report({ summary: 'Done.' });
export const errorWith = (cause: string) => expect.stringMatching(new RegExp(`^error: .*${cause}`, 's'));

/** A model's server and a repository for the tests of one file. */
export function forkFixture(files = {}) {
  let server: ModelStandIn;
  let fixture: WorkspaceFixture;
  let base: string;
  beforeAll(async () => {
    [server, fixture] = await Promise.all([startModel(), workspaceFixture({ limits: { keptFileBytes: 2 ** 20 } })]);
    base = await fixture.commit({ 'README.md': 'A sample.\n', ...files });
  });
  afterAll(async () => {
    await Promise.all([server.close(), fixture.dispose()]);
    expect(server.violations).toEqual([]);
  });

  /** The operator's variables. An object stands for its JSON. */
  function settings(variables = {}): ModelVariables {
    const given = { ANTHROPIC_API_KEY: 'the-operator-s-key', ANTHROPIC_BASE_URL: server.url, ...variables };
    const texts = Object.entries(given).map(([name, value]) => [
      name,
      typeof value === 'object' ? JSON.stringify(value) : value,
    ]);
    return ModelVariables.parse({ SPRINTWRIGHT_RETRY_MS: '1', ...Object.fromEntries(texts) });
  }

  /** One fork, which `run` begins or, the next time, takes up from its journal. */
  function forkOf(turns, { variables, ...changes }: Partial<Fork<unknown>> & { variables?: object } = {}) {
    const brief = randomUUID();
    const { role = implementer } = changes;
    const script = server.script(brief, { [role.name]: turns });
    const pages = new Map<string, Buffer>();
    const journal = new Journal({
      get: async (name) => pages.get(name),
      put: async (name, bytes) => pages.get(name) ?? (pages.set(name, bytes) && bytes),
    });
    const spent = { usd: 0, calls: 0 };
    const run = (signal = new AbortController().signal, variablesNow = variables) =>
      runFork({
        role,
        journal,
        signal,
        model: modelOf(settings(variablesNow)),
        modelId: 'priced',
        prices: { priced: { input: 2, output: 10, window: 100_000 } },
        rules: { testPaths: ['test/**'], protectedPaths: [], testSupport: [] },
        brief: async () => [{ type: 'text', text: brief }],
        meter: {
          turns: 20,
          reserve: async () => {},
          release: async () => {},
          record: async (usage) => void Object.assign(spent, usage),
        },
        open: (files) => fixture.checkout(base, { files, signal }),
        share: async () => {},
        ...changes,
      });
    return {
      run,
      script,
      journal,
      pages,
      spent,
      results: () => script.forks()[0].toolResults.map(({ text, isError }) => (isError ? `error: ${text}` : text)),
      toldAt: (turn: number) =>
        JSON.stringify(script.requests.find((request) => request.turn === turn)?.messages.at(-1)),
    };
  }

  return {
    forkOf,
    settings,
    url: () => server.url,
    fileIn: async (tree: string | undefined, path: string) =>
      (await fixture.repository.readFile(String(tree), path))?.toString(),
  };
}
