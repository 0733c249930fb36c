import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdtemp, rm } from 'node:fs/promises';
import { type AddressInfo, connect, createServer, type Server } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Redis } from 'ioredis';
import { onTestFinished } from 'vitest';
import { makePrivateCa } from '../private-ca.ts';
import { until } from './cluster.ts';

async function listen(server: Server): Promise<number> {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as AddressInfo).port;
}

async function freePort(): Promise<number> {
  const server = createServer();
  const port = await listen(server);
  await once(server.close(), 'close');
  return port;
}

async function folderForTest(): Promise<string> {
  const dir = await mkdtemp(join(tmpdir(), 'redis-'));
  onTestFinished(() => rm(dir, { recursive: true, force: true }));
  return dir;
}

/** A Redis that ends with the test. `admin` is on its socket. */
export async function redisForTest(settings: Record<string, unknown> = {}) {
  const dir = await folderForTest();
  const socket = join(dir, 'socket');
  const all = { port: 0, bind: '127.0.0.1', unixsocket: socket, dir, appendonly: 'yes', save: '', ...settings };
  const args = Object.entries(all).flatMap(([name, value]) => [`--${name}`, ...String(value).split(' ')]);
  const server = spawn('redis-server', args, { stdio: 'ignore' });
  const admin = new Redis(socket, { maxRetriesPerRequest: null, retryStrategy: () => 50 }).on('error', () => {});
  onTestFinished(async () => {
    admin.disconnect();
    if (server.kill('SIGKILL')) await once(server, 'exit');
  });
  await admin.ping();
  return { socket, admin, server };
}

export const clusterNodeForTest = async () =>
  redisForTest({ 'cluster-enabled': 'yes', 'cluster-port': await freePort() });

/** As a service has it: a primary and a replica with TLS and no `CONFIG`, behind one address that can be moved. */
export async function managedRedisForTest() {
  const { ca, cert, key } = makePrivateCa(await folderForTest(), ['localhost']);
  const start = async (more = {}) => {
    const port = await freePort();
    const tls = { 'tls-port': port, 'tls-cert-file': cert, 'tls-key-file': key, 'tls-ca-cert-file': ca };
    const user = 'app on >swordfish ~sprintwright:* +@all -@dangerous +info';
    const service = { 'tls-auth-clients': 'no', 'tls-replication': 'yes', 'repl-diskless-sync-delay': 0, user };
    return { port, ...(await redisForTest({ ...tls, ...service, ...more })) };
  };
  const primary = await start();
  const replica = await start({ replicaof: `127.0.0.1 ${primary.port}` });
  await until(async () => (await replica.admin.info('replication')).includes('master_link_status:up'), 60_000);

  let target = primary;
  const greetings: Buffer[] = [];
  const address = createServer((client) => {
    const node = connect(target.port, '127.0.0.1');
    pipeline(client, node, client).catch(() => {});
    client.once('data', (greeting) => greetings.push(greeting));
  });
  const url = `rediss://app:swordfish@localhost:${await listen(address)}`;
  onTestFinished(() => void address.close());
  return {
    url,
    ca,
    primary,
    replica,
    /** The first bytes of each connection. */
    greetings,
    /** Open connections stay where they are, as they do when a DNS name changes. */
    moveAddress() {
      target = replica;
    },
  };
}
