import { mkdtemp, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { z } from 'zod';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { RedisStore } from '../../src/adapters/redis/redis-store.ts';
import { BLOB_DAYS, type Store } from '../../src/engine/ports.ts';
import { update } from '../../src/engine/update.ts';
import { startRedis, type TestRedis } from '../support/cluster/redis.ts';

let dir: string;
let redis: TestRedis;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'store-'));
  redis = await startRedis(join(dir, 'redis'));
});
afterAll(async () => {
  await redis.close();
  await rm(dir, { recursive: true });
});

const five = <Value>(make: (index: number) => Promise<Value>) => Promise.all([0, 1, 2, 3, 4].map(make));

describe.each<[string, () => Store]>([
  ['Redis', () => new RedisStore(redis.client)],
  ['files', () => new FileStore(join(dir, 'files'))],
])('a store on %s', (_, open) => {
  test('has nothing that was not written', async () => {
    expect(await open().read('absent')).toBeUndefined();
    expect(await open().getBlob('absent', 'absent')).toBeUndefined();
    expect(await open().keys('absent')).toEqual([]);
  });

  test('gives any JSON back as it was written', async () => {
    for (const [index, value] of [0, null, '', false, [], { text: '完了\0\ud800', nested: [{}] }].entries()) {
      expect(await open().write(`json/${index}`, 0, value)).toBe(true);
      expect(await open().read(`json/${index}`)).toEqual({ revision: 1, value });
    }
  });

  test('writes only over the revision that was read', async () => {
    const store = open();
    expect(await store.write('versioned', 1, 'too early')).toBe(false);
    expect(await store.write('versioned', 0, 'first')).toBe(true);
    expect(await store.write('versioned', 0, 'stale')).toBe(false);
    expect(await store.write('versioned', 1, 'second')).toBe(true);
    expect(await store.read('versioned')).toEqual({ revision: 2, value: 'second' });
  });

  test('lets exactly one of several writers win', async () => {
    const won = await five((index) => open().write('raced', 0, index));
    expect(won.filter(Boolean)).toHaveLength(1);
    expect((await open().read('raced'))?.value).toBe(won.indexOf(true));
  });

  test('loses none of several updates', async () => {
    await five((index) => update(open(), 'list', z.array(z.int()).default([]), (list) => [...list, index]));
    expect((await open().read('list'))?.value.toSorted()).toEqual([0, 1, 2, 3, 4]);
  });

  test('lists documents by prefix, and no blobs', async () => {
    for (const key of ['run/a', 'run/a.1', 'runner', 'other/run/b']) await open().write(key, 0, key);
    await open().putBlob('run/c', 'blob', Buffer.from('x'));
    expect((await open().keys('run/')).toSorted()).toEqual(['run/a', 'run/a.1']);
  });

  test('keeps the first bytes of a blob, for its own run', async () => {
    const kept = await five((index) => open().putBlob('one', 'fork/1/reply', Buffer.from([0, 255, index])));
    const stored = await open().getBlob('one', 'fork/1/reply');
    expect(stored).toHaveLength(3);
    expect(kept).toEqual(Array(5).fill(stored));
    expect(await open().getBlob('one.1', 'fork/1/reply')).toBeUndefined();
  });

  test('says how much room a run’s blobs take', async () => {
    for (const name of ['a', 'a', 'fork/b']) await open().putBlob('sized', name, Buffer.alloc(100));
    expect([await open().blobBytes('sized'), await open().blobBytes('absent')]).toEqual([200, 0]);
  });

  test('still has a run’s blobs just after they are retired', async () => {
    await open().putBlob('retired', 'empty', Buffer.alloc(0));
    await open().retireBlobs('retired');
    await open().retireBlobs('never had any');
    expect(await open().getBlob('retired', 'empty')).toEqual(Buffer.alloc(0));
  });
});

test('on Redis, a write that is sent again after a lost reply has succeeded once', async () => {
  const store = new RedisStore(redis.client);
  expect([await store.write('resent', 0, 'value'), await store.write('resent', 0, 'value')]).toEqual([true, true]);
  expect((await store.read('resent'))?.revision).toBe(1);
});

test('on Redis, retired blobs expire', async () => {
  const store = new RedisStore(redis.client);
  await store.putBlob('expiring', 'tree', Buffer.from('x'));
  expect(await redis.client.ttl('sprintwright:blobs:expiring')).toBe(-1);
  await store.retireBlobs('expiring');
  expect((await redis.client.ttl('sprintwright:blobs:expiring')) / 86_400).toBeCloseTo(BLOB_DAYS, 1);
});
