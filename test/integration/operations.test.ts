import { expect, test } from 'vitest';
import { z } from 'zod';
import { apiUrlOf, webUrlOf } from '../../src/adapters/github/api/addresses.ts';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { Problem } from '../../src/domain/problem.ts';
import { Engine } from '../../src/engine/engine.ts';
import { dropOldRuns, wasDropped } from '../../src/engine/retention.ts';
import { createLog, logging } from '../../src/server/log.ts';
import { SPENT } from '../../src/server/queue-handlers.ts';
import { useFolders } from '../cli/terminal.ts';

const folder = useFolders();

test.for([
  ['https://github.com', 'https://api.github.com'],
  ['https://acme.ghe.com', 'https://api.acme.ghe.com'],
  ['https://git.example.com:8443', 'https://git.example.com:8443/api/v3'],
  ['https://github.com.example.com', 'https://github.com.example.com/api/v3'],
])('%s has its API at %s', ([web, api]) => {
  expect([web, `${web}/acme/shop`, api].map(apiUrlOf)).toEqual([api, api, api]);
  expect([api, `${api}/`].map(webUrlOf)).toEqual([web, web]);
});

test('a logged error keeps its cause, and loses its secrets and what libraries hang on it', () => {
  const lines = [];
  const log = createLog('info', ['quo"ted secret'], { write: (line) => lines.push(JSON.parse(line)) });
  const error = new Error('Refused', { cause: new Error('quo"ted secret') });
  logging({ run: 'run-1' }, () => log.child({}).error({ err: Object.assign(error, { command: ['AUTH', 'x'] }) }));
  log.warn({ err: new Problem('Mend it') });
  expect(lines).toMatchObject([{ run: 'run-1', err: { message: 'Refused: [redacted]' } }, { msg: 'Mend it' }]);
  expect(JSON.stringify(lines)).not.toMatch(/AUTH|ted secret/);
  expect([lines[1].run, lines[1].err.stack]).toEqual([undefined, undefined]);
});

const DAY = 86_400_000;
const NOW = 1000 * DAY;

/** Runs on disk, each given as its status and its age in days. */
async function runsOf(given: Record<string, [string, number]>) {
  const store = new FileStore(folder());
  for (const [id, [status, age]] of Object.entries(given)) {
    const children = Object.keys(given).filter((other) => other.replace(/\.\d+$/, '.') === `${id}.`);
    const times = { enteredAt: NOW - age * DAY, createdAt: 0, visit: 1, starts: 0, releases: 0, workedMs: 0 };
    const lists = { children, awaited: [], inbox: [], heard: [], answers: [], tallies: {} };
    const run = { id, workflow: 'any', version: 1, origin: 0, group: 'g', phase: 'p', status, state: 0 };
    await store.write(`run/${id}`, 0, { ...run, ...times, ...lists });
    await store.putBlob(id, 'transcript', Buffer.from('…'));
  }
  const engine = new Engine(store, undefined, [{ name: 'any', migrations: [], state: z.unknown() }]);
  const failed = [];
  const drop = (days: number, now = NOW) =>
    dropOldRuns(engine, store, { days, spared: ['spared'], onError: (_, id) => failed.push(id) }, now);
  return { store, engine, drop, failed };
}

test('only a family that has wholly ended, long enough ago, is dropped', async () => {
  const { store, engine, drop, failed } = await runsOf({
    old: ['ended', 31],
    'old.1': ['ended', 40],
    young: ['ended', 29],
    waiting: ['waiting', 900],
    parent: ['ended', 40],
    'parent.1': ['waiting', 40],
    spared: ['ended', 40],
  });
  await store.write('run/unreadable', 0, {});
  expect([await drop(0), await drop(30), failed]).toEqual([[], ['old'], ['unreadable']]);
  expect((await engine.ids()).sort()).toEqual(['parent', 'parent.1', 'spared', 'unreadable', 'waiting', 'young']);
  expect([await store.getBlob('old.1', 'transcript'), await wasDropped(store, 'old')]).toEqual([undefined, true]);
  expect([await drop(1, NOW + DAY - 1), await drop(1, NOW + DAY)]).toEqual([[], ['young']]);
});

test('the daily pass removes a repository’s runs of its suite once they are too old to use', async () => {
  const store = new FileStore(folder());
  const keptAt = (at: number) => [{ key: '', tree: '', read: [], files: '', failedBeside: [], run: '', keptAt: at }];
  await store.write('suite/idle', 0, keptAt(Date.now() - 4 * 86_400_000));
  await store.write('suite/busy', 0, keptAt(Date.now()));
  await dropOldRuns({ ids: async () => [], family: async () => [] }, store, { days: 1, spent: SPENT, onError() {} });
  expect(await store.keys('suite/')).toEqual(['suite/busy']);
});

test('the daily pass removes old counts of comments and forgotten tests, and keeps those in use', async () => {
  const store = new FileStore(folder());
  const sortedAt = (at: number) => [{ id: 'comment-1-1', at, isAddressed: true }];
  const stored = { 'sorted/g/1': sortedAt(1), 'sorted/g/2': sortedAt(Date.now()), 'tests/g/1': null, 'tests/g/2': {} };
  for (const [key, value] of Object.entries(stored)) await store.write(key, 0, value);
  await dropOldRuns({ ids: async () => [], family: async () => [] }, store, { days: 1, spent: SPENT, onError() {} });
  expect([...(await store.keys('sorted/')), ...(await store.keys('tests/'))]).toEqual(['sorted/g/2', 'tests/g/2']);
});
