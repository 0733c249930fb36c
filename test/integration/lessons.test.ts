import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FileStore } from '../../src/adapters/local/file-store.ts';
import { GOTCHAS_PATH, readGotchas } from '../../src/domain/records/gotchas.ts';
import { MEMORY_PATH } from '../../src/domain/records/memory.ts';
import { runKey } from '../../src/engine/run.ts';
import { keysOf, lessonFiles, lessonsAt } from '../../src/workflows/kit/shipping/gotchas.ts';
import { theirPartOf } from '../../src/workflows/sprint/phases/take-up.ts';
import { mergeTrees } from '../../src/workspace/git/merge.ts';
import { workspaceFixture } from '../support/workspace.ts';

const PLUGINS = readFileSync('test/cases/agent-core/gotchas/project.md', 'utf8');

/** Sprints in a real repository, each of which learns one lesson and one note, and cites the plugin's most hit entry. */
async function sprints(files: Record<string, string | Buffer> = { [GOTCHAS_PATH]: PLUGINS }) {
  const { repository, dir, commit, dispose } = await workspaceFixture();
  onTestFinished(dispose);
  const heads = new Map([['main', await commit(files)]]);
  const main = () => heads.get('main');
  const host = { repository, branches: async () => ({ defaultBranch: 'main', heads }) };
  const store = new FileStore(join(dir, 'store'));
  return {
    heads,
    main,
    repository,
    commit,
    tools: { host, store, repository, run: { id: 'S-0001', group: 'g' } },
    async ship(number: number, base = main()) {
      const [ticket, sprint] = [`T-001${number}`, `S-001${number}`];
      const work = { base: { branch: 'main', commit: base }, request: {}, ids: { ticket, sprint }, branch: ticket };
      const lessons = [{ event: `Event ${number}`, action: 'Act' }];
      const own = { ticket, date: '2026-12-25', lessons, cited: ['d2594d84'], notes: [`Note ${number}`] };
      await store.write(runKey(sprint), 0, { status: 'working', state: {} });
      const { files } = await lessonFiles({ host, store, run: { id: sprint, group: 'g' } }, work, own, true);
      heads.set(ticket, await commit({ ...files, [`.agent-core/sprints/${sprint}.json`]: '{}' }, base));
      await store.write(runKey(sprint), 1, { status: 'ended', state: {} });
    },
    async merge(number: number) {
      const head = heads.get(`T-001${number}`);
      const { tree, conflicts } = await mergeTrees(repository, await repository.mergeBase(main(), head), main(), head);
      expect(conflicts).toEqual([]);
      heads.set('main', await repository.commit({ tree, parents: [main()], message: 'Squashed' }));
    },
  };
}

const events = (gotchas) => gotchas.flatMap(({ event }) => /^Event (\d)/.exec(event)?.[1] ?? []).sort();

test('four independent sprints merge in any order, and the next one puts their lessons into the plugin’s files', async () => {
  const { ship, merge, main, repository } = await sprints();
  const start = main();
  await Promise.all([1, 2, 3].map((number) => ship(number)));
  for (const number of [3, 1, 2]) await merge(number);
  // Its turn has come, but its base lacks what the others wrote.
  await ship(4, start);
  await merge(4);
  const { gotchas, memory } = await lessonsAt(repository, main());
  expect(events(gotchas)).toEqual(['1', '2', '3', '4']);
  expect(gotchas.find(({ hash }) => hash === 'd2594d84')?.hits).toBe(8);
  expect(memory?.match(/Note \d/g)).toHaveLength(4);

  await ship(5);
  await merge(5);
  expect(events(readGotchas(await repository.readText(main(), GOTCHAS_PATH)))).toEqual(['1', '2', '3', '4', '5']);
  expect((await repository.readText(main(), MEMORY_PATH))?.match(/Note \d/g)).toHaveLength(5);
  expect(await repository.listFiles(main(), '.agent-core/lessons')).toEqual([]);
  expect(await repository.readText(main(), '.agent-core/gotchas/archive/2026-Q3.md')).toContain('[0269f718]');
});

test('a change that was given up passes its turn on', async () => {
  const { ship, heads, repository } = await sprints();
  await ship(1);
  heads.delete('T-0011');
  await ship(2);
  expect(await repository.readText(heads.get('T-0012'), GOTCHAS_PATH)).toContain('Event 2');
});

test('a file that is not UTF-8 is left alone, and the lesson is kept and read all the same', async () => {
  const bytes = Buffer.from('## Gotchas\n\nCaf\xe9\n', 'latin1');
  const { ship, merge, main, repository } = await sprints({ [GOTCHAS_PATH]: bytes });
  await ship(1);
  await merge(1);
  expect(await repository.readFile(main(), GOTCHAS_PATH)).toEqual(bytes);
  expect(events((await lessonsAt(repository, main())).gotchas)).toEqual(['1']);
});

const WAITS = '.agent-core/lessons/S-0001.json';

test.for([
  ['deletes our lesson', true, GOTCHAS_PATH, (text) => text.replace(/.*Event 1.*\n/, ''), [], ['Note 1']],
  ['puts the gotchas back as they were', true, GOTCHAS_PATH, () => PLUGINS, [], ['Note 1']],
  ['deletes the memory that we began', true, MEMORY_PATH, () => null, ['1'], []],
  ['edits our waiting file', false, WAITS, (text) => text.replace('Event 1', 'Event 7'), ['7'], ['Note 1']],
  ['deletes our waiting file', false, WAITS, () => null, [], []],
])('a person %s: that stands, and what is learned later is kept', async ([, hasTurn, path, edit, lessons, notes]) => {
  const { main, repository, commit, tools } = await sprints();
  let work = { base: { branch: 'main', commit: main() }, request: {}, ids: { sprint: 'S-0001' }, branch: 'topic' };
  const ship = async (numbers: number[], isFinished = true) => {
    const lessons = numbers.map((number) => ({ event: `Event ${number}`, action: 'Act' }));
    const own = { ticket: 'T-0009', date: '2026-12-25', lessons, cited: [], notes: numbers.map((n) => `Note ${n}`) };
    const { files } = await lessonFiles(tools, work, own, isFinished);
    const ours = await repository.withFiles(main(), files);
    const tree = await repository.overlay(ours, work.pushed ?? main(), work.theirRecords ?? []);
    const pushed = await repository.commit({ tree, parents: [work.pushed ?? main()], message: 'Ship' });
    work = { ...work, pushed, pushedLessons: keysOf(own) };
    const { gotchas, memory } = await lessonsAt(repository, pushed);
    return [events(gotchas), memory?.match(/Note \d/g) ?? []];
  };
  const push = async (files) => {
    const head = await commit(files, work.pushed);
    work = { ...work, ...(await theirPartOf(tools, work, main(), head)), pushed: head };
  };
  await ship([1], hasTurn);
  await push({ [path]: edit(await repository.readText(work.pushed, path)) });
  expect(await ship([1])).toEqual([lessons, notes]);
  await push({ 'README.md': 'Something else' });
  expect(await ship([1, 8])).toEqual([
    [...lessons, '8'],
    [...notes, 'Note 8'],
  ]);
});
