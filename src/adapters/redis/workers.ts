import { DelayedError, type Job, WaitingError, Worker } from 'bullmq';
import type { Redis } from 'ioredis';
import type { Logger } from 'pino';
import { NewerRun } from '../../engine/migrate.ts';
import { backoffMs, PREFIX, QUEUES, type QueueName } from './queues.ts';

export interface QueueHandler {
  concurrency: number;
  perform(job: { name: string; data: unknown }): Promise<void>;
}

export interface WorkerSettings {
  redis: Redis;
  log: Logger;
  /** How long a worker may be silent before its jobs go to another. */
  lockMs: number;
  /** Jobs that it interrupts go straight back to their queue. */
  shutdown: AbortSignal;
  onFailure(queue: QueueName): void;
}

const RUN_QUEUES: QueueName[] = ['work', 'brief', 'publish'];

/** Neither way of giving a job back uses up one of its attempts. */
const processorOf =
  ({ perform }: QueueHandler, { log, lockMs, shutdown }: WorkerSettings) =>
  async (job: Job, token?: string): Promise<void> => {
    try {
      await perform(job);
    } catch (error) {
      if (error instanceof NewerRun) {
        log.warn(error.message);
        await job.moveToDelayed(Date.now() + lockMs, token);
        throw new DelayedError();
      }
      if (!shutdown.aborted) throw error;
    }
    if (!shutdown.aborted) return;
    await job.moveToWait(token);
    throw new WaitingError();
  };

export function startWorkers(
  handlers: Record<QueueName, QueueHandler>,
  settings: WorkerSettings,
): { close(): Promise<void> } {
  const { redis, log, lockMs, onFailure } = settings;
  const options = {
    connection: redis,
    prefix: PREFIX,
    runRetryDelay: 1000,
    settings: { backoffStrategy: backoffMs },
    lockDuration: lockMs,
    lockRenewTime: Math.ceil(lockMs / 4),
    stalledInterval: Math.ceil(lockMs / 4),
    // The engine counts crashes and escalates, so BullMQ must never give a stalled job up.
    maxStalledCount: 1000,
  };
  let refusal: string | undefined;
  const onError = (err: Error): void => {
    // A Redis that is out of memory, disk or replicas refuses every write, many times a second.
    const code = /\b(OOM|MISCONF|NOREPLICAS)\b/.exec(err.message)?.[1];
    if (code && code !== refusal)
      log.error({ reason: err.message }, 'Redis refuses writes. Work waits until it takes them');
    else log.debug({ err }, 'A queue had an error');
    refusal = code ?? refusal;
  };
  const workers = QUEUES.map((name) =>
    new Worker(name, processorOf(handlers[name], settings), { ...options, concurrency: handlers[name].concurrency })
      .on('failed', (job, err) => {
        onFailure(name);
        const run = RUN_QUEUES.includes(name) ? job?.data.id : undefined;
        log.error({ err, queue: name, job: job?.id, run }, 'A job failed');
      })
      .on('completed', () => {
        refusal = undefined;
      })
      .on('error', onError),
  );
  return { close: async () => void (await Promise.all(workers.map((worker) => worker.close()))) };
}
