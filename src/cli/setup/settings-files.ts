import { existsSync } from 'node:fs';
import { access, constants, open, readFile, writeFile } from 'node:fs/promises';
import { resolve } from 'node:path';
import type { Registered } from '../../adapters/github/manifest.ts';
import { messageOf, Problem } from '../../domain/problem.ts';
import type { Environment } from '../../settings/settings.ts';
import type { Plan } from './plan.ts';

const DOT_ENV = '.env';
const OWNER_ONLY = 0o600;

export interface Stored {
  settingsPath: string;
  keyPath: string;

  /** The variables that had another value. */
  replaced: string[];
}

const cannotWrite = (error: unknown, cure: string): Problem =>
  new Problem(`Cannot store the App’s settings in ${process.cwd()} (${messageOf(error)}). ${cure}`);

/** Asked first, since GitHub gives the key only once. */
export async function checkWritable(): Promise<void> {
  await Promise.all(['.', DOT_ENV].filter(existsSync).map((path) => access(path, constants.W_OK))).catch((error) => {
    throw cannotWrite(error, 'Run this in a folder of your own.');
  });
}

/** Nothing is special in single quotes or backticks. */
function quoted(value: string): string {
  if (/^[\w/:.,+=@-]*$/.test(value)) return value;
  return value.includes("'") ? `\`${value}\`` : `'${value}'`;
}

function variablesOf(app: Registered, plan: Plan, keyPath: string, env: Environment): Partial<Environment> {
  return {
    APP_ID: app.id,
    PRIVATE_KEY_PATH: keyPath,
    WEBHOOK_SECRET: app.webhook_secret,
    GITHUB_CLIENT_ID: app.client_id,
    GITHUB_CLIENT_SECRET: app.client_secret,
    GITHUB_API_URL: plan.apiUrl,
    SPRINTWRIGHT_PUBLIC_URL: plan.publicUrl,
    // An empty value unsets what an earlier App left.
    ...((plan.channel || env.WEBHOOK_PROXY_URL) && { WEBHOOK_PROXY_URL: plan.channel ?? '' }),
    ...(env.PRIVATE_KEY && { PRIVATE_KEY: '' }),
    ...(app.owner?.type === 'User' && !env.SPRINTWRIGHT_OPERATORS && { SPRINTWRIGHT_OPERATORS: [app.owner.login] }),
  };
}

/** Only adds: the key's file is new, and in `.env` a later line wins. It can be repeated after a failure. */
export async function storeSettings(app: Registered, plan: Plan, env: Environment): Promise<Stored> {
  const keyPath = resolve(`${app.slug}.${app.id}.pem`);
  const variables = Object.entries(variablesOf(app, plan, keyPath, env));
  const lines = variables.map(([name, value]) => `${name}=${quoted(String(value))}`);
  try {
    await writeNew(keyPath, app.pem);
    const file = await open(DOT_ENV, 'a', OWNER_ONLY);
    try {
      await file.chmod(OWNER_ONLY);
      const gap = (await file.stat()).size > 0 ? '\n' : '';
      await file.appendFile(
        `${gap}# The GitHub App ${app.slug}. These lines win over any above.\n${lines.join('\n')}\n`,
      );
    } finally {
      await file.close();
    }
  } catch (error) {
    throw cannotWrite(error, 'Mend that and reload the page: the key is held until this command ends.');
  }
  const differs = ([name, value]: [string, unknown]): boolean =>
    Boolean(process.env[name]) && String(env[name as keyof Environment]) !== String(value);
  return { settingsPath: resolve(DOT_ENV), keyPath, replaced: variables.filter(differs).map(([name]) => name) };
}

async function writeNew(path: string, text: string): Promise<void> {
  if (existsSync(path) && (await readFile(path, 'utf8')) === text) return;
  await writeFile(path, text, { flag: 'wx', mode: OWNER_ONLY, flush: true });
}
