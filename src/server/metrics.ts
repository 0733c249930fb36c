import { Counter, collectDefaultMetrics, Gauge, Histogram, register } from 'prom-client';
import type { Queues } from '../adapters/redis/queues.ts';
import { spentOn } from '../domain/usage.ts';
import type { Engine } from '../engine/engine.ts';
import { Readings } from '../engine/readings.ts';
import type { Run } from '../engine/run.ts';

// Counters and the histogram are this process's own. Gauges are read from Redis, so every process gives the same.

export const webhooksTaken = new Counter({
  name: 'sprintwright_webhooks_total',
  help: 'Webhooks that were queued, by kind',
  labelNames: ['kind'],
});
export const jobsFailed = new Counter({
  name: 'sprintwright_job_failures_total',
  help: 'Attempts at a job that failed, by queue',
  labelNames: ['queue'],
});
export const phasesFailed = new Counter({
  name: 'sprintwright_phase_failures_total',
  help: 'Phases that ended in an error',
  labelNames: ['workflow', 'phase'],
});
const phaseSeconds = new Histogram({
  name: 'sprintwright_phase_seconds',
  help: 'How long a phase held a worker',
  labelNames: ['workflow', 'phase'],
  buckets: [1, 5, 15, 60, 300, 900, 3600],
});
const dollars = new Counter({ name: 'sprintwright_model_usd_total', help: 'US dollars spent on models with a price' });
const tokens = new Counter({
  name: 'sprintwright_model_tokens_total',
  help: 'Tokens of model calls, by kind',
  labelNames: ['kind'],
});
const redisUp = new Gauge({ name: 'sprintwright_redis_up', help: '1 while this process reaches Redis' });
const jobs = new Gauge({
  name: 'sprintwright_jobs',
  help: 'Jobs in each queue, by state',
  labelNames: ['queue', 'state'],
});
const runs = new Gauge({
  name: 'sprintwright_runs',
  help: 'Runs that have not ended',
  labelNames: ['workflow', 'status', 'phase'],
});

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
