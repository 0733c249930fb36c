import { execFileSync } from 'node:child_process';
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { heldOutFilesOf, withHeldOutFiles } from '../../src/gates/proof/held-out-files.ts';
import { withOwnFiles } from '../../src/workflows/kit/shipping/own-files.ts';
import { unshippedOf } from '../../src/workflows/sprint/held-out.ts';
import { formatPointer, pointerTo } from '../../src/workspace/lfs/pointer.ts';
import { TOKEN } from '../proof/node.ts';
import { type WorkspaceFixture, workspaceFixture } from '../support/workspace.ts';

let fixture: WorkspaceFixture;
beforeAll(async () => {
  fixture = await workspaceFixture();
});
afterAll(() => fixture.dispose());

const [OURS, SPRINT, TICKET] = ['.gitattributes', 'sprints/S-0002.json', 'tickets/T-0002.json'].map(
  (name) => `.agent-core/${name}`,
);
const LFS = { '.gitattributes': '*.json filter=lfs diff=lfs merge=lfs -text\n' };
const POINTER = formatPointer(pointerTo(Buffer.from('{}')));

/** Writes a sprint's records over `files`, and asks git itself about the result. */
async function recorded(files: object) {
  const { repository } = fixture;
  const base = await fixture.commit(files);
  const tree = await withOwnFiles(repository, base, { [SPRINT]: '{}\n', [TICKET]: '{}\n' });
  const env = { ...process.env, GIT_INDEX_FILE: join(mkdtempSync(join(fixture.dir, 'index-')), 'index') };
  const git = (...args: string[]) => execFileSync('git', ['--git-dir', repository.git.dir, ...args], { env });
  git('read-tree', tree);
  const attributes = (path: string) =>
    String(git('check-attr', '--cached', 'linguist-generated', 'filter', '--', path)).match(/\S+$/gm);
  return { attributes, changed: await repository.changedPaths(base, tree) };
}

test('records are folded and kept out of Git LFS, and what people read or LFS holds is left as it is', async () => {
  const old = '.agent-core/tickets/T-0001.json';
  const { attributes, changed } = await recorded({ ...LFS, [old]: POINTER });
  expect(changed).toEqual([OURS, SPRINT, TICKET]);
  for (const path of [SPRINT, TICKET]) expect(attributes(path)).toEqual(['set', 'unspecified']);
  for (const name of ['lessons/S-0002.json', 'gotchas/project.md', 'specs/a-story.md'])
    expect(attributes(`.agent-core/${name}`)).toEqual(['unspecified', 'unspecified']);
  for (const path of [old, 'data.json']) expect(attributes(path)?.[1]).toBe('lfs');
});

test('a .gitattributes that people wrote is never changed, and stands where it speaks of folding', async () => {
  const silent = await recorded({ ...LFS, [OURS]: '*.md text\n' });
  expect(silent.changed).not.toContain(OURS);
  expect(silent.attributes(SPRINT)).toEqual(['set', 'unspecified']);

  const unfolding = await recorded({ [OURS]: '* -linguist-generated\n' });
  expect(unfolding.changed).toEqual([SPRINT, TICKET]);
  const own = '.agent-core/sprints/.gitattributes';
  expect((await recorded({ [OURS]: '', [own]: '* text\n' })).changed).not.toContain(own);
});

test('a record gives held-out files back with every byte and mode, and shows no credential', async () => {
  const { repository } = fixture;
  const files = {
    'test/a.js': '\uFEFFconst é = "\\n";\r\n',
    'test/b.bin': Buffer.of(0, 255, 254),
    'test/c.js': `const dummy = '${TOKEN}';\n`,
    'test/empty': '',
    'test/link': 'a.js',
    'test/run.sh': 'true\n',
  };
  const base = await fixture.commit({ 'README.md': '' });
  const plain = await repository.withFiles(base, files);
  const entries = await repository.entries(plain);
  const modes = Object.entries({ 'test/link': '120000', 'test/run.sh': '100755' });
  const tree = await repository.edit(
    plain,
    modes.map(([path, mode]) => [path, { ...entries.get(path), mode }]),
  );
  const stored = JSON.stringify(await heldOutFilesOf(repository, tree, Object.keys(files)));
  expect(stored).not.toContain(TOKEN);
  expect(await withHeldOutFiles(repository, base, JSON.parse(stored))).toBe(tree);
});

test('held-out files ship only where the branch has them already, or a record cannot hold them', async () => {
  const commit = await fixture.commit({ 'README.md': '' });
  const unshipped = async (files: object, pushed?: string) => {
    const plan = { kind: 'tests', heldOut: { paths: Object.keys(files) } };
    const tree = await fixture.repository.withFiles(commit, files);
    return unshippedOf(fixture.repository, { base: { commit }, tree, plan, pushed });
  };
  expect(await unshipped({ a: '1', b: '2' })).toEqual(['a', 'b']);
  expect(await unshipped({ a: '1', b: '2' }, await fixture.commit({ a: '1' }, commit))).toEqual(['b']);
  expect(await unshipped({ a: '1', b: 'x'.repeat(600_000) })).toEqual([]);
  expect(await unshipped({ a: '1', b: POINTER })).toEqual([]);
});
