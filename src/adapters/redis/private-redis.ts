import { type ChildProcess, spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdir } from 'node:fs/promises';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { execa } from 'execa';
import type { Logger } from 'pino';
import { messageOf, Problem } from '../../domain/problem.ts';
import { withLock } from '../../workspace/lock.ts';

export interface RedisServer {
  address: string;
  stop(): Promise<void>;
}

const MAX_SOCKET_PATH = 107;
const START_MS = 30_000;
const WATCH_MS = 1000;
const NOT_INSTALLED =
  'redis-server is not installed. Install it (apt-get install redis-server), or set SPRINTWRIGHT_REDIS_URL.';

function placeIn(dataDir: string): { dir: string; address: string } {
  const dir = join(dataDir, 'redis');
  const address = join(dir, 'socket');
  if (Buffer.byteLength(address) <= MAX_SOCKET_PATH) return { dir, address };
  throw new Problem(`${address} is too long for a socket. Set SPRINTWRIGHT_DATA_DIR to a shorter path.`);
}

/** Starts none, so that a running App's is not disturbed. */
export async function checkPrivateRedis(dataDir: string): Promise<string> {
  const { dir } = placeIn(dataDir);
  if ((await execa('redis-server', ['--version'], { reject: false })).failed) throw new Problem(NOT_INSTALLED);
  return `A private one, with an append-only file in ${dir}.`;
}

async function isListening(path: string): Promise<boolean> {
  const socket = createConnection(path);
  const isConnected = await once(socket, 'connect').then(Boolean, () => false);
  socket.destroy();
  return isConnected;
}

async function launch(dir: string, socket: string): Promise<ChildProcess> {
  const settings = {
    port: '0',
    unixsocket: socket,
    unixsocketperm: '700',
    dir,
    appendonly: 'yes',
    // GitHub does not send again a webhook that we have accepted.
    appendfsync: 'always',
    save: '',
    'maxmemory-policy': 'noeviction',
    logfile: 'redis.log',
  };
  const args = Object.entries(settings).flatMap(([name, value]) => [`--${name}`, value]);
  // In its own process group, so that Ctrl-C does not end it before the workers have handed their work over.
  const server = spawn('redis-server', args, { stdio: 'ignore', detached: true });
  await once(server, 'spawn').catch(() => {
    throw new Problem(NOT_INSTALLED);
  });
  for (const deadline = Date.now() + START_MS; !(await isListening(socket)); await sleep(20)) {
    if (server.exitCode !== null || server.signalCode !== null || Date.now() > deadline) {
      server.kill();
      throw new Problem(`The private Redis did not start. ${join(dir, 'redis.log')} says why.`);
    }
  }
  return server;
}

/** The Redis at `url`, or without one a private one. */
export const redisAt = async (url: string | undefined, dataDir: string, log: Logger): Promise<RedisServer> =>
  url ? { address: url, stop: async () => {} } : startPrivateRedis(dataDir, log);

/** A durable Redis on a socket in the data folder. One that already listens there is shared, and left running. */
export async function startPrivateRedis(dataDir: string, log: Logger): Promise<RedisServer> {
  const { dir, address } = placeIn(dataDir);
  await mkdir(dir, { recursive: true, mode: 0o700 });

  let own: ChildProcess | undefined;
  // Two servers on one folder would spoil each other's files.
  const ensure = (): Promise<void> =>
    withLock(join(dir, 'start'), async () => {
      if (!(await isListening(address))) own = await launch(dir, address);
    });
  await ensure();

  const stopping = new AbortController();
  const keepAlive = async (): Promise<void> => {
    while (await sleep(WATCH_MS, true, { signal: stopping.signal }).catch(() => false)) {
      if (await isListening(address)) continue;
      log.warn('The private Redis ended, and is started again');
      await ensure().catch((error: unknown) => log.error(messageOf(error)));
    }
  };
  const keptAlive = keepAlive();
  return {
    address,
    async stop() {
      stopping.abort();
      await keptAlive;
      if (own?.kill()) await once(own, 'exit');
    },
  };
}
