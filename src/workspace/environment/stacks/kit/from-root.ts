import { posix } from 'node:path';
import type { Package } from '../stack.ts';

/** A command for the whole workspace, started in `pkg`'s folder. The repository's root is always asked for its own. */
export function fromRoot(pkg: Package, command: (root: Package) => string): string[] {
  const { workspace } = pkg;
  if (!workspace) return [command(pkg)];
  return workspace.dir === '.' ? [] : [`cd ${posix.relative(pkg.dir, workspace.dir)} && ${command(workspace)}`];
}
