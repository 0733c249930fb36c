import { posix } from 'node:path';
import { matcher } from '../../../../domain/globs.ts';
import { STACKS } from '../all.ts';
import { withoutBom } from './manifest.ts';

/** The tests that live inside a source file, where the write policy cannot keep them from the implementer. */
export const inlineTestsIn = (path: string, text: string): string | undefined =>
  STACKS.map((stack) => stack.inlineTests?.(path, text)).find((tests) => tests !== undefined);

const anywhere = (names: string[]): string[] => [...new Set(names)].map((name) => `**/${name}`);

export const namedLike = (names: string[]): ((path: string) => boolean) => matcher(anywhere(names));

// Each list is the union over all stacks, because a sprint may bring a repository its first manifest.
const MANIFESTS = anywhere(STACKS.flatMap((stack) => [...stack.manifests, ...(stack.otherManifests ?? [])]));
const LOCK_FILES = anywhere(STACKS.flatMap((stack) => stack.lockFiles));
const RUNNER_CONFIGS = anywhere([
  ...STACKS.flatMap((stack) => stack.runnerConfigs),
  ...['Makefile', 'makefile', 'GNUmakefile', 'justfile', 'Justfile', 'Taskfile.{yml,yaml}'],
]);

export const SETUP_INPUTS: string[] = [
  ...MANIFESTS,
  ...LOCK_FILES,
  ...anywhere(STACKS.flatMap((stack) => stack.installConfigs ?? [])),
];

export const TEST_SUPPORT: string[] = [...MANIFESTS, ...LOCK_FILES, ...RUNNER_CONFIGS];

export const DEFAULT_TEST_PATHS: string[] = [
  ...anywhere(['test/**', 'tests/**', 'e2e/**', '__fixtures__/**', '__snapshots__/**', '*.snap']),
  ...anywhere(STACKS.flatMap((stack) => stack.testFiles)),
];

export const isManifest: (path: string) => boolean = matcher(MANIFESTS);
export const isLockFile: (path: string) => boolean = matcher(LOCK_FILES);
export const isRunnerConfig: (path: string) => boolean = matcher(RUNNER_CONFIGS);

const PROSE = /\.(md|mdx|markdown|rst|adoc|asciidoc)$/i;
const NOTICE = /(^|\/)(readme|licen[cs]e|copying|notice|authors|changelog|changes|contributing)(-[a-z0-9]+)?(\.txt)?$/i;
const DOC_ASSET = /(^|\/)docs?\/.*\.(txt|png|jpe?g|gif|svg|webp|pdf)$/i;

/** Prose and its pictures. Code is not a document, even under `docs/`. */
export const isDoc = (path: string): boolean =>
  (PROSE.test(path) || NOTICE.test(path) || DOC_ASSET.test(path)) && !isManifest(path);

/** The names that a manifest declares, sorted. Empty for any other file, or a broken one. */
export function dependenciesIn(path: string, text: string): string[] {
  const stack = STACKS.find(({ manifests, otherManifests = [] }) => namedLike([...manifests, ...otherManifests])(path));
  return [...new Set(stack?.dependencies(posix.basename(path), withoutBom(text)))].sort();
}
