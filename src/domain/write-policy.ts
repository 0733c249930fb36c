import { posix } from 'node:path';
import { CONFIG_PATH } from './config/config.ts';
import { fixedPartOf, matcher } from './globs.ts';

export type Writes = 'tests' | 'code' | 'anything' | 'nothing';

export interface PathRules {
  testPaths: string[];
  protectedPaths: string[];
  /** Manifests, lock files and runner configuration, which both the tester and the implementer may change. */
  testSupport: string[];
}

const RESERVED = ['.agent-core', '.crucible', CONFIG_PATH, '.github/workflows'];

/** The name as a file system that ignores letter case and joiners, or trailing dots and spaces, would see it. */
const folded = (path: string): string =>
  path
    .normalize()
    .toLowerCase()
    .replace(/\p{Default_Ignorable_Code_Point}/gu, '')
    .replace(/(?<=[^/. ])[. ]+(?=\/|$)/g, '');

const isUnder = (path: string, folder: string): boolean => path.startsWith(`${folder}/`);

function whyOffLimits(path: string, protectedPaths: string[]): string | undefined {
  if (path === '.' || path === '..' || path.startsWith('../') || path.startsWith('/')) {
    return 'It is not a file inside the repository.';
  }
  const name = folded(path);
  if (name.split(/[/\\]/).some((part) => part === '.git' || part === 'git~1')) return 'No role may change `.git`.';

  const reserved = RESERVED.find((place) => name === place || isUnder(name, place));
  if (reserved) return `No role may change \`${reserved}\`.`;

  const isProtected = matcher(protectedPaths, { ignoreCase: true });
  if (isProtected(path) || isProtected(name)) return 'It matches `protectedPaths`, which no role may change.';

  const places = [...RESERVED, ...protectedPaths.filter((glob) => !glob.startsWith('!')).map(fixedPartOf)];
  const inside = places.find((place) => isUnder(folded(place), name));
  return inside && `It would replace the folder that holds \`${inside}\`, which no role may change.`;
}

/** Why a role may not add, change or delete the file at `path`, or undefined when it may. */
export function whyRefused(writes: Writes, path: string, rules: PathRules): string | undefined {
  if (writes === 'nothing') return 'This role may not change any file.';
  const file = posix.normalize(path).replace(/(?<=.)\/$/, '');
  const offLimits = whyOffLimits(file, rules.protectedPaths);
  if (offLimits || writes === 'anything') return offLimits;

  const isTest = matcher(rules.testPaths)(file);
  if (writes === 'code') return isTest ? 'It is a test file, and this role may not change tests.' : undefined;
  if (isTest || matcher(rules.testSupport)(file)) return undefined;
  return 'It does not match `testPaths`, and this role may change only tests and what they need in a manifest.';
}
