import type { Redis } from 'ioredis';
import { ARCHIVE, archived, unpacked } from '../../engine/first-release.ts';
import { BLOB_DAYS, type Store, type Stored } from '../../engine/ports.ts';
import type { Eraser } from '../../engine/retention.ts';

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
const BYTES = `
local total = 0
for _, name in ipairs(redis.call('HKEYS', KEYS[1])) do total = total + redis.call('HSTRLEN', KEYS[1], name) end
return total`;

export class RedisStore implements Store, Eraser {
  readonly #redis: Redis;

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async read(key: string): Promise<Stored | undefined> {
    const [revision, value] = await this.#redis.hmgetBuffer(DOCUMENTS + key, 'revision', 'value');
    return value ? { revision: Number(revision), value: JSON.parse(unpacked(value).toString()) } : undefined;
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

  async putBlob(runId: string, name: string, bytes: Buffer): Promise<Buffer> {
    await this.#redis.hsetnx(BLOBS + runId, name, bytes);
    return (await this.getBlob(runId, name)) ?? bytes;
  }

  async getBlob(runId: string, name: string): Promise<Buffer | undefined> {
    const [archive, loose] = await this.#redis.hmgetBuffer(BLOBS + runId, ARCHIVE, name);
    return (archive && archived(archive, name)) ?? loose ?? undefined;
  }

  async blobBytes(runId: string): Promise<number> {
    return Number(await this.#redis.eval(BYTES, 1, BLOBS + runId));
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
