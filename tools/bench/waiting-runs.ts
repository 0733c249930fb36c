import { isPacked, pack, unpack } from '../../src/adapters/redis/packing.ts';
import type { Cluster } from '../../test/support/cluster/cluster.ts';

const AT_ONCE = 100;

/**
 * Copies all that Redis holds for the one Story of a repository, as if for so many other repositories. The copies keep
 * their origin, so that a sweep which reads one finds its issue as it should be.
 */
export async function multiply({ redis: { client } }: Cluster, rootId: string, count: number): Promise<void> {
  const group = rootId.replace(/-\d+-\d+$/, '');
  const keys = [
    ...(await client.keys(`sprintwright:document:*${group}*`)),
    ...(await client.keys(`sprintwright:blobs:${group}*`)),
  ];
  const hashes = await Promise.all(keys.map(async (key) => ({ key, fields: await client.hgetallBuffer(key) })));

  async function copy(number: number): Promise<void> {
    const renamed = (text: string): string => text.replaceAll(group, `gh-${6_000_000_000 + number}`);
    const rewritten = (value: Buffer): Buffer | Promise<Buffer> => {
      const bytes = Buffer.from(renamed(unpack(value).toString()));
      return isPacked(value) ? pack(bytes) : bytes;
    };
    const writes = client.pipeline();
    for (const { key, fields } of hashes) {
      writes.hset(renamed(key), fields.value ? { ...fields, value: await rewritten(fields.value) } : fields);
    }
    const id = renamed(rootId);
    const replies = await writes.sadd('sprintwright:unfinished', id).zadd('sprintwright:resting', number, id).exec();
    for (const [error] of replies ?? []) if (error) throw error;
  }

  for (let first = 0; first < count; first += AT_ONCE) {
    await Promise.all(Array.from({ length: Math.min(AT_ONCE, count - first) }, (_, index) => copy(first + index)));
  }
}
