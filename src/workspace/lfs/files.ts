import type { Clean } from '../checkout/snapshots.ts';
import { isAttributesFile } from '../git/attributes.ts';
import { decodePath, encodePath, recordsOf } from '../git/path-bytes.ts';
import type { Repository } from '../git/repository.ts';
import { withIndexOf } from '../git/trees.ts';
import { couldBePointer, formatPointer, parsePointer } from './pointer.ts';

/** Those of `paths` that the tree's `.gitattributes` put under LFS. */
async function underLfs(repository: Repository, treeish: string, paths: string[]): Promise<Set<string>> {
  if (paths.length === 0) return new Set();
  if (!(await repository.listFiles(treeish)).some(isAttributesFile)) return new Set();
  const input = Buffer.concat(paths.flatMap((path) => [encodePath(path), Buffer.of(0)]));
  const args = ['check-attr', '--cached', '-z', '--stdin', 'filter'];
  const records = recordsOf(
    await withIndexOf(repository.git, treeish, (env) => repository.git.bytes(args, { env, input })),
  );
  return new Set(records.filter((_, index) => index % 3 === 0 && records[index + 2] === 'lfs').map(decodePath));
}

/** The file on the host that holds each LFS file's content, by path. */
export async function largeFilesOf(repository: Repository, treeish: string, prefix = ''): Promise<Map<string, string>> {
  const entries = [...(await repository.entries(treeish))];
  const small = entries.flatMap(([path, { mode, size }]) =>
    mode.startsWith('100') && couldBePointer(size) ? path : [],
  );
  const marked = await underLfs(repository, treeish, small);
  const files = new Map<string, string>();
  for (const [path, content] of await repository.readFiles(treeish, [...marked])) {
    const pointer = parsePointer(content);
    if (pointer) files.set(prefix + path, await repository.lfs.fileOf(pointer, prefix + path));
  }
  return files;
}

/** Goes by the base's attributes: with its own, a fork could hide source code from the diff behind a pointer. */
export const lfsClean =
  (repository: Repository, base: string, checkedOut: ReadonlyMap<string, string>): Clean =>
  async (files) => {
    const paths = files.map(({ path }) => path);
    const marked = await underLfs(repository, base, paths);
    const stored: Buffer[] = [];
    for (const { path, content } of files) {
      const isLarge = (marked.has(path) || checkedOut.has(path)) && content.length > 0 && !parsePointer(content);
      stored.push(isLarge ? formatPointer(await repository.lfs.put(content)) : content);
    }
    return stored;
  };
