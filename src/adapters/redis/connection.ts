import { Redis, type RedisOptions } from 'ioredis';
import type { Logger } from 'pino';
import { messageOf, Problem } from '../../domain/problem.ts';

const SILENCE_MS = 20_000;

/** Commands wait for as long as Redis is away, unless `options` says otherwise. `address` is a URL or a socket's path. */
export async function connect(address: string, log: Logger, options: RedisOptions = {}): Promise<Redis> {
  const redis = new Redis(address, { lazyConnect: true, maxRetriesPerRequest: null, ...options });
  let trouble: unknown;
  let wasReady = false;
  redis.on('error', (error) => {
    if (wasReady && !trouble)
      log.warn({ reason: messageOf(error) }, 'Redis cannot be reached. Work waits until it is back');
    trouble = error;
  });
  redis.on('ready', () => {
    trouble = undefined;
    wasReady = true;
  });
  // A Redis that is loading its data says so, and is waited for. Another kind of server may never answer.
  const silence = setTimeout(() => {
    if (redis.stream?.bytesRead) return;
    trouble ??= 'no answer';
    redis.disconnect();
  }, SILENCE_MS);
  try {
    await redis.connect().finally(() => clearTimeout(silence));
    return redis;
  } catch (error) {
    redis.disconnect();
    const where = address.replace(/^(\w+:\/\/)?.*@/, '$1').replace(/\?.*/, '');
    const cause = messageOf(trouble ?? error) || (trouble as NodeJS.ErrnoException).code;
    const cure = /^(NOAUTH|WRONGPASS)/.test(cause ?? '')
      ? 'Put its password in SPRINTWRIGHT_REDIS_URL, as redis://:PASSWORD@HOST.'
      : 'Start it, or unset SPRINTWRIGHT_REDIS_URL for a private one.';
    throw new Problem(`Redis at ${where} cannot be reached (${cause}). ${cure}`);
  }
}

/** Redis is where runs live, so it must not behave as a cache. Returns the lesser risks, each with its cure. */
export async function checkDurability(redis: Redis): Promise<string[]> {
  const info = await redis.info();
  const policy = /^maxmemory_policy:(\S+)/m.exec(info)?.[1];
  const eviction = `when it is full (maxmemory-policy ${policy}). Set maxmemory-policy to noeviction.`;
  if (policy?.startsWith('allkeys')) throw new Problem(`Redis may drop runs ${eviction}`);
  return [
    ...(policy?.startsWith('volatile') ? [`Redis may drop the locks of running jobs ${eviction}`] : []),
    ...(/^aof_enabled:0/m.test(info) ? ['Redis loses recent work when it restarts. Set appendonly to yes.'] : []),
  ];
}

export type Connection = Redis;
