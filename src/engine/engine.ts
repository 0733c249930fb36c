import { z } from 'zod';
import { askerOf, familyOf } from './family.ts';
import { migrate } from './migrate.ts';
import { begin, type Event, next, phaseOf, type Seed, shares } from './next.ts';
import type { Jobs, Store } from './ports.ts';
import { type Message, type Run, rootOf, runKey } from './run.ts';
import { update } from './update.ts';
import type { Phase, Workflow } from './workflow.ts';

/** How many runs of one family may be at work. */
const PLACES = 10;

/** The runs that have work, in the order in which they got it. The first ones have the places. */
const Line = z.array(z.string()).default([]);
export const lineKey = (rootId: string): string => `line/${rootId}`;

interface Runs {
  store: Store;
  read(id: string): Promise<Run | undefined>;
}

/** Puts a run that has work in its family's line, lets go those that have none, and gives the runs with a place. */
async function lineUp(runs: Runs, { id, status }: Run): Promise<Run[]> {
  let placed: Run[] = [];
  // It always writes, so that a decision taken on a run that has since moved is taken again.
  await update(runs.store, lineKey(rootOf(id)), Line, async (line) => {
    const rest = [...new Set(status === 'working' ? [...line, id] : line)];
    placed = [];
    while (placed.length < PLACES && rest.length > 0) {
      const front = await Promise.all(rest.splice(0, PLACES - placed.length).map((each) => runs.read(each)));
      placed.push(...front.flatMap((run) => (run?.status === 'working' ? run : [])));
    }
    return [...placed.map((run) => run.id), ...rest];
  });
  return placed;
}

/** Events that change nothing a person sees and imply no job. */
const QUIET: readonly Event['type'][] = ['tallied', 'released'];

/** Stores runs and queues what they imply. Every call can be repeated, so there is no lock and no outbox. */
export class Engine<Context = unknown> {
  readonly store: Store;
  readonly #jobs: Jobs;
  readonly #workflows: readonly Workflow<unknown, Context>[];

  constructor(store: Store, jobs: Jobs, workflows: readonly Workflow<unknown, Context>[]) {
    this.store = store;
    this.#jobs = jobs;
    this.#workflows = workflows;
  }

  workflow(name: string): Workflow<unknown, Context> {
    const workflow = this.#workflows.find((candidate) => candidate.name === name);
    if (!workflow) throw new Error(`There is no workflow named ${name}`);
    return workflow;
  }

  async read(id: string): Promise<Run | undefined> {
    const stored = await this.store.read(runKey(id));
    return stored && migrate(this.#workflows, stored.value);
  }

  /** A run and all that descend from it, oldest first. */
  family(id: string): Promise<Run[]> {
    return familyOf(id, (member) => this.read(member));
  }

  async ids(): Promise<string[]> {
    return (await this.store.keys(runKey(''))).map((key) => key.slice(runKey('').length));
  }

  async start(seed: Seed): Promise<void> {
    // The seed of a run that exists is not looked at, since it may be of an older version.
    if (!(await this.store.read(runKey(seed.id)))) {
      await this.store.write(runKey(seed.id), 0, begin(this.workflow(seed.workflow), seed, Date.now()));
    }
    await this.requeue(seed.id);
  }

  async send(id: string, event: Event): Promise<Run | undefined> {
    for (;;) {
      const stored = await this.store.read(runKey(id));
      if (!stored) return undefined;
      const before = migrate(this.#workflows, stored.value);
      const after = next(this.workflow(before.workflow), before, event, Date.now());
      if (after !== before && !(await this.store.write(runKey(id), stored.revision, after))) continue;
      const isQuiet = QUIET.includes(event.type) || (event.type === 'started' && after.starts > before.starts);
      if (event.type === 'progressed') await this.#jobs.publish(rootOf(id));
      else if (!isQuiet) await this.#settle(after);
      return after;
    }
  }

  /** Starts the children that are due, and takes in those that ended, in case a process died before it could. */
  async catchUp(rootId: string): Promise<void> {
    const root = await this.read(rootId);
    if (root?.status === 'joining') await this.#settle(root);
  }

  /**
   * Gives a message to the run that shares it with all below it, else to the one whose question is shown,
   * else to the youngest that is going. False when all have ended.
   */
  async deliver(rootId: string, message: Message): Promise<boolean> {
    // It goes round again when a run began or ended between the look and the sending.
    for (;;) {
      await this.catchUp(rootId);
      const family = await this.family(rootId);
      const recipient =
        family.find(({ heard }) => heard.includes(message.id)) ??
        family.find((run) => shares(this.workflow(run.workflow), run, message)) ??
        askerOf(family) ??
        family.findLast(({ status }) => status !== 'ended');
      if (!recipient) return false;
      const shownAt = recipient.isParallel ? this.#lastAnswered(family) : undefined;
      const topic = !recipient.heard.includes(message.id) && this.#topicOf(recipient, message);
      // These go first, so that none of their questions comes to be shown in between.
      for (const other of family.filter((run) => topic && run !== recipient && this.#topicOf(run, message) === topic))
        await this.send(other.id, { type: 'message', message, shownAt, isEcho: true });
      const run = await this.send(recipient.id, { type: 'message', message, shownAt });
      if (run?.heard.includes(message.id)) return true;
    }
  }

  /** The runs of a family that may work now. */
  async due(rootId: string): Promise<Run[]> {
    const working = (await this.family(rootId)).filter(({ status }) => status === 'working');
    return working[0]?.isParallel ? lineUp(this, working[0]) : working;
  }

  /** Queues again whatever a run and its children imply, in case a process died between storing and queueing. */
  async requeue(id: string): Promise<void> {
    const run = await this.read(id);
    if (run) await this.#settle(run);
  }

  #phaseOf({ workflow, phase }: Run): Phase<unknown, Context> {
    return phaseOf(this.workflow(workflow), phase);
  }

  #topicOf(run: Run, message: Message): string | undefined {
    const phase = this.#phaseOf(run);
    return phase.kind === 'wait' ? phase.topicOf?.(run.state, message) : undefined;
  }

  /** When a run last left a wait. A question that stood behind that one was not shown before then. */
  #lastAnswered(family: readonly Run[]): number {
    const times = family.flatMap(({ workflow, trail }) =>
      trail.map(
        ({ phase }, index) => (this.workflow(workflow).phases[phase]?.kind === 'wait' && trail[index + 1]?.at) || 0,
      ),
    );
    return Math.max(0, ...times);
  }

  async #settle(run: Run): Promise<void> {
    if (run.status !== 'working') await this.#jobs.rest?.(run);
    for (const due of run.isParallel ? await lineUp(this, run) : [run]) {
      const phase = this.#phaseOf(due);
      if (phase.kind === 'work') await this.#jobs.work(due, phase.isLightweight ?? false);
    }
    const { origin, group, inbox, awaited } = run;
    const isParallel = run.isParallel || awaited.length > 1 || undefined;
    const shared = inbox.filter((message) => shares(this.workflow(run.workflow), run, message));
    for (const { hasEnded, ...child } of awaited) {
      if (hasEnded) continue;
      await this.start({ ...child, origin, group, parent: run.id, isParallel, inbox });
      for (const message of shared) await this.send(child.id, { type: 'message', message });
    }
    if (run.status === 'ended') {
      await this.store.retireBlobs(run.id);
      if (run.parent) await this.send(run.parent, { type: 'child-ended', id: run.id, state: run.state });
    }
    await this.#jobs.publish(rootOf(run.id));
  }
}
