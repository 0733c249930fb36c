import { afterAll, beforeAll, expect, test } from 'vitest';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { sh } from './support.ts';

const preparation = {
  setup: [{ run: 'mkdir deps; touch deps/lib left edited; echo setup | tee new kept', cwd: '.' }],
  setupInputs: ['package.json'],
};

let fixture: WorkspaceFixture;
let base: string;
beforeAll(async () => {
  fixture = await workspaceFixture();
  const files = {
    '.gitignore': 'deps/\n',
    kept: 'base',
    same: 'one',
    gone: 'x',
    file: 'x',
    'folder/in': 'x',
    'old/a': 'a',
  };
  base = await fixture.commit(files);
});
afterAll(() => fixture.dispose());

const changed = async (from: string, to: string) =>
  (await fixture.repository.changes(from, to)).map(({ status, path }) => `${status} ${path}`);

test("a checkout on a setup result has its own commit's files, and nothing of another checkout", async () => {
  const edits = { gone: null, new: 'new', 'file/in': 'y', folder: 'y', secret: 'held-out' };
  const commit = await fixture.commit(edits, base);
  const first = await fixture.checkout(commit, { base, preparation });
  expect(await sh(first, 'git status --short; cat kept new file/in folder; ls gone 2>/dev/null || :')).toBe(
    '?? edited\n?? left\nbasenewyy',
  );
  expect(await first.snapshot()).toBe(await fixture.repository.treeOf(commit));
  await sh(first, 'echo patched > kept; rm -r old');

  const second = await fixture.checkout(base, { preparation });
  expect(await sh(second, 'git status --short; cat kept old/a; ! grep -rl secret . && git fsck')).toBe(
    '?? edited\n?? left\n?? new\nbasea',
  );
});

test('its snapshots see every change, leave out what setup left, and can be restored', async () => {
  const checkout = await fixture.checkout(base, { preparation });
  expect((await checkout.run(`perl -e 'rename "deps", "moved" or die $!'`)).stderr).toContain('can be moved with `mv`');
  await sh(
    checkout,
    'mv old moved; mv gone file; printf two > same; touch -r kept same; chmod +x kept; echo > edited; rm .gitignore',
  );
  const tree = await checkout.snapshot();
  expect(await changed(base, tree)).toEqual([
    'deleted .gitignore',
    'added edited',
    'deleted gone',
    'modified kept',
    'added moved/a',
    'deleted old/a',
    'modified same',
  ]);
  expect(await (await fixture.checkout(base, { preparation, files: tree })).snapshot()).toBe(tree);
});

test('`git mv` moves a file and a folder, however many files the repository has', async () => {
  const many = await fixture.commit(
    Object.fromEntries(Array.from({ length: 2500 }, (_, n) => [`many/${n}`, ''])),
    base,
  );
  const checkout = await fixture.checkout(many, { preparation });
  await sh(checkout, 'git mv same renamed && git mv old moved');
  expect(await changed(many, await checkout.snapshot())).toEqual([
    'added moved/a',
    'deleted old/a',
    'added renamed',
    'deleted same',
  ]);
});

test("a commit's own .gitattributes also converts the files that it shares with the base", async () => {
  const commit = await fixture.commit({ '.gitattributes': '.gitignore eol=crlf\n', gone: null }, base);
  const checkout = await fixture.checkout(commit, { base, preparation });
  expect(String(await checkout.readFile('.gitignore'))).toBe('deps/\r\n');
  await expect(checkout.readFile('gone')).rejects.toThrow('does not exist');
  expect(await checkout.snapshot()).toBe(await fixture.repository.treeOf(commit));
});
