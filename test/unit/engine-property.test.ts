import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Config } from '../../src/domain/config/config.ts';
import { contractFrom, Proposal } from '../../src/domain/contract.ts';
import { decideTier } from '../../src/domain/tier.ts';
import { createEngine } from '../../src/workflows/all.ts';
import { readCommand } from '../../src/workflows/commands.ts';
import { sprintWorkflow } from '../../src/workflows/sprint/definition.ts';
import { route } from '../../src/workflows/sprint/phase.ts';
import { Sprint } from '../../src/workflows/sprint/state.ts';
import { StoryRun } from '../../src/workflows/story/state.ts';
import { CONTRACT, failing, PASS } from '../support/doubling.ts';
import { memory } from '../support/memory.ts';

// The real workflows take messages, route, fail and join. Only what a phase would find out is made up here.

const request = { dryRun: false };
const text = { issue: 1, title: 'Double', body: '', comments: [], images: [] };
const STORY = StoryRun.parse({ request, source: { ...text, frozenAt: 0, subIssues: [], warnings: [] } });
const contract = contractFrom(Proposal.parse(CONTRACT), ['Doubles']);
const SPRINT = Sprint.parse({
  request,
  config: Config.parse({}),
  base: { branch: 'main', commit: 'abc' },
  story: {
    ...text,
    id: '#1',
    items: [{ text: 'Doubles', met: false }],
    dependsOn: [],
    isLast: true,
    specReference: null,
    finishedTickets: [],
  },
  contract,
  decision: decideTier(undefined, { coldStart: 'off', experience: { sprints: 0, postMortems: 0 }, forced: 'T1' }),
});

function stepOf({ phase, state }, passes: boolean) {
  const to = (next: string, changes = {}) => ({ to: next, state: { ...state, ...changes } });
  const steps = {
    read: () => (passes ? { ...to('sprint'), children: [{ workflow: 'sprint', state: SPRINT }] } : to('confirm')),
    advance: () => to('ended', { ending: { status: 'done' } }),
    identify: () => to(passes ? 'execute' : 'approval'),
    'hand-off': () => to('escalated'),
    retry: () => to(state.escalation.retryAt, { escalation: undefined }),
    'untested-hunks': () => to('inspect'),
    inspect: () => to('ended', { outcome: 'merged' }),
    leave: () => to('ended'),
  };
  return steps[phase]?.() ?? route({ table: sprintWorkflow }, state, phase, passes ? PASS : failing('Wrong.'));
}

/** Where each reply leads. One that is missing does not apply. */
const LEADS_TO = {
  'story confirm': { '/sprint approve': 'read', '/escalate skip': 'ended', '/escalate abort': 'ended' },
  'story escalated': { '/escalate retry': 'advance', '/escalate skip': 'ended', '/escalate abort': 'ended' },
  'sprint approval': { '/sprint approve': 'execute', '/escalate skip': 'leave', '/escalate abort': 'leave' },
  'sprint escalated': { '/escalate retry': 'retry', '/escalate skip': 'leave', '/escalate abort': 'leave' },
};
const REPLIES = ['/sprint approve', '/escalate retry', '/escalate skip', '/escalate abort', '/escalate force'];
const STOP = '/sprint stop';

const job = fc.record({ job: fc.nat(), outcome: fc.constantFrom('passes', 'passes', 'fails', 'throws', 'dies') });
const NOTE = '/sprint note Hurry';
const said = fc.record({ says: fc.constantFrom(...REPLIES, NOTE), isEarly: fc.nat(4).map((n) => !n) });
const action = fc.oneof(
  { weight: 20, arbitrary: job },
  { weight: 10, arbitrary: said },
  { weight: 4, arbitrary: fc.record({ repeats: fc.nat() }) },
  { weight: 1, arbitrary: fc.constant({ says: STOP, isEarly: false }) },
  { weight: 1, arbitrary: fc.constant({ sweeps: true }) },
);
/** Actions of one batch race. Each call to the store or the queue takes the next fate: some ticks of delay, or death. */
const batches = fc.array(fc.array(action, { minLength: 1, maxLength: 4 }), { maxLength: 40, size: 'max' });
const fates = fc.array(fc.nat(24), { minLength: 50, maxLength: 300, size: 'max' });

class Death extends Error {}

async function play(actions, fateOfCalls: number[]) {
  let [calls, isCalm] = [0, true];
  const world = memory(async () => {
    const fate = isCalm ? 1 : fateOfCalls[calls++ % fateOfCalls.length];
    if (fate === 0) throw new Death();
    for (let tick = 0; tick < fate; tick++) await Promise.resolve();
  });
  const engine = createEngine(world.store, world.jobs);
  const [messages, accepted, unfinished, completed] = [[], new Set(), [], []];

  async function work(key: string, { id, visit }, outcome: string) {
    const run = await engine.send(id, { type: 'started', visit });
    if (run.visit === visit) {
      if (outcome === 'dies') return;
      const step =
        outcome === 'throws'
          ? engine.workflow(run.workflow).fail(run.state, run.phase, { kind: 'threw', error: new Error('Broke') })
          : stepOf(run, outcome === 'passes');
      await engine.send(id, { type: 'finished', visit, step });
    }
    world.queued.delete(key);
    completed.push([key, { id, visit }]);
  }
  /** As in a queue, a delivery whose process dies is made again later. */
  const deliver = (message) =>
    engine.deliver('a', message).then(
      (isHeard) => isHeard && accepted.add(message.id),
      (error) => (error instanceof Death ? unfinished.push(message) : Promise.reject(error)),
    );
  function act({ job, outcome, says, isEarly, repeats, sweeps }) {
    if (sweeps) return engine.requeue('a');
    if (says) {
      const at = isEarly ? 0 : Number.MAX_SAFE_INTEGER;
      messages.push({ id: `${messages.length}`, at, from: says, body: readCommand(says).command });
      return deliver(messages.at(-1));
    }
    if (repeats !== undefined) return messages.length > 0 && deliver(messages[repeats % messages.length]);
    // Now and then a job that is done comes again.
    const jobs = [...world.queued, ...(job % 5 ? [] : completed)];
    return jobs.length > 0 && work(...jobs[job % jobs.length], outcome);
  }

  await engine.start({ id: 'a', workflow: 'story', state: STORY, origin: null, group: 'g' });
  isCalm = false;
  for (const batch of actions) {
    for (const { reason } of await Promise.allSettled(batch.map(async (each) => act(each)))) {
      if (reason && !(reason instanceof Death)) throw reason;
    }
  }
  isCalm = true;
  for (const message of unfinished) await deliver(message);

  // With no sweep: what is queued, and a person who says stop, must be enough to end the Story.
  for (let stops = 0; (await engine.read('a')).status !== 'ended'; stops++) {
    for (const [key, queued] of world.queued) await work(key, queued, 'passes');
    const family = await engine.family('a');
    expect(family.filter(({ status }) => status === 'working')).toEqual([]);
    if (family[0].status !== 'ended')
      expect(family.at(-1).status === 'waiting' || family[0].status === 'waiting').toBe(true);
    expect(stops).toBeLessThan(3);
    await act({ says: STOP });
  }
  return { writes: world.history.map(({ value }) => value), messages, accepted };
}

test('under random events, repeats, races and crashes a run is in one phase, is never lost, and obeys the first valid reply', async () => {
  const seen = { won: 0, refused: 0, sprints: 0, crashed: 0 };
  const property = fc.asyncProperty(batches, fates, async (actions, fateOfCalls) => {
    const { writes, messages, accepted } = await play(actions, fateOfCalls);
    const runs = new Map();
    const heard: string[] = [];
    for (const run of writes) {
      const before = runs.get(run.id);
      runs.set(run.id, run);
      const active = [...runs.values()].filter(({ status }) => status === 'working' || status === 'waiting');
      expect(active.length).toBeLessThanOrEqual(1);
      if (!before) {
        seen.sprints += Number(run.workflow === 'sprint');
        continue;
      }
      const hasMoved = run.visit !== before.visit;
      expect(hasMoved ? run.visit > before.visit && before.status !== 'ended' : run.phase === before.phase).toBe(true);
      seen.crashed += Number(hasMoved && before.starts === 3);

      const message = messages[run.heard[before.heard.length]];
      // A Story keeps a note for its later sprints, and passes it down to the one in hand.
      if (message && !(message.from === NOTE && run.workflow === 'sprint')) heard.push(message.id);
      if (!message || message.from === STOP) continue;
      const expected = message.at > 0 && LEADS_TO[`${run.workflow} ${before.phase}`]?.[message.from];
      expect(hasMoved).toBe(Boolean(expected));
      if (expected) expect(run.phase).toMatch(expected);
      expect(run.answers.filter(({ to }) => to === message.id)).toHaveLength(1);
      seen[expected ? 'won' : 'refused']++;
    }
    expect([...runs.values()].map(({ status }) => status)).toEqual(Array(runs.size).fill('ended'));
    expect(heard.toSorted()).toEqual([...accepted].toSorted());
  });
  await fc.assert(property, { seed: 4, numRuns: 200 });
  // The dice did reach what the test is about.
  for (const count of Object.values(seen)) expect(count).toBeGreaterThan(10);
});
