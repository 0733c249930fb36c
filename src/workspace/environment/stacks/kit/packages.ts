import { posix } from 'node:path';
import picomatch from 'picomatch';
import { STACKS } from '../all.ts';
import type { Files, Folder, Package, Stack } from '../stack.ts';
import { withoutBom } from './manifest.ts';

export interface Located {
  stack: Stack;
  pkg: Package;
}

/** Manifests here are somebody else's code, or data for tests. */
const FOREIGN = /(^|\/)(node_modules|vendor|third[_-]party|\.venv|(__)?fixtures?(__)?|testdata)\//;

export const isInside = (path: string, dir: string): boolean => dir === '.' || path.startsWith(`${dir}/`);

const depthOf = (dir: string): number => (dir === '.' ? 0 : dir.split('/').length);

function folderAt(files: Files, dir: string): Folder {
  const paths =
    dir === '.'
      ? files.paths
      : files.paths.filter((path) => isInside(path, dir)).map((path) => path.slice(dir.length + 1));
  const present = new Set(paths);
  const read = async (path: string): Promise<string | undefined> => {
    const text = present.has(path) ? await files.read(posix.join(dir, path)) : undefined;
    return text && withoutBom(text);
  };
  return { dir, paths, has: (path) => present.has(path), read };
}

async function packagesOf(stack: Stack, files: Files): Promise<Package[]> {
  const manifest = picomatch.makeRe(`@(${stack.manifests.join('|')})`);
  const isManifest = (path: string): boolean => manifest.test(path.slice(path.lastIndexOf('/') + 1));
  const dirs = new Set(files.paths.filter((path) => isManifest(path) && !FOREIGN.test(path)).map(posix.dirname));
  const packages: Package[] = [];
  for (const dir of [...dirs].sort().sort((a, b) => depthOf(a) - depthOf(b))) {
    const folder = folderAt(files, dir);
    if ((await stack.isPackage?.(folder)) === false) continue;
    let workspace: Package | undefined;
    for (const above of packages.filter((other) => isInside(dir, other.dir)).reverse()) {
      if (!workspace && (await stack.hasMember?.(above, posix.relative(above.dir, dir)))) workspace = above.root;
    }
    const pkg: Package = {
      ...folder,
      members: [],
      get root() {
        return workspace ?? pkg;
      },
    };
    workspace?.members.push(pkg);
    packages.push(pkg);
  }
  return packages;
}

async function servesAny({ stack, pkg }: Located, all: Located[]): Promise<boolean> {
  if (!stack.onlyServes) return false;
  for (const other of all.filter((other) => other.pkg !== pkg && isInside(`${pkg.dir}/`, other.pkg.dir))) {
    // Where each would give way to the other, both stay.
    const isMutual = other.pkg.dir === pkg.dir && (await other.stack.onlyServes?.(other.pkg, pkg));
    if (!isMutual && (await stack.onlyServes(pkg, other.pkg))) return true;
  }
  return false;
}

/** Every package of every stack, the shallowest first. */
export async function packagesIn(files: Files): Promise<Located[]> {
  const found: Located[] = [];
  for (const stack of STACKS) found.push(...(await packagesOf(stack, files)).map((pkg) => ({ stack, pkg })));
  const serving = new Set<Package>();
  for (const located of found)
    if (located.pkg.root === located.pkg && (await servesAny(located, found))) serving.add(located.pkg);
  return found.filter(({ pkg }) => !serving.has(pkg.root)).sort((a, b) => depthOf(a.pkg.dir) - depthOf(b.pkg.dir));
}

/** The packages in the deepest folder above `path` that has any. */
export function nearestAbove(path: string, packages: Located[]): Located[] {
  const above = packages.filter(({ pkg }) => isInside(path, pkg.dir));
  return above.filter(({ pkg }) => pkg.dir === above.at(-1)?.pkg.dir);
}
