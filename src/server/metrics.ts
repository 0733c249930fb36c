import { createHash, timingSafeEqual } from 'node:crypto';
import { Counter, collectDefaultMetrics, Gauge, Histogram, register } from 'prom-client';
import type { Queues } from '../adapters/redis/queues.ts';
import { spentOn } from '../domain/usage.ts';
import type { Engine } from '../engine/engine.ts';
import { Readings } from '../engine/readings.ts';
import type { Run } from '../engine/run.ts';
import { type Handler, sendText } from './http-server.ts';

// Counters and the histogram are this process's own. Gauges are read from Redis, so every process gives the same.

const counter = (name: string, help: string, ...labelNames: string[]) => new Counter({ name, help, labelNames });
const gauge = (name: string, help: string, ...labelNames: string[]) => new Gauge({ name, help, labelNames });

export const webhooksTaken = counter('sprintwright_webhooks_total', 'Webhooks that were queued, by kind', 'kind');
export const jobsFailed = counter(
  'sprintwright_job_failures_total',
  'Attempts at a job that failed, by queue',
  'queue',
);
export const phasesFailed = counter(
  'sprintwright_phase_failures_total',
  'Phases that ended in an error',
  'workflow',
  'phase',
);
const phaseSeconds = new Histogram({
  name: 'sprintwright_phase_seconds',
  help: 'How long a phase held a worker',
  labelNames: ['workflow', 'phase'],
  buckets: [1, 5, 15, 60, 300, 900, 3600],
});
const dollars = counter('sprintwright_model_usd_total', 'US dollars spent on models with a price');
const tokens = counter('sprintwright_model_tokens_total', 'Tokens of model calls, by kind', 'kind');
const redisUp = gauge('sprintwright_redis_up', '1 while this process reaches Redis');
const jobs = gauge('sprintwright_jobs', 'Jobs in each queue, by state', 'queue', 'state');
const runs = gauge('sprintwright_runs', 'Runs that have not ended', 'workflow', 'status', 'phase');

/** Counts one go at a phase, from the run as it was before and after. */
export function countPhase(before: Run, after: Run, seconds: number): void {
  phaseSeconds.observe({ workflow: before.workflow, phase: before.phase }, seconds);
  const [was, is] = [spentOn(before), spentOn(after)];
  dollars.inc(Math.max(is.usd - was.usd, 0));
  for (const kind of ['input', 'output', 'cache_read', 'cache_write'] as const) {
    tokens.inc({ kind }, Math.max(is[`${kind}_tokens`] - was[`${kind}_tokens`], 0));
  }
}

type Going = Pick<Run, 'workflow' | 'status' | 'phase'>[];

const goingIn = (family: Run[]): Going =>
  family.flatMap(({ workflow, status, phase }) => (status === 'ended' ? [] : { workflow, status, phase }));

async function readRedis(families: Readings<Going>, queues: Queues) {
  const [counts, roots, resting] = await Promise.all([queues.counts(), queues.unfinished(), queues.restingSince()]);
  return { counts, going: (await families.of(roots, resting)).flat() };
}

export const METRICS_TYPE = register.contentType;

/** Gives the function that renders all metrics. `queues` must be on a connection that fails fast. */
export function startMetrics(engine: Pick<Engine, 'family'>, queues: Queues): () => Promise<string> {
  collectDefaultMetrics();
  // A run that a newer version stored cannot be read.
  const families = new Readings((id) => engine.family(id).then(goingIn, () => undefined));
  return async () => {
    const found = await readRedis(families, queues).catch(() => undefined);
    redisUp.set(found ? 1 : 0);
    jobs.reset();
    runs.reset();
    for (const { count, ...labels } of found?.counts ?? []) jobs.set(labels, count);
    for (const labels of found?.going ?? []) runs.inc(labels);
    return register.metrics();
  };
}

export interface Monitoring {
  /** Undefined while the process can take work. */
  whyNotReady(): Promise<string | undefined>;
  metrics(): Promise<string>;
  token: string | undefined;
}

export const ALIVE = 'Sprintwright is alive';

const digestOf = (text: string): Buffer => createHash('sha256').update(text).digest();

/** Health is anyone's to see. Metrics need the token if there is one, and else a port that is not the public one. */
export const monitoringRoutes =
  ({ whyNotReady, metrics, token }: Monitoring, port: 'public' | 'private'): Handler =>
  async ({ url = '', headers }, response) => {
    const [path] = url.split('?');
    if (path === '/livez') return sendText(response, 200, ALIVE);
    if (path === '/readyz' || path === '/healthz') {
      const reason = await whyNotReady();
      return sendText(response, reason ? 503 : 200, reason ?? 'Ready');
    }
    if (path !== '/metrics') return false;
    if (!token && port === 'public') {
      return sendText(
        response,
        403,
        'Metrics are off here. Set SPRINTWRIGHT_MONITOR_PORT or SPRINTWRIGHT_METRICS_TOKEN.',
      );
    }
    if (token && !timingSafeEqual(digestOf(headers.authorization ?? ''), digestOf(`Bearer ${token}`))) {
      response.setHeader('www-authenticate', 'Bearer');
      return sendText(response, 401, 'Send SPRINTWRIGHT_METRICS_TOKEN as a bearer token.');
    }
    const text = await metrics();
    response.writeHead(200, { 'content-type': METRICS_TYPE }).end(text);
    return true;
  };
