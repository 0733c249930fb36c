import { createPrivateKey } from 'node:crypto';
import { readFileSync } from 'node:fs';
import type { AppSettings } from '../adapters/github/api/client.ts';
import { messageOf, Problem } from '../domain/problem.ts';
import { missingForModel } from './model.ts';
import type { Environment } from './settings.ts';

/** Hosting panels hold a key on one line: with `\n` escapes, or as base64. Docker's `--env-file` keeps its quotes. */
function privateKeyOf({ PRIVATE_KEY: given, PRIVATE_KEY_PATH: path = '' }: Environment): string {
  try {
    const text = given ?? readFileSync(path, 'utf8');
    const pem = text.includes('-----BEGIN') ? text : Buffer.from(text, 'base64').toString();
    return createPrivateKey(pem.replace(/(\\r)?\\n|^["']|["']$/g, '\n'))
      .export({ type: 'pkcs8', format: 'pem' })
      .toString();
  } catch (error) {
    const name = given ? 'PRIVATE_KEY' : 'PRIVATE_KEY_PATH';
    const cause = (error as NodeJS.ErrnoException).syscall ? messageOf(error) : 'it is not a whole PEM key';
    throw new Problem(`${name} does not give a private key: ${cause}. Use the .pem file from the App’s settings page.`);
  }
}

/** Names everything that is missing at once. */
export function appSettingsOf(env: Environment, needs: { webhooks: boolean; model: boolean }): AppSettings {
  const missing = [
    !env.APP_ID &&
      'APP_ID: the number on the App’s settings page. `sprintwright setup` registers an App, and stores its id, key and secret.',
    !env.PRIVATE_KEY &&
      !env.PRIVATE_KEY_PATH &&
      'PRIVATE_KEY or PRIVATE_KEY_PATH: choose “Generate a private key” on that page.',
    needs.webhooks &&
      !env.WEBHOOK_SECRET &&
      'WEBHOOK_SECRET: a long random text, the same as the App’s webhook secret.',
    needs.model && (missingForModel(env) ?? false),
  ].filter((line) => line !== false);
  if (missing.length > 0 || !env.APP_ID) {
    const cure = 'Set them in the environment or in a .env file in this folder. docs/getting-started.md has the steps.';
    throw new Problem(['These settings are missing:', ...missing.map((line) => `  ${line}`), cure].join('\n'));
  }
  return {
    appId: env.APP_ID,
    privateKey: privateKeyOf(env),
    webhookSecret: env.WEBHOOK_SECRET,
    apiUrl: env.GITHUB_API_URL.replace(/\/$/, ''),
    allowedOwners: env.SPRINTWRIGHT_ALLOWED_OWNERS,
    submodules: env.SPRINTWRIGHT_SUBMODULES,
    publicUrl: env.SPRINTWRIGHT_PUBLIC_URL,
    retryMs: env.SPRINTWRIGHT_RETRY_MS,
  };
}
