import { decodePath } from './path-bytes.ts';
import type { Repository } from './repository.ts';
import { SYMLINK } from './trees.ts';

/** As on Linux. */
const MAX_LINKS = 40;

/** Where `path` leads in a checkout of the tree. Missing when that is outside it, or nowhere. */
export async function realPath(repository: Repository, treeish: string, path: string): Promise<string | undefined> {
  const entries = await repository.entries(treeish);
  const real: string[] = [];
  const rest = path.split('/');
  for (let links = 0, name = rest.shift(); name !== undefined; name = rest.shift()) {
    if (name === '..' && real.pop() === undefined) return undefined;
    if (['', '.', '..'].includes(name)) continue;
    const here = [...real, name].join('/');
    if (entries.get(here)?.mode === SYMLINK) {
      const target = decodePath((await repository.readFile(treeish, here))?.toString('latin1') ?? '');
      if (target.startsWith('/') || ++links > MAX_LINKS) return undefined;
      rest.unshift(...target.split('/'));
    } else {
      real.push(name);
    }
  }
  return real.join('/');
}

/** The text that a program in a checkout would read. `readText` gives a symlink's own. */
export async function readLinked(repository: Repository, treeish: string, path: string): Promise<string | undefined> {
  const real = await realPath(repository, treeish, path);
  return real && repository.readText(treeish, real);
}
