import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import { App } from '../adapters/github/api/app.ts';
import { gitHubHost } from '../adapters/github/host.ts';
import { checkEvents, checkPermissions, unreachable } from '../adapters/github/registration.ts';
import { checkDurability, connect } from '../adapters/redis/connection.ts';
import { redisAt } from '../adapters/redis/private-redis.ts';
import { Queues } from '../adapters/redis/queues.ts';
import { RedisStore } from '../adapters/redis/redis-store.ts';
import { startWorkers } from '../adapters/redis/workers.ts';
import { messageOf, Problem } from '../domain/problem.ts';
import { oneLine } from '../domain/text/text.ts';
import type { Run } from '../engine/run.ts';
import { appSettingsOf } from '../settings/credentials.ts';
import { modelOf } from '../settings/model.ts';
import { joinNetwork } from '../settings/network.ts';
import {
  dataDirOf,
  loadDotEnv,
  makeDataDir,
  readEnvironment,
  sandboxOf,
  secretsOf,
  servicesOf,
  signingKeyOf,
} from '../settings/settings.ts';
import { contextFrom, createEngine } from '../workflows/all.ts';
import { sweepCheckouts } from '../workspace/checkout/folders.ts';
import { Mirrors } from '../workspace/git/mirrors.ts';
import { checkSandbox } from '../workspace/sandbox/probe.ts';
import { createLog } from './log.ts';
import { jobsFailed, phasesFailed } from './metrics.ts';
import { openPorts, type Process } from './ports.ts';
import { queueHandlersOf } from './queue-handlers.ts';
import { shutdownSignal } from './signals.ts';

const EXIT_STEP_MS = 15_000;

async function work({ env, app, log, redisAddress, shutdown, atExit }: Process): Promise<void> {
  const redis = await connect(redisAddress, log);
  atExit(() => redis.disconnect());
  for (const risk of await checkDurability(redis)) log.warn(risk);
  const dataDir = dataDirOf(env);
  await sweepCheckouts(dataDir);
  const store = new RedisStore(redis);
  const queues = await Queues.open(redis);
  const engine = createEngine(store, queues);
  const parts = {
    app,
    store,
    mirrors: new Mirrors({ dataDir, settings: sandboxOf(env), log }),
    signingKey: signingKeyOf(env),
  };
  const services = servicesOf(env);
  const contextFor = contextFrom(engine, services, (run, signal) => {
    log.info({ run: run.id, phase: run.phase }, 'Working');
    return gitHubHost(parts, run, signal);
  });
  const onError = (err: unknown, { id, workflow, phase }: Run): void => {
    phasesFailed.inc({ workflow, phase });
    log.warn({ err, run: id, phase }, 'A phase failed');
  };
  const handlers = queueHandlersOf({
    app,
    queues,
    store,
    performer: { engine, contextFor, shutdown, onError },
    services,
    concurrency: env.SPRINTWRIGHT_CONCURRENCY,
    retentionDays: env.SPRINTWRIGHT_RETENTION_DAYS,
  });
  const onFailure = (queue: string): void => jobsFailed.inc({ queue });
  atExit(startWorkers(handlers, { redis, log, shutdown, onFailure, lockMs: env.SPRINTWRIGHT_LOCK_MS }).close);
  await queues.scheduleUpkeep(env.SPRINTWRIGHT_UPKEEP_MS);
  log.info({ concurrency: env.SPRINTWRIGHT_CONCURRENCY }, 'The worker is ready');
}

/** Wrong credentials stop the start. What can be mended while the App runs does not, since webhooks are queued meanwhile. */
async function checkGitHub(app: App): Promise<void> {
  try {
    await app.identity();
  } catch (error) {
    if (error instanceof Problem) throw error;
    return app.log.warn(unreachable(app, error));
  }
  for (const check of [checkPermissions, checkEvents]) {
    const found = await check(app).catch((error) => app.log.error(messageOf(error)));
    if (typeof found === 'object') app.log.warn(found.warning);
  }
}

/** `serve` and `worker`. Returns after SIGTERM or SIGINT, once running phases have been handed back. */
export async function serve(roles: { webhooks: boolean; worker: boolean }): Promise<void> {
  loadDotEnv();
  const env = readEnvironment();
  await joinNetwork(env);
  const log = createLog(env.LOG_LEVEL, secretsOf(env));
  const app = new App(appSettingsOf(env, { webhooks: roles.webhooks, model: roles.worker }), log);
  if (roles.worker) await checkSandbox(sandboxOf(env));
  if (roles.worker || !env.SPRINTWRIGHT_REDIS_URL) await makeDataDir(env);
  const shutdown = shutdownSignal();
  const steps: (() => unknown)[] = [];
  try {
    const { address: redisAddress, stop } = await redisAt(env.SPRINTWRIGHT_REDIS_URL, dataDirOf(env), log);
    steps.push(stop);
    const process: Process = { env, app, log, redisAddress, shutdown, atExit: (step) => void steps.push(step) };
    await checkGitHub(app);
    await openPorts(process, roles.webhooks);
    if (roles.worker) {
      const model = modelOf(env);
      model.knock(model.defaultId).catch((error: unknown) => log.error(oneLine(messageOf(error))));
      await work(process);
    }
    if (!shutdown.aborted) await once(shutdown, 'abort');
    log.info('Shutting down');
  } finally {
    // With Redis away a step can wait for ever. What it would have handed back is then taken over as after a crash.
    for (const step of steps.reverse()) await Promise.race([step(), sleep(EXIT_STEP_MS, undefined, { ref: false })]);
  }
}
