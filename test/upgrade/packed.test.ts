import { mkdtemp, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { RedisStore } from '../../src/adapters/redis/redis-store.ts';
import { journalIn } from '../../src/workflows/kit/agents/run-artifacts.ts';
import { startRedis, type TestRedis } from '../support/cluster/redis.ts';

let dir: string;
let redis: TestRedis;
let store: RedisStore;
beforeAll(async () => {
  dir = await mkdtemp(join(tmpdir(), 'packed-'));
  redis = await startRedis(join(dir, 'redis'));
  store = new RedisStore(redis.client);
  // Frozen: the hashes that the store of release 0.1.0 left in Redis, with each field in base64.
  const hashes = JSON.parse(await readFile(join(import.meta.dirname, 'packed-0.1.0.generated.json'), 'utf8'));
  for (const [key, fields] of Object.entries(hashes)) {
    for (const [name, bytes] of Object.entries(fields))
      await redis.client.hset(key, name, Buffer.from(bytes, 'base64'));
  }
});
afterAll(async () => {
  await redis.close();
  await rm(dir, { recursive: true });
});

const page = (index: number) => Buffer.from(`Page ${index}\n完了\0`.repeat(200));
const opening = (text: string) => ({ model: 'm', system: 'Role: x', tools: [], brief: [{ type: 'text', text }] });

test('a packed run is read and written as any other', async () => {
  expect(await store.read('run/old')).toEqual({ revision: 1, value: { text: '完了 '.repeat(5000) } });
  expect([await store.write('run/old', 0, 'stale'), await store.write('run/old', 1, 2)]).toEqual([false, true]);
  expect(await store.read('run/old')).toEqual({ revision: 2, value: 2 });
});

test('every blob is there, in the archive or beside it', async () => {
  for (let index = 0; index < 30; index++) expect(await store.getBlob('old', `${index}`)).toEqual(page(index));
  expect(await store.getBlob('old', 'empty')).toEqual(Buffer.alloc(0));
  expect(String(await store.getBlob('old', 'loose'))).toBe('Put after the packing');
  expect(await store.getBlob('old', 'absent')).toBeUndefined();
});

test('a blob keeps its first bytes', async () => {
  expect(await store.putBlob('old', '2', page(3))).toEqual(page(2));
  expect(await store.getBlob('old', '2')).toEqual(page(2));
  expect(await store.putBlob('old', 'new', page(3))).toEqual(page(3));
});

test('an opening that names its prompt is read whole, as is one that holds its own', async () => {
  expect(await journalIn(store, 'old', '1-x').opening()).toEqual(opening('older'));
  expect(await journalIn(store, 'old', '1-x').open(opening('late'))).toEqual(opening('older'));
  expect(await journalIn(store, 'new', '1-x').open(opening('first'))).toEqual(opening('first'));
  expect(await journalIn(store, 'new', '1-x').open(opening('late'))).toEqual(opening('first'));
});
