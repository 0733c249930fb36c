import type { Redis } from 'ioredis';
import { BLOB_DAYS, type Store, type Stored } from '../../engine/ports.ts';
import type { Eraser } from '../../engine/retention.ts';
import { runKey } from '../../engine/run.ts';
import { Blobs } from './blobs.ts';
import { isPacked, pack, unpack } from './packing.ts';

const DOCUMENTS = 'sprintwright:document:';
const BLOBS = 'sprintwright:blobs:';

// A write that is sent again after a lost reply finds its own value there, and has succeeded.
const COMPARE_AND_SET = `
local revision = tonumber(redis.call('HGET', KEYS[1], 'revision') or 0)
local expected = tonumber(ARGV[1])
if revision == expected + 1 and redis.call('HGET', KEYS[1], 'value') == ARGV[2] then return 1 end
if revision ~= expected then return 0 end
redis.call('HSET', KEYS[1], 'revision', expected + 1, 'value', ARGV[2])
return 1`;
const REPLACE_VALUE = `
if redis.call('HGET', KEYS[1], 'value') == ARGV[1] then redis.call('HSET', KEYS[1], 'value', ARGV[2]) end`;

export class RedisStore implements Store, Eraser {
  readonly #redis: Redis;
  readonly #blobs: Blobs;

  constructor(redis: Redis) {
    this.#redis = redis;
    this.#blobs = new Blobs(redis);
  }

  async read(key: string): Promise<Stored | undefined> {
    const [revision, value] = await this.#redis.hmgetBuffer(DOCUMENTS + key, 'revision', 'value');
    return value ? { revision: Number(revision), value: JSON.parse(unpack(value).toString()) } : undefined;
  }

  async write(key: string, revision: number, value: unknown): Promise<boolean> {
    return (await this.#redis.eval(COMPARE_AND_SET, 1, DOCUMENTS + key, revision, JSON.stringify(value))) === 1;
  }

  async keys(prefix: string): Promise<string[]> {
    const keys = new Set<string>();
    for await (const page of this.#redis.scanStream({ match: `${DOCUMENTS}${prefix}*`, count: 1000 })) {
      for (const key of page as string[]) keys.add(key.slice(DOCUMENTS.length));
    }
    return [...keys];
  }

  putBlob(runId: string, name: string, bytes: Buffer): Promise<Buffer> {
    return this.#blobs.put(BLOBS + runId, name, bytes);
  }

  getBlob(runId: string, name: string): Promise<Buffer | undefined> {
    return this.#blobs.get(BLOBS + runId, name);
  }

  blobBytes(runId: string): Promise<number> {
    return this.#blobs.bytes(BLOBS + runId);
  }

  /** Compresses a run and its blobs. It changes nothing that a reader or a writer sees, so it is safe at any time. */
  async pack(runId: string): Promise<void> {
    const key = DOCUMENTS + runKey(runId);
    const value = await this.#redis.hgetBuffer(key, 'value');
    if (value && !isPacked(value)) await this.#redis.eval(REPLACE_VALUE, 1, key, value, await pack(value));
    await this.#blobs.pack(BLOBS + runId);
  }

  async retireBlobs(runId: string): Promise<void> {
    await this.#redis.expire(BLOBS + runId, BLOB_DAYS * 86_400);
  }

  async remove(key: string): Promise<void> {
    await this.#redis.unlink(DOCUMENTS + key);
  }

  async removeBlobs(runId: string): Promise<void> {
    await this.#redis.unlink(BLOBS + runId);
  }
}
