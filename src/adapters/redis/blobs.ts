import { randomUUID } from 'node:crypto';
import type { Redis } from 'ioredis';
import { LRUCache } from 'lru-cache';
import { packAll, unpackAll } from './packing.ts';

/** Two fields beside the blobs: an archive of those that were packed, and an id that changes with it. */
const ARCHIVE = '#archive';
const ARCHIVE_ID = '#archive-id';

/** Larger ones are mostly images and git's packs, which do not shrink. */
const LARGEST_PACKED = 256 * 1024;
const LARGEST_ARCHIVE = 16 * 1024 * 1024;

const LOOSE_BLOBS = `
local room, found = tonumber(ARGV[1]), {}
for _, name in ipairs(redis.call('HKEYS', KEYS[1])) do
  local size = redis.call('HSTRLEN', KEYS[1], name)
  if name ~= '${ARCHIVE}' and name ~= '${ARCHIVE_ID}' and size <= math.min(room, ${LARGEST_PACKED}) then
    room = room - size
    found[#found + 1] = { name, redis.call('HGET', KEYS[1], name) }
  end
end
return found`;

const BYTES = `
local total = 0
for _, name in ipairs(redis.call('HKEYS', KEYS[1])) do total = total + redis.call('HSTRLEN', KEYS[1], name) end
return total`;

// Blobs that expired or were dropped meanwhile must not come back. A hash that is emptied first frees its table.
const REPLACE_ARCHIVE = `
if redis.call('EXISTS', KEYS[1]) == 0 or (redis.call('HGET', KEYS[1], '${ARCHIVE_ID}') or '') ~= ARGV[1] then return end
local left = redis.call('PTTL', KEYS[1])
for index = 4, #ARGV do redis.call('HDEL', KEYS[1], ARGV[index]) end
redis.call('HSET', KEYS[1], '${ARCHIVE_ID}', ARGV[2], '${ARCHIVE}', ARGV[3])
if left >= 0 then redis.call('PEXPIRE', KEYS[1], left) end`;

type Archive = ReadonlyMap<string, Buffer>;
const sizeOf = (archive: Archive): number => [...archive.values()].reduce((sum, { length }) => sum + length, 1);

/** Hashes of blobs that are written once. An archive only grows, and what it has outranks a later write. */
export class Blobs {
  readonly #redis: Redis;
  /** A transcript is read a page at a time. */
  readonly #archives = new LRUCache<string, Archive, string>({
    maxSize: 2 * LARGEST_ARCHIVE,
    sizeCalculation: sizeOf,
    ignoreFetchAbort: true,
    fetchMethod: async (_id, _stale, { context: key }) => {
      const packed = await this.#redis.hgetBuffer(key, ARCHIVE);
      return packed ? unpackAll(packed) : undefined;
    },
  });

  constructor(redis: Redis) {
    this.#redis = redis;
  }

  async put(key: string, name: string, bytes: Buffer): Promise<Buffer> {
    const [isFirst, hasArchive] = await Promise.all([
      this.#redis.hsetnx(key, name, bytes),
      this.#redis.hexists(key, ARCHIVE_ID),
    ]);
    return isFirst && !hasArchive ? bytes : ((await this.get(key, name)) ?? bytes);
  }

  async get(key: string, name: string): Promise<Buffer | undefined> {
    const [loose, id] = await this.#redis.hmgetBuffer(key, name, ARCHIVE_ID);
    return (await this.#archive(key, id?.toString())).get(name) ?? loose ?? undefined;
  }

  async bytes(key: string): Promise<number> {
    return Number(await this.#redis.eval(BYTES, 1, key));
  }

  async all(key: string): Promise<Archive> {
    const { [ARCHIVE]: packed, [ARCHIVE_ID]: _, ...loose } = await this.#redis.hgetallBuffer(key);
    return new Map([...Object.entries(loose), ...(packed ? unpackAll(packed) : [])]);
  }

  async pack(key: string): Promise<void> {
    const id = (await this.#redis.hget(key, ARCHIVE_ID)) ?? '';
    const archive = await this.#archive(key, id);
    const found = await this.#redis.callBuffer('eval', LOOSE_BLOBS, 1, key, LARGEST_ARCHIVE - sizeOf(archive));
    const loose = new Map((found as [Buffer, Buffer][]).map(([name, bytes]) => [name.toString(), bytes]));
    if (loose.size === 0) return;
    const packed = await packAll(new Map([...loose, ...archive]));
    await this.#redis.eval(REPLACE_ARCHIVE, 1, [key, id, randomUUID(), packed, ...loose.keys()]);
  }

  async #archive(key: string, id: string | undefined): Promise<Archive> {
    return (id && (await this.#archives.fetch(id, { context: key }))) || new Map();
  }
}
