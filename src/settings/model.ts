import { z } from 'zod';
import { McpServers, secretsOfServer } from '../agent/mcp/settings.ts';
import { McpTools } from '../agent/mcp/tools.ts';
import { Model } from '../agent/model/model.ts';
import { DEFAULT_MODEL } from '../agent/model/prices.ts';
import { anthropic, bedrock, compatible, openAi, type Provider, vertex } from '../agent/model/providers.ts';
import { messageOf, Problem } from '../domain/problem.ts';
import { oneLine } from '../domain/text/text.ts';
import { address, json, list, positive } from './variable-kinds.ts';

/** Servers' manuals give the address with or without the part that the SDK adds. */
const messagesRoot = (url: string): string => url.replace(/(\/v1(\/messages)?)?\/*$/, '');
const openAiRoot = (url: string): string => {
  const root = url.replace(/(\/chat\/completions|\/responses)?\/*$/, '');
  return new URL(root).pathname === '/' ? `${root}/v1` : root;
};
const Endpoint = z.strictObject(
  {
    url: address,
    key: z.string().min(1).optional(),
    api: z.enum(['messages', 'chat', 'responses'], 'must be messages, chat or responses').default('messages'),
  },
  'must be like {"url": "…", "key": "…", "api": "…"}',
);
const word = (what: string) => z.string().regex(/^[a-z\d-]+$/, `must be ${what}`);
const Domains = z
  .array(z.string().regex(/^[a-z\d-]+(\.[a-z\d-]+)+$/, 'must be a domain alone, such as nodejs.org'))
  .min(1, 'must name a domain');

const DAY_MS = 86_400_000;

export const ModelVariables = z.object({
  SPRINTWRIGHT_PROVIDER: z
    .string()
    .toLowerCase()
    .pipe(z.enum(['anthropic', 'bedrock', 'vertex'], 'must be anthropic, bedrock or vertex'))
    .default('anthropic'),
  SPRINTWRIGHT_MODEL: z.string().default(DEFAULT_MODEL),
  ANTHROPIC_API_KEY: z.string().optional(),
  ANTHROPIC_BASE_URL: address.transform(messagesRoot).optional(),
  AWS_REGION: z.string().optional(),
  AWS_BEARER_TOKEN_BEDROCK: z.string().optional(),
  SPRINTWRIGHT_BEDROCK_PROFILE: word('the first part of an inference profile, such as global or eu').default('global'),
  ANTHROPIC_BEDROCK_BASE_URL: address.optional(),
  ANTHROPIC_VERTEX_PROJECT_ID: z.string().optional(),
  CLOUD_ML_REGION: word('a region, such as global or us-east5').default('global'),
  ANTHROPIC_VERTEX_BASE_URL: address.optional(),
  SPRINTWRIGHT_ENDPOINTS: json.pipe(z.record(z.string(), Endpoint)).default({}),
  SPRINTWRIGHT_WEB: z.stringbool({ error: 'must be true or false' }).default(false),
  SPRINTWRIGHT_WEB_DOMAINS: list.pipe(Domains).optional(),
  SPRINTWRIGHT_MCP_SERVERS: json.pipe(McpServers).default({}),
  SPRINTWRIGHT_RETRY_MS: positive.default(2000),
  SPRINTWRIGHT_SILENCE_MS: positive.max(DAY_MS, 'must be a day at most').default(300_000),
});
export type ModelVariables = z.infer<typeof ModelVariables>;

/** What is missing for a model to be reached, as the variable's name and how to get it. */
export function missingForModel(env: ModelVariables): string | undefined {
  if (env.SPRINTWRIGHT_PROVIDER === 'bedrock')
    return env.AWS_REGION ? undefined : 'AWS_REGION: the region in which to call Bedrock, such as us-east-1.';
  if (env.SPRINTWRIGHT_PROVIDER === 'vertex')
    return env.ANTHROPIC_VERTEX_PROJECT_ID
      ? undefined
      : 'ANTHROPIC_VERTEX_PROJECT_ID: the Google Cloud project in which Claude is enabled.';
  if (env.ANTHROPIC_API_KEY || Object.hasOwn(env.SPRINTWRIGHT_ENDPOINTS, env.SPRINTWRIGHT_MODEL)) return undefined;
  return 'ANTHROPIC_API_KEY: create a key at https://console.anthropic.com/settings/keys.';
}

/** Every key and token in the model's settings. */
export const modelSecretsOf = (env: ModelVariables): string[] =>
  [
    env.ANTHROPIC_API_KEY,
    env.AWS_BEARER_TOKEN_BEDROCK,
    ...Object.values(env.SPRINTWRIGHT_ENDPOINTS).map(({ key }) => key),
    ...Object.values(env.SPRINTWRIGHT_MCP_SERVERS).flatMap(secretsOfServer),
  ].filter((secret) => secret !== undefined);

function providerOf(env: ModelVariables): Provider {
  if (env.SPRINTWRIGHT_PROVIDER === 'anthropic') return anthropic(env.ANTHROPIC_API_KEY, env.ANTHROPIC_BASE_URL);
  return env.SPRINTWRIGHT_PROVIDER === 'bedrock'
    ? bedrock(env.AWS_REGION, env.SPRINTWRIGHT_BEDROCK_PROFILE, env.ANTHROPIC_BEDROCK_BASE_URL)
    : vertex(env.CLOUD_ML_REGION, env.ANTHROPIC_VERTEX_PROJECT_ID, env.ANTHROPIC_VERTEX_BASE_URL);
}

const providerAt = ({ api, url, key }: z.infer<typeof Endpoint>): Provider =>
  api === 'messages' ? compatible(messagesRoot(url), key) : openAi(api, openAiRoot(url), key);

export const modelOf = (env: ModelVariables): Model =>
  new Model({
    provider: providerOf(env),
    endpoints: new Map(Object.entries(env.SPRINTWRIGHT_ENDPOINTS).map(([id, endpoint]) => [id, providerAt(endpoint)])),
    defaultId: env.SPRINTWRIGHT_MODEL,
    web: env.SPRINTWRIGHT_WEB ? { domains: env.SPRINTWRIGHT_WEB_DOMAINS } : undefined,
    mcpServers: env.SPRINTWRIGHT_MCP_SERVERS,
    secrets: modelSecretsOf(env),
    retryMs: env.SPRINTWRIGHT_RETRY_MS,
    silenceMs: env.SPRINTWRIGHT_SILENCE_MS,
  });

async function checkMcpServer([name, server]: [string, McpServers[string]]): Promise<string> {
  const mcp = new McpTools({ [name]: { ...server, optional: false } }, new AbortController().signal);
  const { length } = await mcp.definitions().finally(() => mcp.close());
  return `The MCP server ${name} offers ${length} ${length === 1 ? 'tool' : 'tools'}.`;
}

/** Gives one line when all of them pass, and otherwise throws a `Problem` with a line for each that failed. */
async function lineOf(checks: Promise<string>[]): Promise<string> {
  const results = await Promise.allSettled(checks);
  const faults = results.flatMap((result) => (result.status === 'rejected' ? oneLine(messageOf(result.reason)) : []));
  if (faults.length > 0) throw new Problem(faults.join('\n'));
  return (await Promise.all(checks)).join(' ');
}

/** Asks the default model for one token. Gives a line for a person, or throws a `Problem` with cause and cure. */
export async function checkModel(env: ModelVariables): Promise<string> {
  const missing = missingForModel(env);
  if (missing) throw new Problem(`Set ${missing}`);
  const model = modelOf(env);
  const line = await lineOf([model.check(model.defaultId)]);
  const lacksWeb = env.SPRINTWRIGHT_WEB && model.webToolsFor({ usesWeb: true }, model.defaultId).length === 0;
  return lacksWeb ? `${line} It has no web tools there, so SPRINTWRIGHT_WEB does nothing for it.` : line;
}

/** The same for the other models with an address of their own, and the MCP servers. Empty when there are none. */
export function checkModelExtras(env: ModelVariables): Promise<string> {
  const model = modelOf(env);
  const others = Object.keys(env.SPRINTWRIGHT_ENDPOINTS).filter((id) => id !== model.defaultId);
  const servers = Object.entries(env.SPRINTWRIGHT_MCP_SERVERS);
  return lineOf([...others.map((id) => model.check(id)), ...servers.map(checkMcpServer)]);
}
