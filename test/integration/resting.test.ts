import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { Queues } from '../../src/adapters/redis/queues.ts';
import { isAtRest } from '../../src/engine/family.ts';
import { Readings } from '../../src/engine/readings.ts';
import { startRedis, type TestRedis } from '../support/cluster/redis.ts';
import { load } from '../upgrade/fixtures.ts';

let dir: string;
let redis: TestRedis;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'resting-'));
  redis = await startRedis(join(dir, 'redis'));
});
afterAll(async () => {
  await redis.close();
  await rm(dir, { recursive: true });
});

test('a family rests only when nothing but a message can move it', () => {
  const [story, sprint] = Object.entries(load('sprint-v1/in-review').documents).flatMap(([key, run]) =>
    key.includes(':run/') ? [run] : [],
  );
  expect(isAtRest([story, sprint])).toBe(true);
  expect(isAtRest([story, { ...sprint, status: 'working' }])).toBe(false);
  expect(isAtRest([story, { ...sprint, status: 'ended' }])).toBe(false);
  expect(isAtRest([story])).toBe(false);
  expect(isAtRest([{ ...story, inbox: [{ id: 'not passed on' }] }, sprint])).toBe(false);
});

test('a reading is kept only while its family rests as it did', async () => {
  let reads = 0;
  const readings = new Readings(async () => ++reads);
  const read = async (since?: number) => (await readings.of(['a'], new Map(since ? [['a', since]] : [])))[0];
  const seen = [await read(), await read(), await read(10), await read(10), await read(20), await read()];
  expect(seen).toEqual([1, 2, 3, 3, 4, 5]);
});

test('a sweep takes every Story that does not rest, and those that rest in turn', async () => {
  const queues = await Queues.open(redis.client);
  const resting = Array.from({ length: 50 }, (_, index) => `resting-${index}`);
  for (const id of [...resting, 'working', 'woken']) await queues.publish(id);
  for (const id of [...resting, 'woken']) await queues.setResting(id, true);
  await queues.setResting('woken', false);

  const swept = new Set<string>();
  for (let sweep = 0; sweep < 3; sweep++) {
    const due = await queues.dueForSweep();
    expect(due).toHaveLength(22);
    expect(due).toEqual(expect.arrayContaining(['working', 'woken']));
    await new Promise((resolve) => setTimeout(resolve, 2));
    for (const id of due.filter((each) => resting.includes(each))) await queues.setResting(id, true);
    for (const id of due) swept.add(id);
  }
  expect(swept.size).toBe(52);
});
