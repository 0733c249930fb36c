import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Cluster, Worker } from '../../test/support/cluster/cluster.ts';
import type { Failure, Fork } from '../../test/support/model/turns.ts';

const FAILURE_RATE = 0.05;
/** Counted in requests to GitHub, so that a slow machine has as many kills for each run as a fast one. */
const KILL_GAP = { least: 100, most: 700 };
const LOOK_MS = 200;
const LONGEST_OUTAGE_MS = 5000;
const SHARE_OF_REDIS = 0.25;
const MODEL_FAILURES: Failure[] = [
  { status: 429 },
  { status: 500 },
  { status: 529 },
  { cutStream: true },
  { overloadInStream: true },
];

/** A seeded series of numbers from 0 up to 1. */
function dice(seed: string): () => number {
  let throws = 0;
  return () => createHash('sha256').update(`${seed}/${throws++}`).digest().readUInt32BE() / 2 ** 32;
}

/** Each kind of fault has its own dice, so that the order of kills does not depend on the traffic. */
export class Chaos {
  readonly counts = {
    workerKills: 0,
    redisKills: 0,
    githubRequests: 0,
    githubFailures: 0,
    modelRequests: 0,
    modelFailures: 0,
  };
  /** When the App last asked GitHub for anything but its upkeep. */
  lastWorkAt = Date.now();
  #work = 0;
  #nextKill = KILL_GAP.least;
  readonly #cluster: Cluster;
  readonly #dice: Record<'kills' | 'github' | 'model', () => number>;

  constructor(cluster: Cluster, seed: string) {
    this.#cluster = cluster;
    this.#dice = { kills: dice(`${seed}/kills`), github: dice(`${seed}/github`), model: dice(`${seed}/model`) };
  }

  /** REST and git alike. Half of the failures come after the request took effect. */
  spoilGitHub(): void {
    const { github } = this.#cluster;
    github.onRequest(({ method, path }, moment) => {
      if (moment === 'after') return;
      this.counts.githubRequests++;
      if (!path.startsWith('/app')) [this.#work, this.lastWorkAt] = [this.#work + 1, Date.now()];
      if (this.#dice.github() >= FAILURE_RATE) return;
      this.counts.githubFailures++;
      const exactly = new RegExp(`^${path.replace(/[^\w/-]/g, '\\$&')}$`);
      github.fault({ method, path: exactly, status: 502, afterEffect: this.#dice.github() < 0.5 });
    });
  }

  spoilRoles(roles: Record<string, Fork>): Record<string, Fork> {
    const spoilt =
      (fork: Fork): Fork =>
      (request) => {
        this.counts.modelRequests++;
        if (this.#dice.model() >= FAILURE_RATE) return fork(request);
        this.counts.modelFailures++;
        return MODEL_FAILURES[Math.floor(this.#dice.model() * MODEL_FAILURES.length)];
      };
    return Object.fromEntries(Object.entries(roles).map(([role, fork]) => [role, spoilt(fork)]));
  }

  /** What is killed is started again on its own folder, as a supervisor would. `workers` stays up to date. */
  async kill(workers: Worker[], signal: AbortSignal): Promise<void> {
    const { redis, startWorker } = this.#cluster;
    const roll = this.#dice.kills;
    while (await sleep(LOOK_MS, true, { signal }).catch(() => false)) {
      if (this.#work < this.#nextKill) continue;
      this.#nextKill = this.#work + KILL_GAP.least + roll() * (KILL_GAP.most - KILL_GAP.least);
      if (roll() < SHARE_OF_REDIS) {
        this.counts.redisKills++;
        await redis.kill();
        await sleep(roll() * LONGEST_OUTAGE_MS);
        await redis.start();
      } else {
        this.counts.workerKills++;
        const [victim] = workers.splice(Math.floor(roll() * workers.length), 1);
        await victim?.stop('SIGKILL');
        workers.push(await startWorker({ dataDir: victim?.dataDir }));
      }
    }
  }
}
