import type { Logger } from 'pino';
import { GitHubAccounts } from '../adapters/github/api/accounts.ts';
import type { App } from '../adapters/github/api/app.ts';
import { listenToRelay } from '../adapters/github/inbound/relay.ts';
import { listen } from '../adapters/github/inbound/webhooks.ts';
import { type Connection, connect, FAIL_FAST, whyNoWrites } from '../adapters/redis/connection.ts';
import { Queues } from '../adapters/redis/queues.ts';
import { RedisStore } from '../adapters/redis/redis-store.ts';
import type { AccessPolicy } from '../adapters/web/access-policy.ts';
import { NO_SIGN_IN, signIn } from '../adapters/web/sign-in.ts';
import { site } from '../adapters/web/site.ts';
import type { Environment } from '../settings/settings.ts';
import { createEngine } from '../workflows/all.ts';
import { type Handler, sendText, startServer } from './http-server.ts';
import { type Monitoring, monitoringRoutes, startMetrics, webhooksTaken } from './metrics.ts';
import { appRuns } from './run-sources.ts';

function accessPolicyOf({ env, app }: Process, redis: Connection): AccessPolicy {
  const { SPRINTWRIGHT_PUBLIC_URL: publicUrl, GITHUB_CLIENT_ID: id, GITHUB_CLIENT_SECRET: secret } = env;
  if (publicUrl && id && secret) {
    const accounts = new GitHubAccounts(app.settings.apiUrl, { id, secret });
    const operators = env.SPRINTWRIGHT_OPERATORS ?? [];
    const onError = (err: unknown): void => app.log.warn({ err }, 'GitHub failed during a sign-in or sign-out');
    return signIn({ publicUrl, secret, accounts, operators, store: new RedisStore(redis), onError });
  }
  if (publicUrl) app.log.warn('Nobody can open a run’s page. Set GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET');
  return NO_SIGN_IN;
}

function pagesOf(process: Process, redis: Connection, queues: Queues): Handler {
  const { env, app } = process;
  const publicUrl = env.SPRINTWRIGHT_PUBLIC_URL;
  return site({
    source: { ...appRuns(env, redis), restingSince: () => queues.restingSince() },
    policy: accessPolicyOf(process, redis),
    base: publicUrl ? new URL(publicUrl).pathname.replace(/\/$/, '') : '',
    queues: queues.all(),
    onError: (err) => app.log.warn({ err }, 'A page could not be shown'),
  });
}

export interface Process {
  env: Environment;
  app: App;
  log: Logger;
  redisAddress: string;
  shutdown: AbortSignal;
  /** Steps run last to first. */
  atExit(step: () => unknown): void;
}

const PROBE_MS = 2000;

async function takeWebhooks({ env, app, atExit }: Process, queues: Queues): Promise<Handler> {
  await app.probot.ready();
  listen(app, async (event) => {
    await queues.event(event);
    webhooksTaken.inc({ kind: event.kind });
  });
  if (env.WEBHOOK_PROXY_URL) atExit(listenToRelay(app, env.WEBHOOK_PROXY_URL).close);
  const middleware = await app.probot.getNodeMiddleware({ path: env.WEBHOOK_PATH });
  return async (request, response) => Boolean(await middleware(request, response));
}

/** Opens the public port for `serve`, and the private one for monitoring where it is set. */
export async function openPorts(process: Process, hasWebhooks: boolean): Promise<void> {
  const { env, log, redisAddress, shutdown, atExit } = process;
  const { HOST: host, WEBHOOK_PATH: path, SPRINTWRIGHT_MONITOR_PORT: monitorPort } = env;
  if (!hasWebhooks && monitorPort === undefined) return;
  // GitHub gives up on a webhook after ten seconds, and Probot claims success after nine.
  const redis = await connect(redisAddress, log, FAIL_FAST);
  atExit(() => redis.disconnect());
  // Only a write finds out a failover, and it should not be the next webhook's.
  const probing = setInterval(() => whyNoWrites(redis), PROBE_MS);
  atExit(() => clearInterval(probing));
  const queues = await Queues.open(redis);
  const monitoring: Monitoring = {
    whyNotReady: async () => (shutdown.aborted ? 'Shutting down' : whyNoWrites(redis)),
    metrics: startMetrics(createEngine(new RedisStore(redis), queues), queues),
    token: env.SPRINTWRIGHT_METRICS_TOKEN,
  };
  const open = async (port: number, name: string, ...handlers: Handler[]): Promise<string> => {
    const onError = (err: unknown): void => log.error({ err }, 'A request failed');
    const server = await startServer({ host, port, chosenBy: `HOST or ${name}`, handlers, onError });
    atExit(server.close);
    return server.origin;
  };

  if (monitorPort !== undefined) {
    const url = await open(monitorPort, 'SPRINTWRIGHT_MONITOR_PORT', monitoringRoutes(monitoring, 'private'));
    log.info({ url }, 'Listening for monitors');
  }
  if (!hasWebhooks) return;
  const origin = await open(
    env.PORT,
    'PORT',
    monitoringRoutes(monitoring, 'public'),
    await takeWebhooks(process, queues),
    pagesOf(process, redis, queues),
    (_, response) => sendText(response, 404, `Webhooks go to ${path}`),
  );
  log.info({ url: origin + path }, 'Listening for webhooks');
}
