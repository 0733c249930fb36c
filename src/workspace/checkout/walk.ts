import { constants } from 'node:fs';
import { z } from 'zod';
import { decodePath, recordsOf } from '../git/path-bytes.ts';
import { GIT_FOLDER, GITLINK, type TreeEntry } from '../git/trees.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';

export interface FoundFile {
  path: string;
  /** The name's bytes, as Latin-1. */
  name: string;
  /** Git's mode, or `folder`. */
  mode: string;
  size: number;
  changedAt: number;
  /** Differs after any write: no program can set a file's change time. */
  signature: string;
}

type Walk = Record<'files' | 'ignored', FoundFile[]>;

const listingSchema = z.array(z.tuple([z.string(), z.number(), z.number(), z.number(), z.number()]));

// Git's own folder here is the read-only one that we supplied, so the fork's excludes and settings play no part.
const CHECK_IGNORE = 'git --git-dir="$1/git" --work-tree=. check-ignore --no-index -z --stdin || [ $? = 1 ]';

function modeOf(mode: number): string {
  if ((mode & constants.S_IFMT) === constants.S_IFDIR) return 'folder';
  if ((mode & constants.S_IFMT) === constants.S_IFLNK) return '120000';
  return mode & constants.S_IXUSR ? '100755' : '100644';
}

/** Lists the files that git would keep, a level at a time so that no ignored folder is entered. */
export async function walk(sandbox: Sandbox, tracked: ReadonlyMap<string, TreeEntry>): Promise<Walk> {
  const trackedFolders = new Set([...tracked.keys()].flatMap((path) => stepsTo(path).slice(0, -1)));
  const found: Walk = { files: [], ignored: [] };
  for (let folders = ['']; folders.length > 0; ) {
    const level = await list(sandbox, folders);
    const untracked = level.filter(({ path, mode }) => !(mode === 'folder' ? trackedFolders : tracked).has(path));
    const ignored = await ignoredAmong(sandbox, untracked);
    folders = [];
    for (const file of level) {
      if (ignored.has(file.name)) found.ignored.push(file);
      else if (file.mode !== 'folder') found.files.push(file);
      else if (tracked.get(file.path)?.mode === GITLINK) found.files.push({ ...file, mode: GITLINK });
      else folders.push(`${file.name}/`);
    }
  }
  return found;
}

/** `a`, `a/b` and `a/b/c` for `a/b/c`. */
export const stepsTo = (path: string): string[] =>
  path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));

async function list(sandbox: Sandbox, folders: string[]): Promise<FoundFile[]> {
  return (await sandbox.call('list', { folders }, listingSchema))
    .map(([name, mode, size, changedAt, inode]) => {
      const signature = `${mode}:${size}:${changedAt}:${inode}`;
      return { path: decodePath(name), name, mode: modeOf(mode), size, changedAt, signature };
    })
    .filter(({ path }) => !GIT_FOLDER.test(path));
}

async function ignoredAmong(sandbox: Sandbox, files: FoundFile[]): Promise<Set<string>> {
  if (files.length === 0) return new Set();
  // After "./", a name cannot be read as pathspec magic.
  const input = Buffer.from(files.map(({ name }) => `./${name}\0`).join(''), 'latin1');
  const output = await sandbox.script(CHECK_IGNORE, [sandbox.paths.given], input);
  return new Set(recordsOf(output).map((name) => name.slice(2)));
}
