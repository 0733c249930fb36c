import { existsSync } from 'node:fs';
import { copyFile, link, mkdir, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { HostGit } from '../git/host-git.ts';
import { encodePath } from '../git/path-bytes.ts';
import type { Repository } from '../git/repository.ts';
import { shareFolder } from '../sandbox/bubblewrap.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

/** Packs exactly what `revisions` reach into a new object folder. Sharing the mirror's would show every commit. */
export async function packInto(git: HostGit, objects: string, revisions: string[]): Promise<void> {
  await mkdir(join(objects, 'pack'), { recursive: true });
  const mirror = JSON.stringify(join(git.dir, 'objects'));
  await git.run(['pack-objects', '--revs', '--quiet', '--delta-base-offset', join(objects, 'pack/pack')], {
    input: `${revisions.join('\n')}\n`,
    env: { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: mirror },
  });
}

export interface WorkTree {
  commit: string;
  /** An ancestor of `commit`, whose objects the sandbox has in its shared history. */
  anchor: string;
  /** The tree to write out, where that is not `commit`'s own. */
  files?: string;
  /** The file on the host with each LFS file's content, by path. */
  largeFiles: ReadonlyMap<string, string>;
  ignored: string[];
}

const CONFIG = `[core]
  repositoryformatversion = 0
  bare = false
[user]
  name = Sprintwright
  email = sprintwright@noreply.invalid
[gc]
  auto = 0
`;

// Git converts line ends and encodings as in any clone, but runs no filter.
const ATTRIBUTES = '* -filter\n';

const CHECK_OUT = `
  cp -R "$1/git/." .git
  GIT_ALTERNATE_OBJECT_DIRECTORIES=\${2:+"$1/files"} git read-tree --reset -u "\${2:-HEAD}"
  if [ -n "$2" ]; then git read-tree --reset HEAD; fi`;

// Git has no LFS filter here, so it is told not to compare the content with the pointer. Submodules' are not its own.
const FILL_LARGE_FILES = `
  xargs -0 -n 2 sh -ec 'cat "$0/lfs/$1" > "./$2"; git update-index --assume-unchanged -- "$2" 2>/dev/null || :' "$1"`;

const CLEAR = `
  export GIT_DIR="$1/git" GIT_WORK_TREE=. GIT_INDEX_FILE="$3/sprintwright-index"
  GIT_ALTERNATE_OBJECT_DIRECTORIES="$1/files" git read-tree "$2"
  git read-tree --reset -u "$(git hash-object -t tree /dev/null)"
  rm -rf .git "$GIT_INDEX_FILE"`;

/** Writes the tree's files over whatever is at `/workspace`, with a `.git` that holds only what its commit reaches. */
export async function checkOut(repository: Repository, sandbox: Sandbox, tree: WorkTree): Promise<void> {
  const { commit, anchor, files } = tree;
  const given = join(sandbox.dir, 'given');
  const git = join(given, 'git');
  for (const old of [git, join(given, 'files'), join(given, 'lfs')].filter(existsSync))
    await rm(old, { recursive: true });
  await Promise.all(['objects/info', 'refs', 'info'].map((name) => mkdir(join(git, name), { recursive: true })));
  const shallow = join(repository.git.dir, 'shallow');
  await Promise.all([
    writeFile(join(git, 'HEAD'), `${commit}\n`),
    writeFile(join(git, 'config'), CONFIG),
    writeFile(join(git, 'info/attributes'), ATTRIBUTES),
    writeFile(join(git, 'info/exclude'), `${tree.ignored.join('\n')}\n`),
    writeFile(join(git, 'objects/info/alternates'), `${sandbox.paths.history}\n`),
    existsSync(shallow) && copyFile(shallow, join(git, 'shallow')),
    commit !== anchor && packInto(repository.git, join(git, 'objects'), [commit, `^${anchor}`]),
    files && packInto(repository.git, join(given, 'files'), [files, `^${commit}^{tree}`]),
  ]);
  const pairs = await linkLargeFiles(tree, join(given, 'lfs'));
  await shareFolder(given, git);
  await sandbox.script(CHECK_OUT, [sandbox.paths.given, files ?? '']);
  if (pairs.length > 0) await sandbox.script(FILL_LARGE_FILES, [sandbox.paths.given], pairs);
}

/** Returns each file's name in `dir` and its path, ended by NULs. The sandbox cannot write to `dir`. */
async function linkLargeFiles({ largeFiles }: WorkTree, dir: string): Promise<Buffer> {
  const pairs: Buffer[] = [];
  for (const [index, [path, file]] of [...largeFiles].entries()) {
    await mkdir(dir, { recursive: true });
    const target = join(dir, String(index));
    await link(file, target).catch(() => copyFile(file, target));
    pairs.push(Buffer.from(`${index}\0`), encodePath(path), Buffer.of(0));
  }
  return Buffer.concat(pairs);
}

/** Removes the tracked files and `.git`, which leaves what setup added. */
export async function clearTracked(sandbox: Sandbox, { commit, files }: WorkTree): Promise<void> {
  await sandbox.script(CLEAR, [sandbox.paths.given, files ?? commit, sandbox.paths.home]);
}
