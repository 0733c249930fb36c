import { expect, test } from 'vitest';
import { z } from 'zod';
import { drive, NO_QUEUE } from '../../src/adapters/local/loop.ts';
import { Engine } from '../../src/engine/engine.ts';
import { memory } from '../support/memory.ts';

const State = z.object({ notes: z.array(z.string()).default([]), end: z.string().optional() });
const ended = (state, end: string) => ({ to: 'ended', state: { ...state, end } });
const node = {
  name: 'node',
  state: State,
  first: 'work',
  migrations: [],
  fail: (state) => ended(state, 'failed'),
  onMessage: (state, { body }) => (body === 'stop' ? { step: ended(state, 'stopped') } : { answer: 'Not now' }),
  phases: {
    work: { kind: 'work', perform: (work, state) => work(state) },
    children: {
      kind: 'join',
      joined: (state) => ({ to: 'work', state }),
      shares: ({ body }) => body === 'stop',
      newsOf: ({ end }) => end === 'aborted' && 'stop',
    },
    asking: {
      kind: 'wait',
      topicOf: ({ notes }) => notes[0],
      onMessage: (state, { body, at }, run) =>
        body === 'stop'
          ? undefined
          : at < run.enteredAt
            ? { answer: 'Too early' }
            : { answer: 'Thanks', step: ended(state, body) },
    },
    ended: { kind: 'end' },
  },
};

const splitInto = (count: number) => ({
  to: 'children',
  state: {},
  children: Array(count).fill({ workflow: 'node', state: {} }),
});
const LATE = Number.MAX_SAFE_INTEGER;

async function tree(beforeCall?) {
  const world = memory(beforeCall);
  const engine = new Engine(world.store, world.jobs, [node]);
  await engine.start({ id: 'a', workflow: 'node', state: {}, origin: null, group: 'g' });
  let sent = 0;
  return {
    ...world,
    engine,
    async finish(id: string, step) {
      const { visit } = await engine.read(id);
      await engine.send(id, { type: 'finished', visit, step });
      world.queued.delete(`${id}/${visit}`);
    },
    say: (body: string, at = LATE) => engine.deliver('a', { id: `${++sent}`, at, from: 'Ada', body }),
    atWork: () => [...world.queued.values()].map(({ id }) => id),
    ends: async () => (await engine.family('a')).map(({ state }) => state.end),
  };
}
const idsOf = (parent: string, from: number, to: number) =>
  Array.from({ length: to - from + 1 }, (_, n) => `${parent}.${from + n}`);

test('ten work at once, first in first out, and a parent that waits holds no place', async () => {
  const { finish, atWork } = await tree();
  await finish('a', splitInto(12));
  expect(atWork()).toEqual(idsOf('a', 1, 10));
  await finish('a.1', splitInto(2));
  expect(atWork()).toEqual(idsOf('a', 2, 11));
  // It keeps its place from one phase to the next.
  await finish('a.11', { to: 'work', state: {} });
  await finish('a.2', { to: 'asking', state: {} });
  await finish('a.3', ended({}, 'done'));
  expect(atWork()).toEqual([...idsOf('a', 4, 12), 'a.1.1']);
});

test('no more than ten have a job when runs split and end at the same moment', async () => {
  let calls = 0;
  const { finish, atWork, engine } = await tree(async () => {
    for (let tick = (calls++ * 7) % 13; tick > 0; tick--) await Promise.resolve();
  });
  await finish('a', splitInto(5));
  await Promise.all(idsOf('a', 1, 5).map((id) => finish(id, splitInto(4))));
  const counts: number[] = [];
  while ((await engine.read('a')).status === 'joining') {
    const working = (await engine.family('a')).filter(
      ({ id, status }) => status === 'working' && atWork().includes(id),
    );
    counts.push(working.length);
    expect(working.length).toBeGreaterThan(0);
    await Promise.all(working.map(({ id }) => finish(id, ended({}, 'done'))));
  }
  expect(Math.max(...counts)).toBe(10);
});

test('a stop reaches those that work, wait for a place, ask and join', async () => {
  const { finish, say, ends } = await tree();
  await finish('a', splitInto(12));
  await finish('a.1', splitInto(2));
  await finish('a.2', { to: 'asking', state: {} });
  await say('stop');
  expect(await ends()).toEqual(Array(15).fill('stopped'));
});

test('a stop whose process dies at any call is completed by its next delivery', async () => {
  for (let fatal = 1, hasDied = true; hasDied; fatal += 3) {
    let left = Infinity;
    const { finish, engine, ends } = await tree(() => --left === 0 && Promise.reject(new Error('Died')));
    await finish('a', splitInto(2));
    await finish('a.1', splitInto(2));
    const stop = () => engine.deliver('a', { id: 'stop', at: 0, from: 'Ada', body: 'stop' });
    left = fatal;
    hasDied = await stop().then(() => false, Boolean);
    left = Infinity;
    await stop();
    expect(await ends()).toEqual(Array(5).fill('stopped'));
  }
});

test('a reply goes to the run that asked first, and one written before the next question showed does not answer that', async () => {
  const { finish, say, ends, engine } = await tree();
  await finish('a', splitInto(3));
  for (const id of ['a.2', 'a.1']) {
    await finish(id, { to: 'asking', state: {} });
    await new Promise((resolve) => setTimeout(resolve, 2));
  }
  const written = (await engine.read('a.1')).enteredAt;
  await say('yes', written);
  await say('yes', written);
  expect(await ends()).toEqual([undefined, undefined, 'yes', undefined]);
  expect((await engine.read('a.1')).answers).toMatchObject([{ text: 'Too early' }]);
});

test('one reply, answered once, serves all that wait on its topic', async () => {
  const { finish, say, ends, engine } = await tree();
  await finish('a', splitInto(3));
  for (const [index, topic] of ['money', 'name', 'money'].entries())
    await finish(`a.${index + 1}`, { to: 'asking', state: { notes: [topic] } });
  await say('yes');
  expect(await ends()).toEqual([undefined, 'yes', undefined, 'yes']);
  expect((await engine.family('a')).flatMap(({ answers }) => answers)).toHaveLength(1);
});

test('one child’s end can stop the others', async () => {
  const { finish, ends } = await tree();
  await finish('a', splitInto(2));
  await finish('a.2', ended({}, 'aborted'));
  expect(await ends()).toEqual(['stopped', 'stopped', 'aborted']);
});

test('the local loop works on ten at once, and on all in the end', async () => {
  const { store, finish, ends } = await tree();
  await finish('a', splitInto(12));
  const engine = new Engine(store, NO_QUEUE, [node]);
  const held: (() => void)[] = [];
  let [atWork, most] = [0, 0];
  const work = async (state) => {
    most = Math.max(most, ++atWork);
    if (most < 10) await new Promise<void>((resolve) => held.push(resolve));
    for (const release of held) release();
    atWork--;
    return ended(state, 'done');
  };
  await drive(
    { engine, contextFor: async () => work, onError() {}, shutdown: new AbortController().signal },
    'a',
    () => {},
  );
  expect(most).toBe(10);
  expect(await ends()).toEqual(Array(13).fill('done'));
});
