import { execFileSync } from 'node:child_process';
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test, vi } from 'vitest';
import { GITLINK } from '../../src/workspace/git/trees.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';
import { fixtureForTest, sh } from './support.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => {
  vi.unstubAllEnvs();
  return fixture.dispose();
});

const textsIn = async (tree: string, ...paths: string[]) =>
  Object.fromEntries(await fixture.repository.readTexts(tree, paths));

/** What git finds modified in a fresh clone, once it has looked at every file. */
async function modifiedInClone(tree: string) {
  const { repository, remote, dir } = fixture;
  await repository.push(await repository.commit({ tree, parents: [], message: 'Work' }), tree);
  const script = `git clone -qb ${tree} "$0" ${tree}; cd ${tree}; git ls-files -z | xargs -0 touch -d 2001-01-01 --; git diff --name-only`;
  return execFileSync('sh', ['-ec', script, remote], { cwd: dir, encoding: 'utf8', stdio: 'pipe' });
}

test('files are checked out and committed as git would', async () => {
  const commit = await fixture.commit({
    '.gitattributes':
      '* text=auto\n*.bat text eol=crlf\n*.c ident\n*.rc text working-tree-encoding=UTF-16LE\n*.raw -text\n',
    'old.bat': 'one\n',
    'same.bat': 'same\n',
    'moved.bat': 'moved\n',
    'a.c': '$Id$\n',
    'a.rc': 'é\n',
    'legacy.txt': 'stored\r\n',
  });
  const checkout = await fixture.checkout(commit);
  expect(String(await checkout.readFile('old.bat'))).toBe('one\r\n');
  expect(String(await checkout.readFile('a.c'))).toMatch(/^\$Id: \w{40} \$/);
  expect((await checkout.readFile('a.rc')).toString('utf16le')).toBe('é\n');
  await sh(
    checkout,
    String.raw`mkdir sub; mv moved.bat sub; chmod +x same.bat; echo more >> a.c; printf 'b\0\n\0' >> a.rc; ln -s old.bat link.bat
    printf 'two\r\n' | tee -a old.bat new.bat new.txt new.raw legacy.txt $'sub/odd\n\xe9.bat'; chmod +x new.bat`,
  );
  const tree = await checkout.snapshot();
  expect(await textsIn(tree, 'old.bat', 'new.bat', 'new.txt', 'new.raw', 'legacy.txt', 'a.c', 'a.rc')).toEqual({
    'old.bat': 'one\ntwo\n',
    'new.bat': 'two\n',
    'new.txt': 'two\n',
    'new.raw': 'two\r\n',
    'legacy.txt': 'stored\r\ntwo\r\n',
    'a.c': '$Id$\nmore\n',
    'a.rc': 'é\nb\n',
  });
  expect(tree).toBe(await sh(checkout, 'git add -A; git write-tree'));
  expect(await modifiedInClone(tree)).toBe('');
  expect(await (await fixture.checkout(commit, { files: tree })).snapshot()).toBe(tree);
});

test('a change to .gitattributes leaves a clean clone, and rewrites no file that needs none', async () => {
  const commit = await fixture.commit({
    '.gitattributes': '* text=auto eol=crlf\n*.bat -text\n',
    'old.bat': 'old\r\n',
    'a.txt': 'a\n',
  });
  const checkout = await fixture.checkout(commit);
  await checkout.writeFile('new.bat', 'new\r\n');
  expect(await textsIn(await checkout.snapshot(), 'new.bat')).toEqual({ 'new.bat': 'new\r\n' });
  await checkout.writeFile('.gitattributes', '*.bat text eol=crlf\r\n.git* text=auto\r\n');
  await sh(checkout, 'touch a.txt');
  const tree = await checkout.snapshot();
  expect(await textsIn(tree, '.gitattributes', 'old.bat', 'new.bat', 'a.txt')).toEqual({
    '.gitattributes': '*.bat text eol=crlf\n.git* text=auto\n',
    'old.bat': 'old\n',
    'new.bat': 'new\n',
    'a.txt': 'a\n',
  });
  expect(await modifiedInClone(tree)).toBe('');
});

test("a file that git refuses is named, and the user's filter is not run", async () => {
  const [config, ran] = [join(fixture.dir, 'gitconfig'), join(fixture.dir, 'ran')];
  writeFileSync(config, `[filter "x"]\nclean = touch ${ran}\nsmudge = touch ${ran}\n`);
  vi.stubEnv('GIT_CONFIG_GLOBAL', config);
  const attributes = '*.txt filter=x text\n*.rc working-tree-encoding=UTF-16\n';
  const commit = await fixture.commit({ '.gitattributes': attributes, 'a.txt': 'a\n' });
  const checkout = await fixture.checkout(commit);
  await sh(checkout, String.raw`printf 'b\r\n' | tee a.txt new.rc`);
  await expect(checkout.snapshot()).rejects.toThrow(/iconv.*new\.rc/s);
  await sh(checkout, 'rm new.rc');
  expect(await textsIn(await checkout.snapshot(), 'a.txt')).toEqual({ 'a.txt': 'b\n' });
  expect(existsSync(ran)).toBe(false);
});

test("a submodule's files follow its own attributes, and not its parent's", async () => {
  const library = await fixtureForTest();
  const id = await library.commit({ '.gitattributes': '*.bat eol=crlf\n', 'a.bat': 'a\n', 'a.sh': 'a\n' });
  await library.repository.push(id, 'main');
  const { repository } = fixture;
  const files = await fixture.commit({
    '.gitattributes': '*.sh eol=crlf\n',
    '.gitmodules': `[submodule "lib"]\npath = lib\nurl = ${library.remote}\n`,
  });
  const tree = await repository.edit(files, [['lib', { mode: GITLINK, id, size: 0 }]]);
  const checkout = await fixture.checkout(await repository.commit({ tree, parents: [], message: 'Link' }));
  expect((await checkout.run('cat lib/a.bat lib/a.sh')).stdout).toBe('a\r\na\n');
  expect(await checkout.snapshot()).toBe(tree);
});
