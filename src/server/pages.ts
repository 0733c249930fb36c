import { GitHubAccounts } from '../adapters/github/api/accounts.ts';
import type { App } from '../adapters/github/api/app.ts';
import type { Connection } from '../adapters/redis/connection.ts';
import type { Queues } from '../adapters/redis/queues.ts';
import type { AccessPolicy } from '../adapters/web/access-policy.ts';
import { NO_SIGN_IN, signIn } from '../adapters/web/sign-in.ts';
import { site } from '../adapters/web/site.ts';
import type { Environment } from '../settings/settings.ts';
import type { Handler } from './http-server.ts';
import { appRuns } from './run-sources.ts';

interface Parts {
  env: Environment;
  app: App;
  redis: Connection;
  queues: Queues;
}

function doorOf(env: Environment, app: App): AccessPolicy {
  const { SPRINTWRIGHT_PUBLIC_URL: publicUrl, GITHUB_CLIENT_ID: id, GITHUB_CLIENT_SECRET: secret } = env;
  if (publicUrl && id && secret) {
    const accounts = new GitHubAccounts(app.settings.apiUrl, { id, secret });
    return signIn({ publicUrl, secret, accounts, operators: env.SPRINTWRIGHT_OPERATORS ?? [] });
  }
  if (publicUrl) app.log.warn('Nobody can open a run’s page. Set GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET');
  return NO_SIGN_IN;
}

export function pagesOf({ env, app, redis, queues }: Parts): Handler {
  const publicUrl = env.SPRINTWRIGHT_PUBLIC_URL;
  return site({
    source: { ...appRuns(env, redis), restingSince: () => queues.restingSince() },
    policy: doorOf(env, app),
    base: publicUrl ? new URL(publicUrl).pathname.replace(/\/$/, '') : '',
    queues: queues.all(),
    onError: (err) => app.log.warn({ err }, 'A page could not be shown'),
  });
}
