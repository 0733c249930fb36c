import { expect, test } from 'vitest';
import { z } from 'zod';
import { Catalogue } from '../../src/adapters/web/data/catalogue.ts';
import { changesOf } from '../../src/adapters/web/data/changes.ts';
import { cleaner } from '../../src/adapters/web/data/clean.ts';
import { detailsOf, findRun } from '../../src/adapters/web/data/details.ts';
import type { RunSource } from '../../src/adapters/web/data/source.ts';
import { statsOf } from '../../src/adapters/web/data/stats.ts';
import { transcriptOf } from '../../src/adapters/web/data/transcript.ts';
import { OverviewQuery, overviewPage } from '../../src/adapters/web/html/overview.ts';
import { runPage } from '../../src/adapters/web/html/run.ts';
import { Engine } from '../../src/engine/engine.ts';
import type { Workflow } from '../../src/engine/workflow.ts';
import { journalIn } from '../../src/workflows/kit/agents/run-artifacts.ts';
import { memory } from '../support/memory.ts';

const workflowNamed = (name: string): Workflow => ({
  name,
  state: z.unknown(),
  first: 'work',
  migrations: [],
  onMessage: () => ({}),
  fail: (state) => ({ to: 'ended', state }),
  phases: {
    work: { kind: 'work', perform: async (_, state) => ({ to: 'ended', state }) },
    split: { kind: 'join', joined: (state) => ({ to: 'ended', state }) },
    wait: { kind: 'wait', onMessage: () => undefined },
    ended: { kind: 'end' },
  },
});

function world() {
  const calls: string[] = [];
  const blobs = new Map<string, Buffer>();
  const { store, jobs } = memory((call) => calls.push(call));
  store.getBlob = async (id, name) => blobs.get(`${id}/${name}`);
  store.putBlob = async (id, name, bytes) => blobs.set(`${id}/${name}`, bytes) && bytes;
  const engine = new Engine(store, jobs, ['sprint', 'unheard-of'].map(workflowNamed));
  const source: RunSource = {
    engine,
    homeOf: () => ({ repository: 'acme/app' }),
    viewOf: () => ({ comments: [], replies: [] }),
    clean: cleaner(['hunter-two']),
  };
  const move = async (id: string, to: string, state: unknown, children?: { workflow: string; state: unknown }[]) =>
    engine.send(id, { type: 'finished', visit: (await engine.read(id)).visit, step: { to, state, children } });
  const tally = (id: string, key: string, usd: number, calls = 1) =>
    engine.send(id, { type: 'tallied', key, tally: { usd, calls } });
  const start = (id: string, workflow = 'sprint') =>
    engine.start({ id, workflow, state: {}, origin: null, group: 'g' });
  const details = async (id: string) => detailsOf(source, await findRun(source, id));
  return { source, store, calls, start, move, tally, details };
}

const round = (verdict: string, summary = 'So.') => ({ phase: 'work', round: 1, verdict, summary, findings: [] });

test('the figures count sprints with a result, by tier', async () => {
  const { source, start, move, tally } = world();
  const decision = { tier: 'T2' };
  const sprints: [string, object, number][] = [
    ['wait', { report: 'Proved.' }, 1],
    ['ended', { report: 'Proved.', escalations: 1, history: [round('fail'), round('fail'), round('pass')] }, 4],
    ['ended', { outcome: 'aborted', history: [round('fail')] }, 2],
    ['wait', { escalations: 1 }, 1],
    ['ended', { outcome: 'dry-run' }, 10],
    ['wait', {}, 10],
    ['work', { escalations: 1 }, 10],
  ];
  for (const [index, [phase, state, usd]] of sprints.entries()) {
    await start(`r${index}`);
    await tally(`r${index}`, '1-planner', usd);
    await move(`r${index}`, phase, { decision, ...state });
  }
  const runs = await new Catalogue(source).list();
  expect(statsOf(runs)).toMatchObject({
    runs: 7,
    working: 1,
    waiting: 3,
    usd: 38,
    tiers: [{ sprints: 0, passRate: null }, { sprints: 4, passRate: 0.5, helped: 1, meanRounds: 1.75, meanUsd: 2 }, {}],
  });
  const old = runs.map((run) => ({ ...run, movedAt: run.movedAt - 8 * 86_400_000 }));
  expect(statsOf(old, 7)).toMatchObject({ runs: 0, usd: 0, waiting: 3 });
});

test('a run that has ended is read whole only once, and the overview shows a page of runs at a time', async () => {
  const { source, store, calls, start, move } = world();
  for (let index = 0; index < 120; index++) await start(`r${index}`).then(() => move(`r${index}`, 'ended', {}));
  await start('going');
  await store.write('run/newer', 0, { id: 'newer', workflow: 'sprint', version: 99 });
  const catalogue = new Catalogue(source);
  const runs = await catalogue.list();
  const readsOf = async (reader: Catalogue) => {
    calls.length = 0;
    expect(await reader.list()).toEqual(runs);
    return calls.length;
  };
  expect([await readsOf(catalogue), await readsOf(new Catalogue(source))]).toEqual([4, 124]);

  const { body } = await overviewPage({ base: '' }, runs, OverviewQuery.parse({ ended: '999' }), source.clean);
  expect(String(body).match(/<li id="run-/g)).toHaveLength(21);
  expect(String(body)).toContain('101–120 of 120');
});

test('a tree of runs whose workflow and state are unknown has pages, which add up its cost', async () => {
  const { start, move, tally, details, source, store } = world();
  const child = { workflow: 'unheard-of', state: { story: { title: 'A part' }, gates: 'of another kind' } };
  await start('r', 'unheard-of');
  await move('r', 'split', { source: { title: 'The whole' } }, [child]);
  await move('r.1', 'split', child.state, [child, child]);
  await Promise.all([tally('r.1', '1-lead', 1), tally('r.1.2', '1-judge~a', 2), tally('r.1.2', '1-judge~b', 4)]);
  await move('r.1.1', 'wait', { ...child.state, question: { text: 'Which one?' } });

  const { family } = await details('r');
  expect(family.map(({ status, usage }) => `${status} ${usage.usd}`)).toEqual([
    'working 7',
    'working 7',
    'waiting 0',
    'working 6',
  ]);
  expect((await details('r.1.2')).forks).toMatchObject([{ role: 'judge (a)', isLive: true }, { role: 'judge (b)' }]);
  const { body } = runPage({ base: '' }, await details('r.1.1'), { tab: 'Cost', body: undefined });
  expect(String(body)).toMatch(/Which one\?.*runs\/r\.1".*<ul>.*runs\/r\.1\.1" aria-current.*runs\/r\.1\.2"/s);
  expect(await new Catalogue(source).list()).toMatchObject([{ id: 'r', latest: 'r.1.1', title: 'The whole', usd: 7 }]);

  // A part's held-out tests are secret until the whole ships.
  await move('r.1.2', 'ended', child.state);
  expect((await details('r.1.2')).forks[0].isSealed).toBe(true);
  const stored = await store.read('run/r.1');
  await store.write('run/r.1', stored.revision, { ...(stored.value as object), state: { report: 'Proved.' } });
  expect((await details('r.1.2')).forks[0].isSealed).toBe(false);
});

test('what may hold a held-out value is kept back until the work ships', async () => {
  const { source, store, start, move, tally, details } = world();
  const evidence = [
    { label: '8642', command: '8642', exitCode: 1, timedOut: false, durationMs: 1, stdout: '8642', stderr: '' },
  ];
  const gate = { gate: 'held-out', passed: false, summary: '8642', evidence, notProved: ['8642'], sealed: true };
  const state = { gates: [gate], history: [round('fail', '8642')] };
  await start('r');
  await tally('r', '1-tester', 1);
  const journal = journalIn(store, 'r', '1-tester');
  await journal.open({ model: 'm', system: '', tools: [], brief: [{ type: 'text', text: '8642' }] });
  await journal.saveReply(0, {
    content: [
      { type: 'text', text: '8642' },
      { type: 'tool_use', id: 'a', name: 'try-8642', input: { value: '8642' } },
    ],
    stop_reason: 'tool_use',
    usage: { input_tokens: 1, output_tokens: 1 },
  });
  const shown = async () => {
    const run = await details('r');
    const { gates, rounds } = run;
    return JSON.stringify([gates, rounds, await transcriptOf(source, 'r', run.forks[0])]).match(/8642/g)?.length ?? 0;
  };
  await move('r', 'work', state);
  expect(await shown()).toBe(0);
  await move('r', 'wait', { ...state, report: 'Proved.' });
  expect(await shown()).toBe(10);
});

test('a verdict stays with its visit when another visit of its phase gave none, and the red gate’s output is sealed', async () => {
  const { start, move, store, details } = world();
  await start('r');
  const history = [
    { ...round('fail'), visit: 1 },
    { ...round('fail'), phase: 'red-test', visit: 3 },
    { ...round('fail'), visit: 2, stream: '0/' },
    { ...round('pass'), visit: 4 },
  ];
  for (const visit of [1, 2, 3, 4]) {
    const ran = {
      label: 'lint',
      command: '',
      exitCode: 1,
      timedOut: false,
      durationMs: 1,
      stdout: `${visit}`,
      stderr: '',
    };
    await store.putBlob('r', `output/${visit}`, Buffer.from(JSON.stringify([ran])));
    await move('r', visit < 4 ? 'work' : 'wait', { history });
  }
  const { phases, rounds } = await details('r');
  expect(phases.map(({ verdict }) => verdict)).toEqual(['fail', undefined, 'fail', 'pass', undefined]);
  expect(rounds.map(({ output }) => output[0]?.stdout)).toEqual(['1', undefined, undefined, undefined]);
});

test('a diff is numbered, and holds no secret', async () => {
  const { source, store, start } = world();
  await start('r');
  const text = [
    'diff --git a/a.png b/a.png\nBinary files a/a.png and b/a.png differ\n',
    'diff --git a/b b/b\n--- a/b\n+++ b/b\n@@ -7,2 +9,2 @@\n same\r\n--- old\n+hunter-two\n',
  ].join('');
  const files = ['a.png', 'b', 'cut'].map((path) => ({ path, added: 1, removed: 1 }));
  await store.putBlob('r', 'patch/1', Buffer.from(JSON.stringify({ text, files })));
  const changes = await changesOf(source, (await findRun(source, 'r')).run);
  expect(changes.map(({ lines }) => lines.slice(1).map((line) => Object.values(line).join(' ')))).toEqual([
    [],
    ['same same 9', 'removed -- old 8', 'added [redacted] 10'],
    [],
  ]);
});
