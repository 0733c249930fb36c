import { randomBytes } from 'node:crypto';
import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { Queues } from '../../src/adapters/redis/queues.ts';
import { RedisStore } from '../../src/adapters/redis/redis-store.ts';
import { Readings } from '../../src/engine/readings.ts';
import { isAtRest } from '../../src/engine/rest.ts';
import { journalIn } from '../../src/workflows/kit/agents/run-artifacts.ts';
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

const open = () => new RedisStore(redis.client);
const bytesOf = (key: string) => redis.client.memory('USAGE', `sprintwright:${key}`, 'SAMPLES', 0);
const page = (index: number) => Buffer.from(`Page ${index}\n完了\0`.repeat(200));

describe('a packed run', () => {
  test('is smaller, and is read and written as before', async () => {
    const value = { text: '完了 '.repeat(5000) };
    await open().write('run/small', 0, value);
    await open().pack('small');
    await open().pack('small');
    expect(await bytesOf('document:run/small')).toBeLessThan(500);
    expect(await open().read('run/small')).toEqual({ revision: 1, value });
    expect([await open().write('run/small', 0, 'stale'), await open().write('run/small', 1, 2)]).toEqual([false, true]);
  });

  test('keeps a write that came while it was being packed', async () => {
    await open().write('run/moving', 0, 'before');
    await Promise.all([open().pack('moving'), open().write('run/moving', 1, 'after')]);
    expect(await open().read('run/moving')).toEqual({ revision: 2, value: 'after' });
  });

  test('keeps every blob, however often and by whomever it is packed', async () => {
    const [reader, image] = [open(), randomBytes(300_000)];
    await open().putBlob('many', 'empty', Buffer.alloc(0));
    for (let index = 0; index < 30; index++) {
      await Promise.all([open().pack('many'), open().putBlob('many', `${index}`, page(index)), open().pack('many')]);
      expect(await reader.getBlob('many', `${index}`)).toEqual(page(index));
    }
    await open().pack('many');
    expect(await bytesOf('blobs:many')).toBeLessThan(2000);

    await open().putBlob('many', 'image', image);
    await open().pack('many');
    for (let index = 0; index < 30; index++) expect(await reader.getBlob('many', `${index}`)).toEqual(page(index));
    expect((await reader.getBlob('many', 'image'))?.equals(image)).toBe(true);
    expect(await reader.getBlob('many', 'empty')).toEqual(Buffer.alloc(0));
    expect(await reader.getBlob('many', 'absent')).toBeUndefined();
  });

  test('keeps the first bytes of a blob', async () => {
    await open().putBlob('first', 'reply', page(1));
    await open().pack('first');
    expect(await open().putBlob('first', 'reply', page(2))).toEqual(page(1));
    await open().pack('first');
    expect(await open().getBlob('first', 'reply')).toEqual(page(1));
  });

  test('loses nothing when Redis is full', async () => {
    await open().putBlob('full', 'one', page(1));
    await redis.client.config('SET', 'maxmemory', '1');
    await open()
      .pack('full')
      .catch(() => {});
    await redis.client.config('SET', 'maxmemory', '0');
    expect(await open().getBlob('full', 'one')).toEqual(page(1));
  });

  test('still expires, and does not come back when it is dropped meanwhile', async () => {
    const store = open();
    await store.putBlob('old', 'one', page(1));
    await store.retireBlobs('old');
    await store.pack('old');
    expect(await redis.client.ttl('sprintwright:blobs:old')).toBeGreaterThan(0);

    await store.putBlob('dropped', 'one', page(1));
    const dropsFirst = Object.assign(Object.create(redis.client), {
      eval: (...args) => store.removeBlobs('dropped').then(() => redis.client.eval(...args)),
    });
    await new RedisStore(dropsFirst).pack('dropped');
    expect(await redis.client.keys('*dropped*')).toEqual([]);
  });
});

test('forks of one role share their prompt, and an opening that holds its own is still read', async () => {
  const opening = (text: string) => ({ model: 'm', system: 'Role: x', tools: [], brief: [{ type: 'text', text }] });
  expect(await journalIn(open(), 'a', '1-x').open(opening('first'))).toEqual(opening('first'));
  expect(await journalIn(open(), 'a', '1-x').open({ ...opening('late'), system: 'Role: x' })).toEqual(opening('first'));
  await journalIn(open(), 'b', '1-x').open(opening('second'));
  await open().putBlob('c', 'fork/1-x/opening', Buffer.from(JSON.stringify(opening('older'))));

  expect(await open().keys('prompt/')).toHaveLength(1);
  expect(await journalIn(open(), 'b', '1-x').opening()).toEqual(opening('second'));
  expect(await journalIn(open(), 'c', '1-x').opening()).toEqual(opening('older'));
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
