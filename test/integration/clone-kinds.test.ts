import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { mkdtempSync, readFileSync, realpathSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { groupOf, localHost, originAt } from '../../src/adapters/local/host.ts';
import { messageOf } from '../../src/domain/problem.ts';
import type { Run } from '../../src/engine/run.ts';
import { findBase } from '../../src/workflows/kit/base.ts';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { Mirrors } from '../../src/workspace/git/mirrors.ts';
import { sandboxSettings } from '../support/workspace.ts';

const dir = realpathSync(mkdtempSync(join(tmpdir(), 'clones-')));
const env = {
  ...process.env,
  GIT_CONFIG_GLOBAL: join(dir, 'gitconfig'),
  SOURCE: `file://${dir}/source`,
};
const sh = (script: string, cwd = dir) =>
  execFileSync('sh', ['-ec', script], { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
const HISTORY = 'mkdir src; for n in 1 2 3; do echo $n | tee src/a > b; git add .; git commit -qm $n; done';

beforeAll(() => {
  sh(`git config --global user.name M; git config --global user.email m@example.com
    git config --global init.defaultBranch main; git config --global protocol.file.allow always
    git init source; cd source; git config uploadpack.allowFilter true; ${HISTORY}; git branch old HEAD~2`);
});
afterAll(() => removeFolder(dir));

async function hostIn(folder: string) {
  const origin = await originAt(join(dir, folder));
  const mirrors = new Mirrors({ dataDir: join(dir, 'data'), settings: sandboxSettings() });
  return localHost(mirrors, { origin, group: groupOf(origin) } as Run);
}

/** All that a run asks of the clone: its base, and a place for the branch. */
async function expectToWork(folder: string) {
  const host = await hostIn(folder);
  const { base } = await findBase(host, undefined);
  const { repository } = host;
  expect(await repository.readText(base.commit, 'src/a')).toBe('3\n');
  const tree = await repository.withFiles(base.commit, { 'src/a': '4' });
  await host.push(await repository.commit({ tree, parents: [base.commit], message: 'Work' }), 'work');
  expect(sh('git show work:src/a; git fsck --no-dangling', join(dir, folder))).toBe('4');
}

test.for([
  ['shallow', 'git clone --depth=1 --no-single-branch $SOURCE shallow'],
  ['sparse', 'git clone --sparse $SOURCE sparse'],
  ['shallow-partial', 'git clone --depth=1 --filter=blob:none $SOURCE shallow-partial'],
  ['linked', 'git clone $SOURCE first; git -C first worktree add ../linked'],
  ['bare', 'git clone --bare $SOURCE bare'],
  ['mirror', 'git clone --mirror $SOURCE mirror'],
  ['of-bare', 'git clone --bare $SOURCE hub; git -C hub worktree add ../of-bare main'],
  ['shared', 'git clone --shared source shared'],
  ['apart', 'git clone --separate-git-dir=apart.git $SOURCE apart'],
  ['inside/.git', 'git clone $SOURCE inside'],
  ['bundled', 'git -C source bundle create ../bundle --all; git clone bundle bundled'],
  ['grafted', 'git clone $SOURCE grafted; git -C grafted replace --graft HEAD'],
  ['parent/lib', 'git init parent; cd parent; git submodule add $SOURCE lib; git -C lib checkout --detach'],
])('a run works in the clone %s', async ([folder, make]) => {
  sh(make);
  await expectToWork(folder);
});

const refusalIn = async (folder: string) => findBase(await hostIn(folder), undefined).then(() => '', messageOf);
const cureIn = (refusal: string) => /`(git .*?)`/.exec(refusal)?.[1] as string;

test.for(['blob:none', 'tree:0'])('a partial clone (%s) is named, and its cure works', async (filter) => {
  const folder = filter.slice(0, 4);
  sh(`git clone --origin=upstream --filter=${filter} $SOURCE ${folder}`);
  const refusal = await refusalIn(folder);
  expect(refusal).toContain('is a partial clone');
  sh(cureIn(refusal), join(dir, folder));
  await expectToWork(folder);
});

test('a SHA-256 repository is named, and its cure works', async () => {
  sh(`git init --object-format=sha256 long; cd long; ${HISTORY}`);
  const refusal = await refusalIn('long');
  expect(refusal).toContain('is a SHA-256 repository');
  sh(cureIn(refusal), join(dir, 'long'));
  await expectToWork('copy');
});

test("a linked worktree's LFS files come from the clone that it belongs to", async () => {
  const oid = createHash('sha256').update('large').digest('hex');
  const folder = `large/.git/lfs/objects/${oid.slice(0, 2)}/${oid.slice(2, 4)}`;
  sh(
    `git clone $SOURCE large; git -C large worktree add ../beside; mkdir -p ${folder}; printf large > ${folder}/${oid}`,
  );
  const { repository } = await hostIn('beside');
  expect(readFileSync(await repository.lfs.fileOf({ oid, size: 5 }, 'a.bin'), 'utf8')).toBe('large');
});
