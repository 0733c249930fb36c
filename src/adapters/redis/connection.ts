import { isIP } from 'node:net';
import { Redis, type RedisOptions } from 'ioredis';
import type { Logger } from 'pino';
import { networkCure } from '../../domain/network-cure.ts';
import { messageOf, Problem } from '../../domain/problem.ts';

/** A primary that has failed may keep its connections open. BullMQ's longest wait for a job is half of this. */
const SILENCE_MS = 20_000;
const [FAIL, SEND_AGAIN] = [1, 2] as const;

/** For a caller that must answer: a command fails while Redis is away or read-only, and does not wait. */
export const FAIL_FAST = { enableOfflineQueue: false, commandTimeout: 5000 };

const withoutSecrets = (address: string): string => address.replace(/^(\w+:\/\/)?.*@/, '$1').replace(/\?.*/, '');

/** Node names no host in its greeting unless told to, and a service with one address for many customers needs it. */
function tlsOf(address: string): RedisOptions {
  const host = address.startsWith('rediss://') && new URL(address).hostname;
  return host && !isIP(host.replace(/^\[|\]$/g, '')) ? { tls: { servername: host } } : {};
}

/** Commands wait for as long as Redis is away, unless `options` says otherwise. `address` is a URL or a socket's path. */
export async function connect(address: string, log: Logger, options: RedisOptions = {}): Promise<Redis> {
  let isDemoted = false;
  const redis = new Redis(address, {
    lazyConnect: true,
    maxRetriesPerRequest: null,
    socketTimeout: SILENCE_MS,
    // After a failover, only a new connection leads to the new primary.
    reconnectOnError({ message }) {
      if (!/\bREADONLY\b/.test(message)) return false;
      if (!isDemoted) log.warn('Redis is a replica. Work waits until its address leads to a primary');
      isDemoted = true;
      return options.enableOfflineQueue === false ? FAIL : SEND_AGAIN;
    },
    ...tlsOf(address),
    ...options,
  });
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
    if (isDemoted) {
      redis.info('replication').then(
        (info) => {
          isDemoted &&= !/^role:master/m.test(info);
        },
        () => {},
      );
    }
  });
  try {
    await redis.connect();
    await refuseCluster(redis, address);
    return redis;
  } catch (error) {
    redis.disconnect();
    if (error instanceof Problem) throw error;
    const cause = messageOf(trouble ?? error) || ((trouble as NodeJS.ErrnoException).code ?? '');
    throw new Problem(`Redis at ${withoutSecrets(address)} cannot be reached (${cause}). ${cureOf(cause)}`);
  }
}

function cureOf(cause: string): string {
  if (/^(NOAUTH|WRONGPASS)/.test(cause))
    return 'Put its password in SPRINTWRIGHT_REDIS_URL, as redis://:PASSWORD@HOST.';
  if (cause.startsWith('NOPERM')) return 'Allow its user scripts, INFO, and all data commands on `sprintwright:*`.';
  return (
    networkCure(cause) ??
    'Start it, or unset SPRINTWRIGHT_REDIS_URL for a private one. A Redis with TLS needs a rediss:// URL.'
  );
}

/** Tries what BullMQ does, a script on keys of different slots, since a cluster behind a proxy may not say what it is. */
async function refuseCluster(redis: Redis, address: string): Promise<void> {
  await redis.eval('return 1', 2, 'sprintwright:a', 'sprintwright:b').catch((error: unknown) => {
    if (!/\b(CROSSSLOT|CLUSTERDOWN|MOVED)\b/.test(messageOf(error))) throw error;
    throw new Problem(
      `Redis at ${withoutSecrets(address)} is a cluster, which Sprintwright cannot use. Give it one with cluster mode off.`,
    );
  });
}

/** Redis judges this as a write, but stores nothing, since the key never exists. `redis` must fail fast. */
export async function whyNoWrites(redis: Redis): Promise<string | undefined> {
  try {
    await redis.set('sprintwright:probe', '', 'XX');
    return undefined;
  } catch (error) {
    const isRefusal = error instanceof Error && error.name === 'ReplyError';
    return isRefusal ? `Redis refuses writes (${error.message.split(' ')[0]})` : 'Redis cannot be reached';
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
