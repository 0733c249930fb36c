import { posix } from 'node:path';
import { STACKS } from '../all.ts';
import { withoutBom } from './manifest.ts';
import { namedLike } from './paths.ts';

/** The names that a manifest declares, sorted. Empty for any other file, or a broken one. */
export function dependenciesIn(path: string, text: string): string[] {
  const stack = STACKS.find(({ manifests, otherManifests = [] }) => namedLike([...manifests, ...otherManifests])(path));
  return [...new Set(stack?.dependencies(posix.basename(path), withoutBom(text)))].sort();
}
