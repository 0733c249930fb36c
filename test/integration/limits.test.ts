import { createCipheriv } from 'node:crypto';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { NO_QUEUE } from '../../src/adapters/local/loop.ts';
import { totalUsage } from '../../src/domain/usage.ts';
import { Engine } from '../../src/engine/engine.ts';
import { migrate } from '../../src/engine/migrate.ts';
import { contextFrom, WORKFLOWS } from '../../src/workflows/all.ts';
import { cruciblePullRequest } from '../../src/workflows/crucible/view.ts';
import { budgetOf, checkNotFull, checkRoomFor, meterFor } from '../../src/workflows/kit/limits/budget.ts';
import { working } from '../../src/workflows/kit/phase.ts';
import { gather, shareTree } from '../../src/workflows/kit/trees.ts';
import { Repository } from '../../src/workspace/git/repository.ts';
import { MIB } from '../../src/workspace/sandbox/settings.ts';
import { fixtureForTest } from '../sandbox/support.ts';
import { load, runsIn } from '../upgrade/fixtures.ts';

const WORKFLOW = {
  name: 'sprint',
  state: z.object({}),
  first: 'work',
  migrations: [],
  phases: { work: { kind: 'work' } },
};

/** Bytes that do not compress. */
const noise = (length: number) =>
  createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16)).update(Buffer.alloc(length));

/** Runs of one repository in a real store. Each call of `toolsOf` is a new phase. */
async function runs(storeBytes = 512 * MIB, ceilings = {}) {
  const fixture = await fixtureForTest();
  const store = new FileStore(join(fixture.dir, 'runs'));
  const engine = new Engine(store, NO_QUEUE, [WORKFLOW]);
  const stop = new AbortController();
  onTestFinished(() => stop.abort());
  async function toolsOf(id = 'r.1', repository = fixture.repository) {
    await engine.start({ id, workflow: 'sprint', state: {}, origin: null, group: 'g' });
    const host = { repository, branches: () => repository.fetch() };
    return contextFrom(
      engine,
      { storeBytes, ceilings: { dailyUsd: 5, ...ceilings } },
      async () => host,
    )(await engine.read(id), stop.signal);
  }
  let workers = 0;
  async function onAnotherWorker() {
    const mirror = await Repository.open(join(fixture.dir, `worker-${workers++}`), { url: fixture.remote });
    await mirror.fetch();
    return toolsOf('r.1', mirror);
  }
  const base = await fixture.commit({ 'a.txt': 'a', 'tracked.bin': noise(MIB).reverse() });
  await fixture.repository.push(base, 'main');
  return { ...fixture, store, base, toolsOf, onAnotherWorker };
}

describe('a run’s store', () => {
  test('keeps a large file once through many edits, phases and workers', async () => {
    const { repository, store, base, toolsOf, onAnotherWorker } = await runs();
    const large = noise(MIB);
    let [tools, tree] = [await toolsOf(), base];
    for (let edit = 0; edit < 12; edit++) {
      if (edit === 9) {
        tools = await toolsOf();
        await gather(tools, { trees: [tree] });
      }
      if (edit % 3 === 0) large.write(`edit ${edit}`, edit * 1000);
      const tracked = noise(MIB).reverse().fill(edit, 0, 10);
      tree = await repository.withFiles(tree, { 'large.bin': large, 'tracked.bin': tracked, 'a.txt': `${edit}` });
      await shareTree(tools, base, tree);
    }
    expect(await store.blobBytes('r.1')).toBeLessThan(1.1 * MIB);

    const other = await onAnotherWorker();
    await gather(other, { trees: [tree] });
    expect((await other.host.repository.readFile(tree, 'large.bin')).equals(large)).toBe(true);
    expect(await other.host.repository.readText(tree, 'a.txt')).toBe('11');
  });

  test('opens a snapshot of the first format, and goes on from it', async () => {
    const { repository, store, base, onAnotherWorker } = await runs();
    const old = await repository.withFiles(base, { 'old.txt': 'old' });
    const input = `${old}\n^${base}\n^${base}^{tree}\n`;
    const pack = await repository.git.bytes(['pack-objects', '--revs', '--stdout', '--delta-base-offset'], { input });
    await store.putBlob('r.1', `tree/${old}`, pack);

    const [second, third] = [await onAnotherWorker(), await onAnotherWorker()];
    await gather(second, { trees: [old] });
    const tree = await shareTree(second, base, await second.host.repository.withFiles(old, { 'new.txt': 'new' }));
    await gather(third, { trees: [tree] });
    expect([...(await third.host.repository.readTexts(tree, ['old.txt', 'new.txt'])).values()]).toEqual(['old', 'new']);
  });

  test('needs nothing of a base that the remote has lost', async () => {
    const { repository, commit, base, toolsOf, onAnotherWorker } = await runs();
    const tools = await toolsOf();
    const lost = await commit({ 'lost.txt': 'Never pushed.' }, base);
    const before = await shareTree(tools, lost, await repository.withFiles(lost, { 'work.txt': 'work' }));
    const tree = await shareTree(tools, base, await repository.overlay(base, before, ['work.txt']));
    const other = await onAnotherWorker();
    await gather(other, { trees: [tree] });
    expect(await other.host.repository.readText(tree, 'work.txt')).toBe('work');
  });

  test('refuses a snapshot that passes its limit, and a model call once it is full', async () => {
    const { repository, store, base, toolsOf } = await runs(MIB);
    const tools = await toolsOf();
    const tree = await repository.withFiles(base, { 'dump.bin': noise(2 * MIB) });
    await expect(shareTree(tools, base, tree, (bytes) => checkRoomFor(tools, bytes))).rejects.toThrow(
      /take 2 MiB.*limit of 1 MiB.*\.gitignore/,
    );
    await checkNotFull(tools);
    await store.putBlob('r.1', 'fork/1-planner/outcome-0', noise(MIB));
    await expect(checkNotFull(tools)).rejects.toThrow('SPRINTWRIGHT_MAX_STORE_MIB');
  });
});

test('a phase that began without a sandbox and failed is known to the next worker', async () => {
  const { toolsOf, base } = await runs();
  const perform = async (sandboxed: boolean, work) => {
    const tools = await toolsOf();
    const host = { ...tools.host, workspace: { sandboxed } };
    return working(work).perform(
      { ...tools, host },
      { sandboxed: true, base: { commit: base }, baseline: {}, history: [] },
    );
  };
  const isSandboxed = async () => (await perform(true, async (_, state) => ({ to: 'work', state }))).state.sandboxed;
  expect(await isSandboxed()).toBe(true);
  await expect(perform(false, () => Promise.reject(new Error('Blocked')))).rejects.toThrow('Blocked');
  expect(await isSandboxed()).toBe(false);
});

test('a crucible’s pull request says when there was no sandbox', () => {
  const { documents, run } = load('crucible-v1/conclude');
  const { state } = migrate(
    WORKFLOWS,
    runsIn(documents).find(({ id }) => id === run),
  );
  const bodyOf = (sandboxed: boolean) =>
    cruciblePullRequest({ ...state, sandboxed }, state.attempts[0], totalUsage([]));
  expect([true, false].map((each) => bodyOf(each).includes('without a sandbox'))).toEqual([false, true]);
});

describe('budgets', () => {
  const BUDGET = { usd: 100, minutes: 100, turns: 100, dailyUsd: 100 };
  const costing = (usd: number) => totalUsage([{ usd }]);

  test.for([
    ['usd', () => 'r.1'],
    ['dailyUsd', (index: number) => `r${index}.1`],
  ] as const)('forks that start at once pass `%s` by one call at most', async ([key, runOf]) => {
    const { toolsOf } = await runs();
    const meters = [];
    for (let index = 0; index < 6; index++)
      meters.push(meterFor(await toolsOf(runOf(index)), `fork-${index}`, { ...BUDGET, [key]: 1.5 }));
    const allowed = [];
    const asking = Promise.allSettled(meters.map((meter) => meter.reserve(1).then(() => allowed.push(meter))));
    await expect.poll(() => allowed.length, { timeout: 30_000 }).toBeGreaterThan(1);
    await Promise.all(allowed.map((meter) => meter.record(costing(1))));
    const refusals = (await asking).flatMap(({ reason }) => reason?.message ?? []);
    expect(refusals).toEqual(Array(4).fill(expect.stringContaining(`$2.00 of $1.50 (\`budget.${key}\`)`)));
  });

  test('no retry raises a budget past the operator’s ceiling', async () => {
    const ceilings = { usd: 3, minutes: 30 };
    const granted = { grants: 1, spentAtGrant: { usd: 2, minutes: 20 } };
    const budget = budgetOf({ ...BUDGET, usd: 2, minutes: 20 }, ceilings, granted);
    expect(budget).toMatchObject(ceilings);
    expect(budgetOf({ ...BUDGET, usd: 2 }, {}, granted).usd).toBe(4);
    const meter = meterFor(await (await runs(MIB, ceilings)).toolsOf(), 'fork', budget);
    await meter.record(costing(3));
    await expect(meter.reserve(1)).rejects.toThrow(/\$3\.00 of \$3\.00.*raised `SPRINTWRIGHT_MAX_USD`/);
  });

  test('a reservation ends with a call that cost nothing, and after a time when its worker has died', async () => {
    const tools = await (await runs()).toolsOf();
    const [one, two, three] = ['1', '2', '3'].map((fork) => meterFor(tools, fork, { ...BUDGET, dailyUsd: 1 }));
    await one.reserve(5);
    await one.release();
    await expect(two.reserve(5)).resolves.toBeUndefined();
    vi.setSystemTime(Date.now() + 16 * 60_000);
    onTestFinished(() => void vi.useRealTimers());
    await expect(three.reserve(5)).resolves.toBeUndefined();
  });

  test('a fork that works over midnight counts each day’s own calls', async () => {
    const tools = await (await runs()).toolsOf();
    const meter = meterFor(tools, 'fork', { ...BUDGET, dailyUsd: 5 });
    await meter.record(costing(4));
    vi.setSystemTime(Date.now() + 86_400_000);
    onTestFinished(() => void vi.useRealTimers());
    await meter.record(costing(10));
    await expect(meter.reserve(1)).rejects.toThrow(/\$6\.00 of \$5\.00.*operator’s ceiling is reached/);
  });
});
