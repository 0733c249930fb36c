import { type Activity, type Child, childId, type Message, type Run } from './run.ts';
import { type Phase, type Step, versionOf, type Workflow } from './workflow.ts';

export type Event =
  | { type: 'started'; visit: number }
  | { type: 'released'; visit: number }
  | { type: 'finished'; visit: number; step: Step<unknown> }
  | { type: 'tallied'; key: string; tally: Record<string, number> }
  | { type: 'progressed'; visit: number; activity: Activity }
  /** `shownAt`: when the run's question came to the front. `isEcho`: another run is its recipient, and answers. */
  | { type: 'message'; message: Message; shownAt?: number; isEcho?: boolean }
  | { type: 'child-ended'; id: string; state: unknown };

export type Seed = Child & Pick<Run, 'origin' | 'group' | 'parent' | 'isParallel'> & { inbox?: Message[] };

export const MAX_CRASHES = 3;
const TRAIL_LENGTH = 100;
const STATUS = { work: 'working', wait: 'waiting', join: 'joining', end: 'ended' } as const;

export function phaseOf<Context>(workflow: Workflow<unknown, Context>, name: string): Phase<unknown, Context> {
  const phase = workflow.phases[name];
  if (!phase) throw new Error(`The ${workflow.name} workflow has no phase ${name}`);
  return phase;
}

export function shares(workflow: Workflow, run: Run, message: Message): boolean {
  const phase = phaseOf(workflow, run.phase);
  return phase.kind === 'join' && phase.shares?.(message) === true;
}

export function begin(workflow: Workflow, seed: Seed, now: number): Run {
  const { inbox = [], ...rest } = seed;
  const unstarted: Run = {
    ...rest,
    version: versionOf(workflow),
    phase: workflow.first,
    status: 'working',
    visit: 0,
    enteredAt: now,
    createdAt: now,
    trail: [],
    starts: 0,
    releases: 0,
    workedMs: 0,
    children: [],
    awaited: [],
    inbox,
    heard: inbox.map(({ id }) => id),
    answers: [],
    tallies: {},
  };
  return move(workflow, unstarted, { to: workflow.first, state: seed.state }, now);
}

/** Pure. An event that is stale or repeated gives back the very same run. */
export function next(workflow: Workflow, run: Run, event: Event, now: number): Run {
  if (event.type === 'tallied') return { ...run, tallies: { ...run.tallies, [event.key]: event.tally } };
  if (run.status === 'ended') return run;
  if (event.type === 'child-ended') return join(workflow, run, event, now);
  if (event.type === 'message') {
    const { message, shownAt, isEcho } = event;
    if (run.heard.includes(message.id)) return run;
    // While a run joins, its children take its messages. If it stopped by itself, they would go on without it.
    if (run.status === 'joining') {
      if (!shares(workflow, run, message)) return run;
      // They may have ended just now, so the answer is not left to them.
      const { answer } = workflow.onMessage(run.state, message, run);
      return keep(answer ? { ...run, answers: [...run.answers, answerTo(message, answer)] } : run, message);
    }
    const taken = onMessage(workflow, { ...run, heard: [...run.heard, message.id] }, message, now, shownAt);
    return isEcho ? { ...taken, heard: run.heard, answers: run.answers } : taken;
  }
  if (run.status !== 'working' || event.visit !== run.visit) return run;
  if (event.type === 'finished') return move(workflow, run, event.step, now);
  if (event.type === 'progressed') return run.workingSince === undefined ? run : { ...run, activity: event.activity };
  if (event.type === 'released') return { ...stopClock(run, now), releases: Math.min(run.releases + 1, run.starts) };
  const crashes = run.starts - run.releases;
  if (crashes < MAX_CRASHES) return { ...run, starts: run.starts + 1, workingSince: now, activity: undefined };
  const step = workflow.fail(run.state, run.phase, { kind: 'crashed', times: crashes });
  return move(workflow, { ...run, workingSince: undefined }, step, now);
}

const answerTo = ({ id, preface }: Message, answer: string): Run['answers'][number] => ({
  to: id,
  text: preface ? `${preface}\n\n${answer}` : answer,
});

const keep = (run: Run, message: Message): Run => ({
  ...run,
  heard: [...run.heard, message.id],
  inbox: [...run.inbox, message],
});

const stopClock = (run: Run, now: number): Run => ({
  ...run,
  workedMs: run.workedMs + (now - (run.workingSince ?? now)),
  workingSince: undefined,
  activity: undefined,
});

function move(workflow: Workflow, run: Run, step: Step<unknown>, now: number): Run {
  const awaited = (step.children ?? []).map((child, index) => ({
    ...child,
    id: childId(run.id, run.children.length + index + 1),
    hasEnded: false,
  }));
  const moved: Run = {
    ...stopClock(run, now),
    phase: step.to,
    status: STATUS[phaseOf(workflow, step.to).kind],
    state: workflow.state.parse(step.state),
    visit: run.visit + 1,
    enteredAt: now,
    trail: [...run.trail, { phase: step.to, visit: run.visit + 1, at: now }].slice(-TRAIL_LENGTH),
    starts: 0,
    releases: 0,
    children: [...run.children, ...awaited.map(({ id }) => id)],
    awaited,
  };
  // A new child gets what its parent had kept.
  if (moved.status !== 'waiting' && run.visit > 0) return moved;
  return moved.inbox.reduce<Run>((current, kept) => onMessage(workflow, current, kept, now), { ...moved, inbox: [] });
}

function onMessage(workflow: Workflow, run: Run, message: Message, now: number, shownAt = 0): Run {
  if (run.status === 'ended') return run;
  const phase = phaseOf(workflow, run.phase);
  const asking = { ...run, enteredAt: Math.max(run.enteredAt, shownAt) };
  const taken = phase.kind === 'wait' ? phase.onMessage(run.state, message, asking) : undefined;
  const { answer, step, keep: isKept } = taken ?? workflow.onMessage(run.state, message, run);
  const isAnswered = run.answers.some(({ to }) => to === message.id);
  const answered: Run = {
    ...run,
    answers: answer && !isAnswered ? [...run.answers, answerTo(message, answer)] : run.answers,
    inbox: isKept ? [...run.inbox, message] : run.inbox,
  };
  return step ? move(workflow, answered, step, now) : answered;
}

function join(workflow: Workflow, run: Run, { id, state }: { id: string; state: unknown }, now: number): Run {
  const phase = phaseOf(workflow, run.phase);
  if (phase.kind !== 'join' || !run.awaited.some((child) => child.id === id && !child.hasEnded)) return run;
  const awaited = run.awaited.map((child) => (child.id === id ? { ...child, state, hasEnded: true } : child));
  if (awaited.some(({ hasEnded }) => !hasEnded)) {
    const body = phase.newsOf?.(state);
    return body ? keep({ ...run, awaited }, { id: `${id}/ended`, at: now, from: id, body }) : { ...run, awaited };
  }
  const states = awaited.map((child) => child.state);
  // The children were given the inbox when they began, and only what is shared is this run's too.
  const joined = move(workflow, { ...run, inbox: [] }, phase.joined(run.state, states), now);
  const shared = run.inbox.filter((message) => shares(workflow, run, message));
  return shared.reduce((current, message) => onMessage(workflow, current, message, now), joined);
}
