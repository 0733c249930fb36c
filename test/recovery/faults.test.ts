import { spawnSync } from 'node:child_process';
import { mkdir, readFile, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { describe, expect, onTestFinished, test } from 'vitest';
import { runIdOf, until } from '../support/cluster/cluster.ts';
import { noteRoles, writeNote } from '../support/cluster/notes.ts';
import { attend, faultsOf } from '../support/cluster/person.ts';
import { after, fork, report } from '../support/model/turns.ts';
import { startStage } from '../support/stage.ts';
import { clusterForTest, gate, LONG, openNote, reaches, SHORT_LOCK, settled } from './support.ts';

const DONE = report({ summary: 'Adds the note.' });
const OFTEN = { SPRINTWRIGHT_UPKEEP_MS: '2000' };
const NEVER = { SPRINTWRIGHT_UPKEEP_MS: '3600000' };
const says = (program, text: string) => program.log.some(({ msg }) => String(msg).includes(text));

describe('Redis', { timeout: LONG }, () => {
  test('is killed under a running fork: work waits, and a webhook from meanwhile is asked for again', async () => {
    const cluster = await clusterForTest({ ...SHORT_LOCK, ...OFTEN });
    const worker = await cluster.startWorker();
    const thinking = gate();
    const first = await openNote(cluster, (name) => ({
      'ticket-executor': fork(
        writeNote(name),
        thinking.before(() => DONE),
      ),
    }));
    const second = await openNote(cluster);
    await first.issue.label('generate');
    await until(() => thinking.arrivals);

    await cluster.redis.kill();
    await until(() => says(worker, 'Redis cannot be reached') && says(cluster.front, 'Redis cannot be reached'));
    thinking.open();
    await second.issue.label('generate');
    expect(cluster.github.deliveries.at(-1).statusCode).toBe(500);
    expect((await fetch(new URL('/healthz', cluster.front.url))).status).toBe(503);
    await cluster.redis.start();
    await Promise.all([attend(cluster, first.issue), attend(cluster, second.issue)]);
    await settled(cluster);

    expect([first.issue, second.issue].flatMap(faultsOf)).toEqual([]);
    expect(first.script.replies).toBeLessThanOrEqual(5);
  });

  test('is full: the log says so, and the run goes on once there is room', async () => {
    const cluster = await clusterForTest({ ...SHORT_LOCK, ...OFTEN });
    const worker = await cluster.startWorker();
    const thinking = gate();
    const { issue } = await openNote(cluster, (name) => ({
      'ticket-executor': fork(
        writeNote(name),
        thinking.before(() => DONE),
      ),
    }));
    await issue.label('generate');
    await until(() => thinking.arrivals);

    await cluster.redis.client.config('SET', 'maxmemory', '1');
    thinking.open();
    await until(() => says(worker, 'Redis refuses writes') && says(worker, 'A phase failed'));
    await cluster.redis.client.config('SET', 'maxmemory', '0');
    await attend(cluster, issue);
    await settled(cluster);

    expect(faultsOf(issue)).toEqual([]);
  });

  test('is started again when it is the private one', async () => {
    const stage = await startStage();
    onTestFinished(stage.close);
    const client = new Redis(join(stage.dataDir, 'redis/socket'), { maxRetriesPerRequest: null }).on('error', () => {});
    onTestFinished(() => client.disconnect());
    const pid = async () => Number(/process_id:(\d+)/.exec(await client.info())[1]);
    const first = await pid();

    process.kill(first, 'SIGKILL');
    await until(() => says(stage.app, 'started again'));
    const second = await pid();
    expect(second).not.toBe(first);
    await until(async () => (await fetch(new URL('/healthz', stage.app.url))).ok);
    const issue = await stage.github.createRepository({ name: 'empty', files: { a: '' } }).openIssue({ title: 'Ask' });
    await issue.comment('/sprint help');
    expect(await issue.nextComment()).toContain('/generate');

    await stage.app.stop();
    await expect(readFile(`/proc/${second}/stat`)).rejects.toThrow('ENOENT');
  });
});

describe('upkeep', { timeout: LONG }, () => {
  test('a failed publication is tried again with no sweep, and an ended run stays unfinished until then', async () => {
    const cluster = await clusterForTest(NEVER);
    const worker = await cluster.startWorker();
    const { issue } = await openNote(cluster);
    const outage = cluster.github.fault({ method: 'POST', path: /\/comments$/, status: 503, times: Infinity });
    await issue.comment('/generate --dry-run');
    await reaches(cluster, issue, 'ended');
    const failures = () => worker.log.filter(({ queue }) => queue === 'publish').length;
    const earlier = failures();
    await until(() => failures() > earlier + 1);
    expect(await cluster.redis.client.smembers('sprintwright:unfinished')).toEqual([runIdOf(issue)]);

    outage.clear();
    await settled(cluster);
    expect(issue.comments.map(({ body }) => body).join()).toContain('/ending -->');
  });

  test('the sweep queues lost jobs again, passes over a broken run, and reads no finished one', async () => {
    const cluster = await clusterForTest(OFTEN);
    const { client } = cluster.redis;
    const planning = gate();
    const finished = await openNote(cluster);
    const lost = await openNote(cluster, (name) => ({ planner: planning.before(noteRoles(name).planner) }));
    const first = await cluster.startWorker();
    await finished.issue.comment('/generate --dry-run');
    await reaches(cluster, finished.issue, 'ended');
    await settled(cluster);
    await lost.issue.comment('/generate --dry-run');
    await until(() => planning.arrivals);
    await first.stop();

    await client.del(await client.keys('sprintwright:work:*'));
    const broken = ['a', 'm', 'z'];
    for (const id of [...broken, runIdOf(finished.issue)])
      await client.hset(`sprintwright:document:run/${id}`, 'value', '{');
    await client.sadd('sprintwright:unfinished', broken);
    planning.open();
    const second = await cluster.startWorker();
    await reaches(cluster, lost.issue, 'ended');

    const passedOver = second.log.filter(({ msg }) => msg === 'The sweep passed over a run').map(({ run }) => run);
    expect(new Set(passedOver)).toEqual(new Set(broken));
  });
});

describe('the model', { timeout: LONG }, () => {
  test('is waited for through 429, 529 and cut streams, and one that stays away is handed to a person', async () => {
    const cluster = await clusterForTest();
    await cluster.startWorker();
    const stutter = (turn) =>
      [{ status: 429 }, { status: 529 }, { cutStream: true }, { overloadInStream: true }].reduce(
        (then, failure) => after(failure, then),
        turn,
      );
    const { issue, script } = await openNote(cluster, (name) => ({
      'ticket-executor': [fork(stutter(writeNote(name)), { status: 529 }), fork(stutter(DONE))],
    }));

    await issue.label('generate');
    await reaches(cluster, issue, 'escalated');
    expect(await issue.nextComment('## /generate Escalation')).toContain('gave no answer');
    await issue.comment('/escalate retry');
    await until(async () => (await cluster.runOf(issue)).phase !== 'escalated');
    await attend(cluster, issue);
    await settled(cluster);

    expect(faultsOf(issue)).toEqual([]);
    expect(script.replies).toBe(4);
  });
});

/** The worker gets a mount namespace of its own, in which its data folder is a small tmpfs. That takes root. */
const canMount = Boolean(process.env.CI) || spawnSync('unshare', ['--mount', 'true']).status === 0;

test.runIf(canMount)('a full disk is named in a Handoff Document, and a retry goes on', { timeout: LONG }, async () => {
  const cluster = await clusterForTest();
  const dataDir = join(cluster.dir, 'worker-small');
  await mkdir(dataDir);
  const mount = 'mount -t tmpfs -o size=8m,mode=700 tmpfs "$0" && exec "$@"';
  const worker = await cluster.startWorker({ dataDir, wrapper: ['unshare', '--mount', 'sh', '-c', mount, dataDir] });
  const ballast = `/proc/${worker.pid}/root${dataDir}/ballast`;
  const thinking = gate();
  const { issue } = await openNote(cluster, (name) => ({
    'ticket-executor': fork(
      thinking.before(() => writeNote(name)),
      DONE,
    ),
  }));
  await issue.label('generate');
  await until(() => thinking.arrivals);

  await expect(writeFile(ballast, Buffer.alloc(9 * 2 ** 20))).rejects.toThrow('ENOSPC');
  thinking.open();
  await reaches(cluster, issue, 'escalated');
  expect(await issue.nextComment('## /generate Escalation')).toContain('disk is full');
  await rm(ballast);
  await issue.comment('/escalate retry');
  await until(async () => (await cluster.runOf(issue)).phase !== 'escalated');
  await attend(cluster, issue);
  await settled(cluster);

  expect(faultsOf(issue)).toEqual([]);
});
