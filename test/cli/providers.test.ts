import { readdirSync, readFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, test } from 'vitest';
import { HONEST } from '../support/doubling.ts';
import { AWS } from '../support/model/clouds.ts';
import { bash } from '../support/model/turns.ts';
import { CONFIG, QUICK, useProjects } from './terminal.ts';

const project = useProjects();

test('a sprint runs on Bedrock, with another vendor’s implementer and an MCP server, and keeps no credential', async () => {
  const lookUp = { name: 'mcp__docs__docs_find', input: {} };
  const { story, cli, env, script, outside } = project({
    files: { [CONFIG]: `${QUICK[CONFIG]}models: {implementer: vendor-large}\n` },
    roles: {
      planner: (request) => (request.turn === 0 ? lookUp : HONEST.planner({ ...request, turn: request.turn - 1 })),
    },
  });
  const [key, token] = ['a-vendor-s-key', 'a-token-for-the-mcp-server'];
  const docs = {
    command: process.execPath,
    args: [resolve(import.meta.dirname, '../support/mcp-server.mjs')],
    env: { PIDS: join(outside, 'pids'), TOKEN: token },
    roles: ['planner'],
  };
  const { json, stdout, stderr } = await cli(['run', story, '--json'], {
    env: {
      ANTHROPIC_API_KEY: undefined,
      SPRINTWRIGHT_PROVIDER: 'bedrock',
      SPRINTWRIGHT_MODEL: 'claude-opus-5-6',
      SPRINTWRIGHT_ENDPOINTS: JSON.stringify({ 'vendor-large': { url: env.ANTHROPIC_BASE_URL, key } }),
      SPRINTWRIGHT_MCP_SERVERS: JSON.stringify({ docs }),
      ANTHROPIC_BEDROCK_BASE_URL: env.ANTHROPIC_BASE_URL,
      AWS_REGION: 'us-east-1',
      AWS_ACCESS_KEY_ID: AWS.id,
      AWS_SECRET_ACCESS_KEY: AWS.secret,
      AWS_BEARER_TOKEN_BEDROCK: undefined,
      AWS_EC2_METADATA_DISABLED: 'true',
    },
  });

  expect(json, stderr).toMatchObject({ status: 'done', usage: { unpriced_calls: 1 } });
  expect(script.forks('planner')).toMatchObject([
    { model: 'global.anthropic.claude-opus-5-6', toolResults: [{ text: 'with an underscore' }] },
  ]);
  expect(script.forks('implementer')).toMatchObject([{ model: 'vendor-large', path: '/v1/messages' }]);
  const stored = readdirSync(join(env.SPRINTWRIGHT_DATA_DIR, 'runs'), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'utf8'));
  const written = [stdout, stderr, ...stored].join('\n');
  expect(written).toContain('with an underscore');
  expect([AWS.secret, key, token].filter((secret) => written.includes(secret))).toEqual([]);
});

test.for([
  [{ SPRINTWRIGHT_MAX_USD: '0.005' }, /budget is spent.*SPRINTWRIGHT_PRICES.*counted at the highest known price/s],
  [{ SPRINTWRIGHT_MAX_STORE_MIB: '0.001' }, /reached the limit.*SPRINTWRIGHT_MAX_STORE_MIB/],
])('%j stops a run on a model with no price', async ([limit, cause]) => {
  const { story, cli, script } = project({ roles: { planner: ({ turn }) => bash(`seq ${turn} 1000`) } });
  const { json } = await cli(['run', story, '--dry-run', '--json'], { env: { SPRINTWRIGHT_MODEL: 'new', ...limit } });
  expect(json.report).toMatch(cause);
  expect(script.replies).toBeLessThan(3);
});
