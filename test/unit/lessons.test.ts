import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { GOTCHAS_PATH, readGotchas } from '../../src/domain/gotchas.ts';
import { MEMORY_PATH } from '../../src/domain/memory.ts';
import { runKey } from '../../src/engine/run.ts';
import { FileStore } from '../../src/local/file-store.ts';
import { lessonFiles, lessonsAt } from '../../src/workflows/gotchas.ts';
import { mergeTrees } from '../../src/workspace/merge.ts';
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
