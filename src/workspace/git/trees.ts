import { randomUUID } from 'node:crypto';
import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import { type HostGit, revision } from './host-git.ts';
import { decodePath, encodePath, recordsOf } from './path-bytes.ts';

export interface TreeEntry {
  mode: string;
  id: string;
  size: number;
}

/** An undefined entry removes the path. An entry pushes aside any file or folder that is in its way. */
export type Edit = [path: string, entry: Pick<TreeEntry, 'mode' | 'id'> | undefined];

export const isSameEntry = (a: Edit[1], b: Edit[1]): boolean => a?.id === b?.id && a?.mode === b?.mode;

export const GITLINK = '160000';
export const SYMLINK = '120000';

/** Names that git refuses to store, because some file system takes them for ".git". */
export const GIT_FOLDER = /(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])/i;

const BAD_NAME = /\0|(^|\/)\.{0,2}($|\/)/;

const isStorable = (path: string): boolean => !BAD_NAME.test(path) && !GIT_FOLDER.test(path);

const notStorable = (path: string): Problem =>
  new Problem(
    `Git cannot store the path ${JSON.stringify(path)}. Use a relative path with no ".", ".." or ".git" in it.`,
  );

export async function listEntries(git: HostGit, treeish: string): Promise<Map<string, TreeEntry>> {
  const entries = new Map<string, TreeEntry>();
  for (const record of recordsOf(await git.bytes(['ls-tree', '-r', '-l', '-z', revision(treeish)]))) {
    const tab = record.indexOf('\t');
    const [mode = '', , id = '', size] = record.slice(0, tab).split(/ +/);
    entries.set(decodePath(record.slice(tab + 1)), { mode, id, size: Number(size) || 0 });
  }
  return entries;
}

/** Stores the edited tree, whose blobs must be there already. */
export async function editTree(git: HostGit, treeish: string, edits: Edit[]): Promise<string> {
  const records = edits.flatMap(([path, entry]) => {
    if (isStorable(path)) {
      const { mode, id } = entry ?? { mode: '0', id: '0'.repeat(40) };
      return [Buffer.from(`${mode} ${id}\t`), encodePath(path), Buffer.of(0)];
    }
    if (entry) throw notStorable(path);
    return [];
  });
  return withIndexOf(git, treeish, async (env) => {
    const { stderr } = await git.run(['update-index', '-z', '--index-info'], { env, input: Buffer.concat(records) });
    // Git succeeds without an entry that it refuses, such as a .gitmodules that is a symlink.
    const refused = /^Ignoring path (.*)/m.exec(stderr)?.[1];
    if (refused) throw notStorable(refused);
    return git.line(['write-tree'], { env });
  });
}

/** The ids of these very bytes, which are stored unless `isDryRun`. */
export async function writeBlobs(git: HostGit, contents: Buffer[], { isDryRun = false } = {}): Promise<string[]> {
  if (contents.length === 0) return [];
  const dir = await mkdtemp(join(git.dir, 'hashing-'));
  try {
    for (const [index, content] of contents.entries()) await writeFile(join(dir, String(index)), content);
    const args = ['-C', dir, 'hash-object', '--no-filters', '--stdin-paths', ...(isDryRun ? [] : ['-w'])];
    return (await git.line(args, { input: [...contents.keys()].join('\n') })).split('\n');
  } finally {
    await rm(dir, { recursive: true, force: true });
  }
}

export async function readBlobs(git: HostGit, blobs: { id: string }[]): Promise<Buffer[]> {
  const ids = blobs.map(({ id }) => id);
  if (ids.length === 0) return [];
  const output = await git.bytes(['cat-file', '--batch=%(objectsize)'], { input: `${ids.join('\n')}\n` });
  let offset = 0;
  return ids.map((id) => {
    const start = output.indexOf('\n', offset) + 1;
    const size = Number(output.toString('latin1', offset, start));
    if (Number.isNaN(size)) throw new Error(`The mirror lacks the object ${id}`);
    offset = start + size + 1;
    return output.subarray(start, start + size);
  });
}

export async function withIndexOf<T>(
  git: HostGit,
  treeish: string,
  use: (env: Record<string, string>) => Promise<T>,
): Promise<T> {
  const env = { GIT_INDEX_FILE: join(git.dir, `index-${randomUUID()}`) };
  try {
    await git.run(['read-tree', revision(treeish)], { env });
    return await use(env);
  } finally {
    await rm(env.GIT_INDEX_FILE, { force: true });
  }
}
