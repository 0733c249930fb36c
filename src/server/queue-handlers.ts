import type { App } from '../adapters/github/api/app.ts';
import { dispatch } from '../adapters/github/inbound/dispatch.ts';
import { Event } from '../adapters/github/inbound/events.ts';
import { countsNoMore } from '../adapters/github/inbound/plain.ts';
import { redeliverFailed } from '../adapters/github/inbound/redeliver.ts';
import { LIVE_EDIT_MS, publish } from '../adapters/github/publish/publisher.ts';
import { backoffMs, PublishJob, type QueueName, type Queues, WorkJob } from '../adapters/redis/queues.ts';
import type { RedisStore } from '../adapters/redis/redis-store.ts';
import type { QueueHandler } from '../adapters/redis/workers.ts';
import { isAtRest } from '../engine/family.ts';
import { type Performer, perform } from '../engine/perform.ts';
import { dropOldRuns, type Retention } from '../engine/retention.ts';
import { readCommand } from '../workflows/commands.ts';
import { keepsNoRun } from '../workflows/kit/environment/kept-runs.ts';
import type { PhaseContext, Services } from '../workflows/kit/host.ts';
import { logging } from './log.ts';
import { countPhase } from './metrics.ts';

/** Events and publications mostly wait for GitHub, and a repository that is rate limited must leave room for the rest. */
const LIGHT_JOBS = 48;
const BRIEF_PHASES = 16;

export interface Worker {
  app: App;
  queues: Queues;
  store: RedisStore;
  performer: Performer<PhaseContext>;
  services: Services;
  concurrency: number;
  retentionDays: number;
}

/** Events of one issue are taken in the order in which they came. */
function inTurn(): (key: string, task: () => Promise<void>) => Promise<void> {
  const last = new Map<string, Promise<void>>();
  return (key, task) => {
    const turn = (last.get(key) ?? Promise.resolve()).then(task, task).finally(() => {
      if (last.get(key) === turn) last.delete(key);
    });
    last.set(key, turn);
    return turn;
  };
}

const mayNeedModel = (event: Event): boolean =>
  event.kind === 'review' || (event.kind === 'comment' && !readCommand(event.comment.body));

async function sweep({ app: { log }, performer: { engine }, queues }: Worker): Promise<void> {
  for (const run of await queues.dueForSweep()) {
    await engine.requeue(run).catch((err: unknown) => log.error({ err, run }, 'The sweep passed over a run'));
  }
}

export const SPENT: Retention['spent'] = {
  'sorted/': countsNoMore,
  'suite/': keepsNoRun,
  'tests/': (kept) => kept === null,
};

async function dropOld({ app: { log }, performer: { engine }, queues, store, retentionDays }: Worker): Promise<void> {
  const dropped = await dropOldRuns(engine, store, {
    days: retentionDays,
    spared: await queues.unfinished(),
    spent: SPENT,
    onError: (err, run) => log.warn({ err, run }, 'An old run could not be dropped'),
  });
  for (const run of dropped) log.info({ run }, 'Dropped an old run');
}

async function performCounted(performer: Performer<PhaseContext>, id: string, visit: number): Promise<void> {
  const [before, began] = [await performer.engine.read(id), Date.now()];
  await perform(performer, id, visit);
  const after = await performer.engine.read(id);
  if (before?.visit === visit && after) countPhase(before, after, (Date.now() - began) / 1000);
}

/** What a worker does with the jobs of each queue. */
export function queueHandlersOf(worker: Worker): Record<QueueName, QueueHandler> {
  const { app, queues, performer, services, concurrency } = worker;
  const { engine, shutdown } = performer;
  const takeTurn = inTurn();
  const phase: QueueHandler['perform'] = async ({ data }) => {
    const job = WorkJob.parse(data);
    await logging({ run: job.id }, () => performCounted(performer, job.id, job.visit));
  };
  const publishNow = async (id: string): Promise<void> => {
    await queues.setResting(id, false);
    // Read first, so that the end is known to be in what is published.
    const family = await engine.family(id);
    const isGoing = family.some(({ status }) => status !== 'ended');
    if (await publish(app, engine, id, shutdown)) return queues.publishLater(id, LIVE_EDIT_MS);
    if (isGoing && !isAtRest(family)) return;
    await (isGoing ? queues.setResting(id, true) : queues.finish(id, family));
  };
  return {
    work: { concurrency, perform: phase },
    brief: { concurrency: BRIEF_PHASES, perform: phase },
    events: {
      concurrency: LIGHT_JOBS,
      perform({ data }) {
        const event = Event.parse(data);
        const key = 'issue' in event ? `${event.place.id}/${event.issue.number}` : event.id;
        const handle = (): Promise<void> =>
          logging({ event: event.id }, () => dispatch(app, engine, services, event, shutdown));
        if (!mayNeedModel(event)) return takeTurn(key, handle);
        // It waits for earlier commands, but a later one, such as a stop, must not wait for the model.
        return takeTurn(key, async () => {}).then(() => takeTurn(`${key}/words`, handle));
      },
    },
    publish: {
      concurrency: LIGHT_JOBS,
      async perform({ name, data }) {
        const { id, failures } = PublishJob.parse(data);
        if (name === 'later') return queues.publish(id, failures);
        await logging({ run: id }, () => publishNow(id)).catch(async (error: unknown) => {
          await queues.publishLater(id, backoffMs(failures + 1), failures + 1);
          throw error;
        });
      },
    },
    upkeep: {
      concurrency: 1,
      async perform() {
        await sweep(worker);
        await dropOld(worker);
        await redeliverFailed(app, engine.store);
      },
    },
  };
}
