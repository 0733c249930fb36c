import { existsSync } from 'node:fs';
import { utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { Redis } from 'ioredis';
import { pino } from 'pino';
import { expect, test } from 'vitest';
import { NO_QUEUE } from '../../src/adapters/local/loop.ts';
import { startPrivateRedis } from '../../src/adapters/redis/private-redis.ts';
import { Bill } from '../../src/agent/bill.ts';
import { Journal } from '../../src/agent/journal.ts';
import { priceOf } from '../../src/agent/model/prices.ts';
import { parseConfig } from '../../src/domain/config/config.ts';
import { Engine } from '../../src/engine/engine.ts';
import { migrate } from '../../src/engine/migrate.ts';
import { runKey } from '../../src/engine/run.ts';
import { proveCriteria } from '../../src/gates/criteria.ts';
import { proveRed } from '../../src/gates/red/red.ts';
import { withVariablesOf } from '../../src/gates/runtime/test-command.ts';
import { Environment, sandboxOf } from '../../src/settings/settings.ts';
import { WORKFLOWS } from '../../src/workflows/all.ts';
import { notesIn } from '../../src/workflows/kit/messages.ts';
import { opinionOf } from '../../src/workflows/kit/views/review.ts';
import { view } from '../../src/workflows/view.ts';
import { Mirrors } from '../../src/workspace/git/mirrors.ts';
import { projectOf } from '../../src/workspace/project.ts';
import { fixtureForTest } from '../sandbox/support.ts';
import { memory } from '../support/memory.ts';
import { load, runsIn } from '../upgrade/fixtures.ts';

const storedRuns = (name: string) => runsIn(load(name).documents).map((run) => migrate(WORKFLOWS, run));

test('the call that a killed worker was waiting for counts once, and one that the API failed not at all', async () => {
  const pages = new Map<string, Buffer>();
  const journal = new Journal({
    get: async (name) => pages.get(name),
    put: async (name, bytes) => pages.get(name) ?? (pages.set(name, bytes) && bytes),
  });
  const spent = [];
  const meter = { reserve: async () => {}, release: async () => {}, record: async ({ usd }) => void spent.push(usd) };
  const worker = () =>
    new Bill(meter, journal, priceOf('m', { m: { input: 2, output: 10, window: 100_000 } }, false), []);
  const payer = worker().payerFor({ max_tokens: 100, system: 'x'.repeat(400_000) });
  await payer.beforeAttempt();
  await payer.afterFailure(undefined);
  await worker().addUnanswered();
  expect(spent).toEqual([]);
  await payer.beforeAttempt();
  await worker().addUnanswered();
  await worker().addUnanswered();
  expect(spent).toEqual([0.2]);
});

test('a note on an open pull request reaches the Story’s next sprint, and is answered once', async () => {
  const { store } = memory();
  const engine = new Engine(store, NO_QUEUE, WORKFLOWS);
  const [story, sprint] = storedRuns('sprint-v1/in-review').toSorted((a, b) => a.id.length - b.id.length);
  for (const run of [story, sprint]) await store.write(runKey(run.id), 0, run);
  const body = { name: 'sprint', action: 'note', text: 'Use metres.' };
  await engine.deliver(story.id, { id: 'note', at: Date.now(), from: 'maintainer', body });
  expect(notesIn(await engine.read(sprint.id))).toEqual([body.text]);

  const state = { ...sprint.state, outcome: 'merged' };
  const { visit } = await engine.send(story.id, { type: 'child-ended', id: sprint.id, state });
  const step = { to: 'sprint', state: story.state, children: [{ workflow: 'sprint', state: sprint.state }] };
  const { children } = await engine.send(story.id, { type: 'finished', visit, step });
  expect(children).toHaveLength(2);
  expect(notesIn(await engine.read(children[1]))).toEqual([body.text]);
  expect(view(await engine.family(story.id)).comments.filter(({ answers }) => answers === 'note')).toHaveLength(1);
});

test('a gate that ran nothing earns no tick', async () => {
  const { repository, commit } = await fixtureForTest();
  const contract = { type: 'refactor', criteria: [{ id: 'AC-1', kind: 'assert', text: 'It reads well' }] };
  const results = [
    await proveRed({}, { contract }),
    await proveRed({}, { contract, plan: { kind: 'existing' } }),
    await proveCriteria({ repository }, { contract, tree: await commit({}) }),
  ];
  expect(results).toMatchObject(Array(3).fill({ passed: true, showsNothing: true }));
});

test('the model that wrote the work gives no second opinion on it', () => {
  const chain = { opinions: { 'code-reviewer': { model: 'one' } } };
  expect(opinionOf(chain, 'code-reviewer', 'one')).toBe('No second opinion: `one` judged its own work.');
  expect(opinionOf(chain, 'code-reviewer', 'other')).toBe('A second opinion, by `one`.');
});

test.for([
  [`export TZ='a b' ROOT="$PWD"/x && npm test`, `(export TZ='a b' ROOT="$PWD"/x && some)`],
  ['set -e\nset -o pipefail\nexport A=1\nB=2\nnpm test | tee log', '(export A=1 && some)'],
  ['DJANGO_SETTINGS_MODULE=app.test pytest -k a=b', '(export DJANGO_SETTINGS_MODULE=app.test && some)'],
  ['A=$(date) pytest', 'some'],
  ['pytest --tb=short', 'some'],
])('a narrowed suite keeps the variables of %j', ([run, expected]) => {
  expect(withVariablesOf([{ isTest: true, cwd: '.', run }], { run: 'some', cwd: '.' }).run).toBe(expected);
});

test.for([
  ['package.json', '{"scripts": {"prepare": "tsc"}}', ['npm run prepare']],
  ['package.json', '{"scripts": {"prepare": "npm run build", "build": "tsc"}}', ['npm run build']],
  ['package.json', '{"scripts": {"prepare": "husky"}}', []],
  [
    'setup.py',
    'import setuptools; setup(ext_modules=[fast])',
    ['.venv/bin/python -m pip install --quiet --no-deps -e .'],
  ],
  ['setup.py', 'import setuptools; setup()', []],
])('what an install compiles is built again before the tests: %s with %s', async ([path, text, builds]) => {
  const files = { paths: [path], read: async (name) => (name === path ? text : undefined) };
  const { checks } = await projectOf(files, parseConfig(undefined));
  expect(checks.filter(({ name }) => name === 'build').map(({ run }) => run)).toEqual(builds);
});

test('a mirror goes after 90 days without use', async () => {
  const { dir, remote } = await fixtureForTest();
  const open = (name: string) =>
    new Mirrors({ dataDir: dir, settings: sandboxOf(Environment.parse({})) }).open(name, { url: remote });
  const folderOf = (name: string) => join(dir, 'mirrors', `${name}.git`);
  const ages = { old: 91, recent: 89, wanted: 91 };
  for (const name of Object.keys(ages)) await open(name);
  for (const [name, days] of Object.entries(ages)) await utimes(folderOf(name), 0, Date.now() / 1000 - days * 86_400);
  await open('wanted');
  expect(Object.keys(ages).filter((name) => existsSync(folderOf(name)))).toEqual(['recent', 'wanted']);
});

test('the private Redis has a write on disk before it answers', async () => {
  const server = await startPrivateRedis((await fixtureForTest()).dir, pino({ level: 'silent' }));
  const client = new Redis(server.address);
  const setting = await client.config('GET', 'appendfsync').finally(() => client.disconnect());
  await server.stop();
  expect(setting).toEqual(['appendfsync', 'always']);
});
