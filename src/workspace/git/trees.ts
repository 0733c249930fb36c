import { randomUUID } from 'node:crypto';
import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { type HostGit, revision } from './host-git.ts';

export interface TreeEntry {
  mode: string;
  id: string;
  size: number;
}

export const GITLINK = '160000';
export const SYMLINK = '120000';

/** Names that git refuses to store, because some file system takes them for ".git". */
export const GIT_FOLDER = /(^|[/\\])(\.git|git~1)[. ]*($|[/\\:])/i;

export async function readBlobs(git: HostGit, ids: string[]): Promise<Buffer[]> {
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
