import { readFileSync } from 'node:fs';
import { pino } from 'pino';
import { expect, onTestFinished, test, vi } from 'vitest';
import { connect, FAIL_FAST, whyNoWrites } from '../../src/adapters/redis/connection.ts';
import { RedisStore } from '../../src/adapters/redis/redis-store.ts';
import { checkRedis } from '../../src/cli/doctor/machine.ts';
import { Environment } from '../../src/settings/settings.ts';
import { launch, useFolders } from '../cli/terminal.ts';
import { until } from '../support/cluster/cluster.ts';
import { clusterNodeForTest, managedRedisForTest, redisForTest } from '../support/cluster/managed-redis.ts';
import { NOTES_FILES, noteRoles, noteStory } from '../support/cluster/notes.ts';
import { startGitHub } from '../support/github/server.ts';
import { envFor, startStage } from '../support/stage.ts';
import { gate } from './support.ts';

// As for the scenarios, which also run whole sprints.
vi.setConfig({ testTimeout: 600_000 });
const folder = useFolders();
const log = pino({ level: 'silent' });
const examine = (url: string) => checkRedis(Environment.parse({ SPRINTWRIGHT_REDIS_URL: url }), log);

test('a sprint outlasts a failover in which the old primary keeps its connections and answers READONLY', async () => {
  const { url, ca, primary, replica, greetings, moveAddress } = await managedRedisForTest();
  const stage = await startStage({ SPRINTWRIGHT_REDIS_URL: url, NODE_EXTRA_CA_CERTS: ca });
  onTestFinished(() => stage.close());
  const ready = () => fetch(new URL('/readyz', stage.app.url));
  const thinking = gate();
  const roles = noteRoles('first');
  stage.model.script('There is a note first', {
    ...roles,
    'ticket-executor': thinking.before(roles['ticket-executor']),
  });
  const repository = stage.github.createRepository({ name: 'notes', files: NOTES_FILES });
  const issue = await repository.openIssue(noteStory('first'));
  await issue.label('generate');
  await until(() => thinking.arrivals);
  expect((await ready()).status).toBe(200);

  // Redis's own failover: the primary waits for the replica, and then follows it.
  await primary.admin.call('FAILOVER');
  await until(async () => (await replica.admin.role())[0] === 'master');
  thinking.open();
  await until(async () => (await (await ready()).text()) === 'Redis refuses writes (READONLY)\n');
  expect((await ready()).status).toBe(503);
  await until(() => stage.app.log.filter(({ msg }) => String(msg).startsWith('Redis is a replica')).length === 2);

  moveAddress();
  const pull = await repository.nextPull();
  await until(async () => (await ready()).ok);
  await pull.merge();
  await until(async () => (await replica.admin.scard('sprintwright:unfinished')) === 0);
  expect(repository.pulls).toHaveLength(1);
  expect(stage.app.log.filter(({ level }) => Number(level) >= 40).map(({ msg }) => msg)).toEqual(
    Array(2).fill(expect.stringMatching(/^Redis is a replica/)),
  );
  // The host's name is in the clear in a TLS greeting that has it.
  expect(greetings.every((greeting) => greeting.includes('localhost'))).toBe(true);
});

test.for(['SIGKILL', 'SIGSTOP'] as const)(
  'a write reaches the promoted replica after the primary gets %s',
  async (signal) => {
    const { url, ca, primary, replica, moveAddress } = await managedRedisForTest();
    const redis = await connect(url, log, { tls: { ca: readFileSync(ca) } });
    onTestFinished(() => redis.disconnect());
    await expect(redis.config('GET', 'maxmemory')).rejects.toThrow('NOPERM');
    const store = new RedisStore(redis);
    await store.write('run/a', 0, 'before');
    await until(() => replica.admin.exists('sprintwright:document:run/a'));

    primary.server.kill(signal);
    const written = store.write('run/a', 1, 'after');
    await replica.admin.replicaof('NO', 'ONE');
    moveAddress();
    expect(await written).toBe(true);
    expect(await new RedisStore(replica.admin).read('run/a')).toEqual({ revision: 2, value: 'after' });
  },
);

test.for([
  ['maxmemory', 'OOM'],
  ['min-replicas-to-write', 'NOREPLICAS'],
])('with %s 1, neither the App nor doctor is ready, and the probe stores nothing', async ([setting, code]) => {
  const { socket, admin } = await redisForTest();
  const redis = await connect(socket, log, FAIL_FAST);
  onTestFinished(() => redis.disconnect());
  expect([await whyNoWrites(redis), await admin.dbsize()]).toEqual([undefined, 0]);
  await admin.config('SET', setting, '1');
  expect(await whyNoWrites(redis)).toBe(`Redis refuses writes (${code})`);
  await expect(examine(socket)).rejects.toThrow(`Redis refuses writes (${code})`);
});

test('doctor names the setting for a CA that is not trusted, and refuses a replica', async () => {
  const { url, replica } = await managedRedisForTest();
  await expect(examine(url)).rejects.toThrow(/^Redis at rediss:\/\/localhost:\d+ cannot .*set NODE_EXTRA_CA_CERTS/);
  await expect(examine(replica.socket)).rejects.toThrow('(READONLY). Give the address of a primary');
});

test('a cluster is refused in one line by serve and doctor', async () => {
  const [{ socket, admin }, github] = await Promise.all([clusterNodeForTest(), startGitHub()]);
  onTestFinished(() => github.close());
  const line = `Redis at ${socket} is a cluster, which Sprintwright cannot use. Give it one with cluster mode off.`;
  await expect(examine(socket)).rejects.toThrow(line);

  await admin.call('CLUSTER', 'ADDSLOTSRANGE', 0, 16_383);
  await until(async () => (await admin.cluster('INFO')).includes('cluster_state:ok'));
  const env = { ...envFor(github, github.url, folder()), SPRINTWRIGHT_REDIS_URL: socket };
  const { code, stdout, stderr } = await launch(['serve', '--no-worker'], folder(), env).ended;
  expect([code, stdout, stderr]).toEqual([1, '', `${line}\n`]);
});
