import { mkdtemp } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { type GitHubStandIn, startGitHub } from './github/server.ts';
import { type ModelStandIn, startModel } from './model/server.ts';
import { type Env, type Running, startProgram } from './program.ts';
import { scriptSorter } from './sorting.ts';
import { TOOLCHAINS_DIR } from './toolchains.ts';

export const envFor = (github: GitHubStandIn, modelUrl: string, dataDir: string): Env => ({
  APP_ID: String(github.app.id),
  PRIVATE_KEY: github.app.privateKey,
  WEBHOOK_SECRET: github.app.webhookSecret,
  GITHUB_API_URL: github.apiUrl,
  HOST: '127.0.0.1',
  PORT: '0',
  ANTHROPIC_API_KEY: 'a-key-for-the-stand-in',
  ANTHROPIC_BASE_URL: modelUrl,
  SPRINTWRIGHT_DATA_DIR: dataDir,
  SPRINTWRIGHT_TOOLCHAINS_DIR: TOOLCHAINS_DIR,
  SPRINTWRIGHT_ALLOWED_OWNERS: 'acme',
  SPRINTWRIGHT_CONCURRENCY: '6',
  SPRINTWRIGHT_RETRY_MS: '5',
});

export interface Stage {
  github: GitHubStandIn;
  model: ModelStandIn;
  sorter: ReturnType<typeof scriptSorter>;
  app: Running;
  env: Env;
  dataDir: string;
  close(): Promise<void>;
}

/** The real App, with its own Redis and sandbox, between the two stand-ins. */
export async function startStage(overrides: Env = {}): Promise<Stage> {
  const [github, model, dataDir] = await Promise.all([startGitHub(), startModel(), mkdtemp(join(tmpdir(), 'stage-'))]);
  const env = { ...envFor(github, model.url, dataDir), ...overrides };
  const app = await startProgram(['serve'], env, dataDir);
  github.deliverTo(app.url);
  return {
    github,
    model,
    sorter: scriptSorter(model),
    app,
    env,
    dataDir,
    async close() {
      await app.stop();
      await Promise.all([github.close(), model.close(), removeFolder(dataDir)]);
    },
  };
}
