import { readFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { parseArgs } from 'node:util';
import { z } from 'zod';
import { messageOf } from '../../src/domain/problem.ts';
import build from '../../test/support/build.ts';
import { type Cluster, startCluster, type Worker } from '../../test/support/cluster/cluster.ts';
import { Chaos } from './chaos.ts';
import { growthFaults, passTime, type Sample, sample } from './soak-growth.ts';
import { type Kind, kindOf, play, REPOSITORIES, type Scene, setUp } from './soak-mix.ts';

const WORKERS = 3;
/** How many runs of one repository are going at a time. */
const LANES = 2;
const SETTINGS = {
  SPRINTWRIGHT_CONCURRENCY: '2',
  SPRINTWRIGHT_LOCK_MS: '30000',
  SPRINTWRIGHT_UPKEEP_MS: '30000',
  SPRINTWRIGHT_RETRY_MS: '100',
};
const POLL_MS = 1000;
/** Twice the longest wait before a failed job is tried again. */
const SILENCE_MS = 600_000;

const text = { type: 'string' } as const;
const flags = z
  .object({
    runs: z.coerce.number().int().min(2).max(2000).default(500),
    minutes: z.coerce.number().positive().max(600).default(240),
    seed: z.string().default('1'),
  })
  .parse(parseArgs({ options: { runs: text, minutes: text, seed: text } }).values);
const startedAt = Date.now();
const deadline = startedAt + flags.minutes * 60_000;
const seconds = (): number => Math.round((Date.now() - startedAt) / 1000);

const faults: string[] = [];
const counts = { started: 0, ended: 0, retriesAfterThirdCrash: 0 };
const kinds: Partial<Record<Kind, number>> = {};
const checks: (() => string[])[] = [];

function fault(line: string): void {
  faults.push(line);
  console.error(`FAULT ${line}`);
}

/** A slow machine is no fault, so a wait fails only when the whole App has gone silent, or at the deadline. */
const untilWith =
  (chaos: Chaos): Scene['until'] =>
  async (what, look) => {
    for (const since = Date.now(); ; await sleep(POLL_MS)) {
      const value = await look();
      if (value) return value;
      if (Date.now() > deadline) throw new Error(`The time was up before ${what}`);
      if (Date.now() - Math.max(chaos.lastWorkAt, since) > SILENCE_MS) throw new Error(`Nothing moves before ${what}`);
    }
  };

async function runLanes(scene: Omit<Scene, 'name'>, numbers: number[]): Promise<void> {
  const lane = async (): Promise<void> => {
    for (let number = numbers.shift(); number !== undefined && Date.now() < deadline; number = numbers.shift()) {
      const kind = kindOf(number);
      try {
        checks.push(await play(kind, { ...scene, name: `note-${number}-x` }));
        kinds[kind] = (kinds[kind] ?? 0) + 1;
        console.error(`${++counts.ended} of ${flags.runs} ended after ${seconds()} s (${kind})`);
      } catch (error) {
        fault(`${kind} ${number}: ${messageOf(error)}`);
      }
    }
  };
  await Promise.all(Array.from({ length: LANES }, lane));
}

async function settle(cluster: Cluster, workers: Worker[], until: Scene['until']): Promise<void> {
  let left: string[] = [];
  const isClean = async (): Promise<boolean> => {
    const checkouts = (await Promise.all(workers.map(cluster.checkoutsOf))).flat();
    left = [...(await cluster.leftInRedis()), ...checkouts];
    if (left.length === 0) left = await cluster.processesLeft();
    return left.length === 0;
  };
  await until('all is cleared away', isClean).catch(() => left.map((what) => fault(`Left over: ${what}`)));
}

async function soak(cluster: Cluster) {
  const workers = await Promise.all(Array.from({ length: WORKERS }, () => cluster.startWorker()));
  const chaos = new Chaos(cluster, flags.seed);
  const repositories = setUp(cluster, chaos);
  const until = untilWith(chaos);
  chaos.spoilGitHub();
  const all = Array.from({ length: flags.runs }, (_, number) => number);
  const samples: Sample[] = [];
  let stored = 0;
  // Sizes are taken at rest, after each half.
  for (const half of [all.splice(0, Math.ceil(flags.runs / 2)), all]) {
    const calm = new AbortController();
    const lanes = repositories.map((repository, index) =>
      runLanes(
        { cluster, chaos, repository, until, counts },
        half.filter((number) => number % REPOSITORIES === index),
      ),
    );
    await Promise.all([Promise.all(lanes).finally(() => calm.abort()), chaos.kill(workers, calm.signal)]);
    await settle(cluster, workers, until);
    stored += (await passTime(cluster, samples.length + 1)).length;
    samples.push(await sample(cluster, workers, repositories, counts.ended));
  }

  if (counts.ended !== flags.runs) fault(`${counts.ended} of ${flags.runs} runs ended`);
  if (stored !== counts.started) fault(`${counts.started} runs were asked for, and ${stored} were stored and ended`);
  const [first, last] = samples;
  faults.push(...checks.flatMap((check) => check()), ...cluster.github.violations, ...cluster.model.violations);
  if (first && last) faults.push(...growthFaults(first, last, WORKERS));
  return { ...flags, seconds: seconds(), ...counts, kinds, ...chaos.counts, samples };
}

/** Of this process, and of all that it has started and that have ended. */
const cpuSeconds = (): number =>
  readFileSync('/proc/self/stat', 'utf8')
    .replace(/.*\) /, '')
    .split(' ')
    .slice(11, 15)
    .reduce((sum, ticks) => sum + Number(ticks) / 100, 0);

const removeBuild = await build();
const cpuBefore = cpuSeconds();
const cluster = await startCluster(SETTINGS);
const cleanUp = (): Promise<void> => cluster.close().finally(removeBuild);
for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => cleanUp().finally(() => process.exit(1)));
const result = await soak(cluster).finally(cleanUp);
console.log(JSON.stringify({ ...result, cpuSeconds: Math.round(cpuSeconds() - cpuBefore), faults }, null, 2));
process.exit(faults.length === 0 ? 0 : 1);
