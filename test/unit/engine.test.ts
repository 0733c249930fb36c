import { describe, expect, test } from 'vitest';
import { z } from 'zod';
import { Engine } from '../../src/engine/engine.ts';
import { NewerRun } from '../../src/engine/migrate.ts';
import { begin, next } from '../../src/engine/next.ts';
import { perform } from '../../src/engine/perform.ts';
import { memory } from '../support/memory.ts';

const common = {
  state: z.object({ text: z.string() }),
  migrations: [],
  onMessage: (state, { body }) =>
    body === 'stop' ? { step: { to: 'ended', state } } : { answer: 'Later', keep: true },
  fail: (_, phase, failure) => ({ to: 'ended', state: { text: `${phase} ${failure.kind}` } }),
};
const letter = {
  ...common,
  name: 'letter',
  first: 'draft',
  phases: {
    draft: { kind: 'work', perform: (write, state) => write(state) },
    signature: {
      kind: 'wait',
      onMessage: ({ text }, { body, from }) =>
        body === 'sign' ? { answer: 'Thanks', step: { to: 'ended', state: { text: `${text}, ${from}` } } } : undefined,
    },
    ended: { kind: 'end' },
  },
};
const post = {
  ...common,
  name: 'post',
  first: 'plan',
  phases: {
    plan: { kind: 'work' },
    letters: {
      kind: 'join',
      joined: (_, all) => ({ to: 'ended', state: { text: all.map(({ text }) => text).join() } }),
    },
    ended: { kind: 'end' },
  },
};

const seedOf = (workflow = 'letter') => ({ id: 'a', workflow, state: { text: '' }, origin: null, group: 'g' });
const message = (body, from = 'Ada') => ({ id: `${from}/${body}`, at: 0, from, body });
const drafted = (text = 'Dear') => ({ type: 'finished', visit: 1, step: { to: 'signature', state: { text } } });
const planned = (count: number) => ({
  type: 'finished',
  visit: 1,
  step: {
    to: 'letters',
    state: { text: '' },
    children: Array(count).fill({ workflow: 'letter', state: { text: '' } }),
  },
});
const STARTED = { type: 'started', visit: 1 };
const RELEASED = { type: 'released', visit: 1 };

async function started(workflow?: string, beforeCall?) {
  const world = memory(beforeCall);
  const engine = new Engine(world.store, world.jobs, [letter, post]);
  await engine.start(seedOf(workflow));
  return { ...world, engine };
}

describe('next', () => {
  const given = (...events) =>
    events.reduce((run, event, index) => next(letter, run, event, (index + 1) * 10), begin(letter, seedOf(), 0));

  test('gives back the very same run for a stale result or a repeated message', () => {
    const note = { type: 'message', message: message('note') };
    const run = given(note, drafted());
    for (const event of [drafted('Hi'), STARTED, RELEASED, note]) expect(next(letter, run, event, 99)).toBe(run);
  });

  test('fails a phase after its third crash, and counts no hand-over', () => {
    const handedOver = [STARTED, RELEASED, STARTED, RELEASED];
    expect(given(...handedOver, STARTED, STARTED, STARTED).phase).toBe('draft');
    expect(given(...handedOver, STARTED, STARTED, STARTED, STARTED).state.text).toBe('draft crashed');
  });

  test('counts the time that was worked, and not the time between workers', () => {
    expect(given(STARTED, RELEASED, STARTED, STARTED, drafted()).workedMs).toBe(20);
  });

  test('keeps a step only while the work that told of it goes on', () => {
    const activity = { text: 'Installing', since: 5 };
    const told = { type: 'progressed', visit: 1, activity };
    expect(given(STARTED, told).activity).toEqual(activity);
    for (const end of [drafted(), RELEASED, STARTED]) expect(given(STARTED, told, end).activity).toBeUndefined();
    for (const end of [drafted(), RELEASED]) expect(given(STARTED, end, told).activity).toBeUndefined();
  });

  test('hears kept messages, in order, at the next wait, and answers each once', () => {
    const signed = ['Ada', 'Bo'].map((from) => ({ type: 'message', message: message('sign', from) }));
    const run = given(...signed, drafted());
    expect(run.state.text).toBe('Dear, Ada');
    expect(run.answers.map(({ to }) => to)).toEqual(['Ada/sign', 'Bo/sign']);
  });

  test('still counts usage that comes after the end', () => {
    const run = given({ type: 'message', message: message('stop') }, { type: 'tallied', key: 'k', tally: { usd: 1 } });
    expect(run).toMatchObject({ status: 'ended', tallies: { k: { usd: 1 } } });
  });
});

describe('the engine', () => {
  test('starts a run once, and queues its work again on every repeat', async () => {
    const { engine, queued, history } = await started();
    queued.clear();
    await engine.start({ ...seedOf(), state: 'not even valid' });
    expect(history).toHaveLength(1);
    expect([...queued.keys()]).toEqual(['a/1']);
  });

  test('joins children in their own order, and retires the blobs of each run that ends', async () => {
    const { engine, retired, published } = await started('post');
    await engine.send('a', planned(2));
    for (const id of ['a.2', 'a.1']) {
      await engine.send(id, drafted(id));
      expect(await engine.deliver('a', message('sign', id))).toBe(true);
      if (id === 'a.2') expect((await engine.read('a')).status).toBe('joining');
    }
    expect((await engine.read('a')).state.text).toBe('a.1, a.1,a.2, a.2');
    expect([...retired].toSorted()).toEqual(['a', 'a.1', 'a.2']);
    expect([...published]).toEqual(['a']);
    expect(await engine.deliver('a', message('sign', 'a.1'))).toBe(true);
    expect(await engine.deliver('a', message('sign', 'a latecomer'))).toBe(false);
  });

  test('passes what a parent kept to its new child', async () => {
    const { engine } = await started('post');
    await engine.deliver('a', message('sign'));
    await engine.send('a', planned(1));
    await engine.send('a.1', drafted());
    expect((await engine.read('a')).state.text).toBe('Dear, Ada');
  });

  test('gives a stop to a child that began while the stop was on its way', async () => {
    let interlude: (() => unknown) | undefined;
    const { engine } = await started('post', (call) => {
      const now = call === 'write' ? interlude : undefined;
      if (now) interlude = undefined;
      return now?.();
    });
    interlude = () => engine.send('a', planned(1));
    await engine.deliver('a', message('stop'));
    expect((await engine.family('a')).map(({ status }) => status)).toEqual(['ended', 'ended']);
  });
});

describe('a job', () => {
  async function job(write: (world, signal: AbortSignal) => unknown) {
    const [{ engine }, shutdown, errors] = [await started(), new AbortController(), []];
    const contextFor = async (_, signal) => () => write({ engine, shutdown }, signal);
    await perform({ engine, contextFor, shutdown: shutdown.signal, onError: (error) => errors.push(error) }, 'a', 1);
    return { run: (await engine.store.read('run/a')).value, errors };
  }
  const untilAborted = (signal: AbortSignal) =>
    new Promise((resolve) => signal.addEventListener('abort', () => resolve(drafted('too late').step)));

  test.each([
    ['throws', () => Promise.reject(new Error('No ink'))],
    ['returns a state that its workflow refuses', () => ({ to: 'signature', state: { text: 1 } })],
    ['names a phase that its workflow lacks', () => ({ to: 'nowhere', state: { text: '' } })],
  ])('that %s fails its phase', async (_, write) => {
    const { run, errors } = await job(write);
    expect([run.state.text, errors.length]).toEqual(['draft threw', 1]);
  });

  test('is given back at shutdown, with no failure', async () => {
    const { run, errors } = await job(({ shutdown }, signal) => {
      shutdown.abort();
      signal.throwIfAborted();
    });
    expect([run.phase, run.starts, run.releases, errors]).toEqual(['draft', 1, 1, []]);
  });

  test.each([
    ['a stop', (engine) => engine.deliver('a', message('stop'))],
    ['another worker', (engine) => engine.send('a', STARTED)],
    [
      'a newer worker',
      async ({ store }) => store.write('run/a', 2, { ...(await store.read('run/a')).value, version: 2 }),
    ],
  ])('is interrupted by %s, and its result is not believed', async (_, interrupt) => {
    const { run } = await job(({ engine }, signal) => interrupt(engine).then(() => untilAborted(signal)));
    expect(run.state.text).toBe('');
  });
});

describe('a stored run', () => {
  // Version 2 renames a phase, and version 3 reshapes the state.
  const upgraded = {
    ...letter,
    state: z.object({ lines: z.array(z.string()) }),
    migrations: [
      (run) => ({ ...run, phase: run.phase === 'signature' ? 'approval' : run.phase }),
      (run) => ({ ...run, state: { lines: run.state.text.split('\n') } }),
    ],
    phases: {
      approval: {
        kind: 'wait',
        onMessage: ({ lines }, { from }) => ({ step: { to: 'ended', state: { lines: [...lines, from] } } }),
      },
      ended: { kind: 'end' },
    },
  };

  test('goes through each migration in turn, and the older worker then leaves it alone', async () => {
    const { engine: older, store, jobs, history } = await started();
    await older.send('a', drafted('Dear\nBo'));
    const newer = new Engine(store, jobs, [upgraded]);

    expect(await newer.read('a')).toMatchObject({ version: 3, phase: 'approval', state: { lines: ['Dear', 'Bo'] } });
    expect(history.at(-1).value.version).toBe(1);
    await newer.deliver('a', message('sign'));
    expect(history.at(-1).value).toMatchObject({ version: 3, phase: 'ended', state: { lines: ['Dear', 'Bo', 'Ada'] } });

    await expect(older.send('a', STARTED)).rejects.toThrow(NewerRun);
    await expect(older.deliver('a', message('stop'))).rejects.toThrow('Upgrade this one');
    expect(history).toHaveLength(3);
  });

  test('of a workflow that this version lacks is a newer one', async () => {
    const { store, jobs } = await started('post');
    await expect(new Engine(store, jobs, [letter]).read('a')).rejects.toThrow(NewerRun);
  });
});
