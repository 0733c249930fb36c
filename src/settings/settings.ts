import { existsSync, readFileSync } from 'node:fs';
import { access, constants, mkdir } from 'node:fs/promises';
import { availableParallelism, homedir } from 'node:os';
import { join, resolve } from 'node:path';
import { parse } from 'dotenv';
import { z } from 'zod';
import { screenshotUrl } from '../adapters/web/screenshots.ts';
import { PRICES, Prices } from '../agent/model/prices.ts';
import { messageOf, Problem } from '../domain/problem.ts';
import { nearest, typosBetween } from '../domain/text/nearest.ts';
import { fileText } from '../domain/text/text.ts';
import type { Services } from '../workflows/kit/host.ts';
import type { SigningKey } from '../workspace/git/signing.ts';
import { DEFAULT_LIMITS, GIB, type SandboxSettings } from '../workspace/sandbox/settings.ts';
import { ModelVariables, modelOf, modelSecretsOf } from './model.ts';
import { proxySecretsOf } from './proxy.ts';
import { Submodules } from './submodules.ts';
import { address, json, list, port, positive } from './variable-kinds.ts';

const MAX_TYPOS = 3;
const SECRET_NAME = /SECRET|TOKEN|PASSWORD|(API|PRIVATE)_KEY$/;

export const Environment = z.object({
  APP_ID: z.coerce.number('must be the App ID, a number, and not the Client ID').int().positive().optional(),
  PRIVATE_KEY: z.string().optional(),
  PRIVATE_KEY_PATH: z.string().optional(),
  WEBHOOK_SECRET: z.string().optional(),
  WEBHOOK_PATH: z.string().startsWith('/').default('/api/github/webhooks'),
  WEBHOOK_PROXY_URL: address.optional(),
  HOST: z.string().default('localhost'),
  PORT: port.default(3000),
  LOG_LEVEL: z.enum(['trace', 'debug', 'info', 'warn', 'error', 'fatal', 'silent']).default('info'),
  GITHUB_API_URL: address.default('https://api.github.com'),
  ...ModelVariables.shape,
  SPRINTWRIGHT_PUBLIC_URL: address.optional(),
  GITHUB_CLIENT_ID: z.string().optional(),
  GITHUB_CLIENT_SECRET: z.string().optional(),
  SPRINTWRIGHT_OPERATORS: list.transform((logins) => logins.map((login) => login.replace(/^@/, ''))).optional(),
  SPRINTWRIGHT_MONITOR_PORT: port.optional(),
  SPRINTWRIGHT_METRICS_TOKEN: z.string().min(16, 'must have 16 characters or more').optional(),
  SPRINTWRIGHT_REDIS_URL: z
    .string()
    .refine(
      (text) => !text.includes('://') || (/^rediss?:/.test(text) && URL.canParse(text)),
      'must be a redis:// or rediss:// URL, with signs in its password percent-encoded, or a socket’s path',
    )
    .optional(),
  SPRINTWRIGHT_DATA_DIR: z.string().optional(),
  SPRINTWRIGHT_TOOLCHAINS_DIR: z.string().optional(),
  SPRINTWRIGHT_RETENTION_DAYS: z.coerce.number('must be a number').int().min(0).default(90),
  SPRINTWRIGHT_CONCURRENCY: positive.int().default(Math.max(2, availableParallelism())),
  SPRINTWRIGHT_SANDBOX: z.enum(['bubblewrap', 'none']).default('bubblewrap'),
  SPRINTWRIGHT_ALLOWED_HOSTS: list.optional(),
  SPRINTWRIGHT_ALLOWED_OWNERS: list.optional(),
  SPRINTWRIGHT_SUBMODULES: Submodules.optional(),
  SPRINTWRIGHT_SETUP_ENV: json.pipe(z.record(z.string(), z.string())).default({}),
  SPRINTWRIGHT_PRICES: json.pipe(Prices).default({}),
  SPRINTWRIGHT_MAX_USD: positive.optional(),
  SPRINTWRIGHT_MAX_MINUTES: positive.optional(),
  SPRINTWRIGHT_MAX_TURNS: positive.int().optional(),
  SPRINTWRIGHT_MAX_DAILY_USD: positive.optional(),
  SPRINTWRIGHT_MAX_STORE_MIB: positive.default(512),
  SPRINTWRIGHT_MAX_DISK_GIB: positive.default(DEFAULT_LIMITS.diskBytes / GIB),
  SPRINTWRIGHT_MAX_DISK_FILES: positive.int().default(DEFAULT_LIMITS.diskFiles),
  SPRINTWRIGHT_SIGNING_KEY: z.string().optional(),
  SPRINTWRIGHT_SIGNING_AUTHOR: z
    .string()
    .regex(/^[^<>]+ <[^<>]+>$/, 'must be Name <address>')
    .optional(),
  SPRINTWRIGHT_LOCK_MS: positive.int().default(30_000),
  SPRINTWRIGHT_UPKEEP_MS: positive.int().default(300_000),
});
export type Environment = z.infer<typeof Environment>;

/** Only for commands that are not run inside a repository that is being worked on. */
export function loadDotEnv(): void {
  if (!existsSync('.env')) return;
  // Node 20's own parser drops the variable after a line of spaces.
  const values = parse(fileText(readDotEnv(), '.env'));
  if (values.NODE_EXTRA_CA_CERTS && !process.env.NODE_EXTRA_CA_CERTS) {
    console.error('Node reads NODE_EXTRA_CA_CERTS as it starts, before .env. Set it in the environment.');
  }
  for (const [name, value] of Object.entries(values)) process.env[name] ||= value;
}

function readDotEnv(): string {
  try {
    return readFileSync('.env', 'utf8');
  } catch (error) {
    throw new Problem(`Cannot read .env (${messageOf(error)}). Make it a file that this user can read.`);
  }
}

/** A misspelt name would otherwise leave its default in force, unnoticed. */
function warnOfSlips(names: string[]): void {
  const known = Object.keys(Environment.shape);
  for (const name of names.filter((each) => each.startsWith('SPRINTWRIGHT_') && !known.includes(each))) {
    const meant = nearest(name, known);
    if (meant && typosBetween(name, meant) <= MAX_TYPOS) console.error(`${name} is ignored. Did you mean ${meant}?`);
  }
}

function read(isWanted: (name: string) => boolean): Environment {
  const given = Object.entries(process.env).filter(([name, value]) => isWanted(name) && value?.trim());
  warnOfSlips(given.map(([name]) => name));
  const { data, error } = Environment.safeParse(
    Object.fromEntries(given.map(([name, value]) => [name, value?.trim()])),
  );
  if (data) return data;
  throw new Problem(error.issues.map(({ path, message }) => `${path.join('.')} is wrong: ${message}.`).join('\n'));
}

export const readEnvironment = (): Environment => read(() => true);

/** In a developer's shell, `PORT`, `APP_ID` and `LOG_LEVEL` belong to their own project. */
export const readLocalEnvironment = (): Environment =>
  read((name) => name.startsWith('SPRINTWRIGHT_') || name in ModelVariables.shape);

/** The values that no log may show. */
export function secretsOf(env: Environment): string[] {
  const named = Object.entries(process.env).filter(([name]) => SECRET_NAME.test(name));
  const passwords = Object.values(process.env).map((value) => /^\w+:\/\/[^/:]*:(.+)@/.exec(value ?? '')?.[1]);
  const all = [...named.map(([, value]) => value), ...passwords, ...Object.values(env.SPRINTWRIGHT_SETUP_ENV)];
  return [...all, ...modelSecretsOf(env), ...proxySecretsOf(process.env), env.WEBHOOK_PROXY_URL].flatMap(
    (value) => value?.trim() || [],
  );
}

export const dataDirOf = (env: Pick<Environment, 'SPRINTWRIGHT_DATA_DIR'>): string =>
  resolve(
    env.SPRINTWRIGHT_DATA_DIR ?? join(process.env.XDG_DATA_HOME || join(homedir(), '.local/share'), 'sprintwright'),
  );

export async function makeDataDir(env: Environment): Promise<string> {
  const folder = dataDirOf(env);
  try {
    await mkdir(folder, { recursive: true, mode: 0o700 });
    await access(folder, constants.W_OK);
    return folder;
  } catch (error) {
    throw new Problem(`Cannot write in the data folder (${messageOf(error)}). Set SPRINTWRIGHT_DATA_DIR to another.`);
  }
}

export const sandboxOf = (env: Environment): SandboxSettings => ({
  mode: env.SPRINTWRIGHT_SANDBOX,
  allowedHosts: env.SPRINTWRIGHT_ALLOWED_HOSTS,
  hostEnv: process.env,
  setupEnv: env.SPRINTWRIGHT_SETUP_ENV,
  toolchainsDir: resolve(env.SPRINTWRIGHT_TOOLCHAINS_DIR ?? join(dataDirOf(env), 'toolchains')),
  limits: { diskBytes: env.SPRINTWRIGHT_MAX_DISK_GIB * GIB, diskFiles: env.SPRINTWRIGHT_MAX_DISK_FILES },
});

export function servicesOf(env: Environment): Services {
  const publicUrl = env.SPRINTWRIGHT_PUBLIC_URL;
  return {
    linkTo: (runId, blob) => publicUrl && screenshotUrl(publicUrl, runId, blob),
    model: modelOf(env),
    prices: { ...PRICES, ...env.SPRINTWRIGHT_PRICES },
    ceilings: {
      usd: env.SPRINTWRIGHT_MAX_USD,
      minutes: env.SPRINTWRIGHT_MAX_MINUTES,
      turns: env.SPRINTWRIGHT_MAX_TURNS,
      dailyUsd: env.SPRINTWRIGHT_MAX_DAILY_USD,
    },
    storeBytes: env.SPRINTWRIGHT_MAX_STORE_MIB * 2 ** 20,
  };
}

export function signingKeyOf({
  SPRINTWRIGHT_SIGNING_KEY: path,
  SPRINTWRIGHT_SIGNING_AUTHOR: author,
}: Environment): SigningKey | undefined {
  if (!path) return undefined;
  if (!existsSync(path))
    throw new Problem(`SPRINTWRIGHT_SIGNING_KEY names ${path}, which does not exist. Give an SSH private key’s path.`);
  const [name, email] = author?.slice(0, -1).split(' <') ?? [];
  if (!name || !email)
    throw new Problem(
      'Set SPRINTWRIGHT_SIGNING_AUTHOR to the `Name <address>` of the account that has the signing key.',
    );
  return { path: resolve(path), author: { name, email } };
}
