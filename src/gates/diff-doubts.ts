import type { Contract } from '../domain/contract.ts';
import {
  dependenciesIn,
  inlineTestsIn,
  isDoc,
  isLockFile,
  isManifest,
  isRunnerConfig,
} from '../workspace/environment/stacks/kit/paths.ts';
import type { FileChange } from '../workspace/ports.ts';
import type { Claim } from './proof/claim.ts';
import { changedPaths, type GateContext, testMatcher } from './runtime/context.ts';
import { MAY_SKIP } from './runtime/tally.ts';
import { code, codes } from './runtime/words.ts';

const SILENCES_A_CHECK =
  /eslint-disable|biome-ignore|@ts-(ignore|nocheck|expect-error)|#\s*(noqa|type:\s*ignore)|\/\/\s*nolint|#!?\[allow\(/;
const ASKS_IF_TESTED =
  /\b(NODE_TEST_CONTEXT|JEST_WORKER_ID|PYTEST_CURRENT_TEST|npm_lifecycle_event)\b|\benv\.(VITEST\w*|CI)\b|["']CI["']|NODE_ENV\W+test\b|testing\.Testing\(|cfg!\(test\)|cfg\(not\(test|\bpytest\W+in sys\.modules/;

const FEW_LINES = 10;

const pathsOf = (changes: FileChange[]): string[] => changes.map(({ path }) => path);
const listed = (lead: string, paths: string[]): string[] => (paths.length ? [`${lead}: ${codes(paths)}.`] : []);

/** By its path, or by that of a folder that holds it. */
function isNamedIn({ title, scope }: Contract, path: string): boolean {
  const words = [title, ...scope].join(' ').split(/[\s`'"(),;:]+/);
  return words.some((word) => word.replace(/\.$/, '') === path || (word.endsWith('/') && path.startsWith(word)));
}

/** For each manifest among `paths` that has any, the dependencies that `tree` adds to the base's. */
export async function newDependencies({ repository, base }: GateContext, tree: string, paths: string[]) {
  const manifests = paths.filter(isManifest);
  const [before, after] = [await repository.readTexts(base, manifests), await repository.readTexts(tree, manifests)];
  return manifests.flatMap((path) => {
    const known = dependenciesIn(path, before.get(path) ?? '');
    const added = dependenciesIn(path, after.get(path) ?? '').filter((name) => !known.includes(name));
    return added.length > 0 ? { path, added } : [];
  });
}

/** What a reviewer should read for themselves, because passing tests say nothing of it. */
export async function doubtsAboutDiff(context: GateContext, { tree, testsTree, contract }: Claim): Promise<string[]> {
  const { repository, base } = context;
  const isTest = await testMatcher(context);
  const changes = await repository.changes(base, tree);
  const tests = changes.filter(({ path }) => isTest(path));
  const modified = tests.filter(({ status }) => status === 'modified');
  const additions = modified.length > 0 ? await repository.addedLines(base, tree) : [];
  const skipping = additions
    .filter(({ lines }) => lines.some(({ text }) => MAY_SKIP.test(text)))
    .map(({ path }) => path);
  // A binary file counts no lines either way, and one new line can switch an old test off.
  const onlyGrew = ({ path, added, removed }: FileChange): boolean =>
    added > 0 && removed === 0 && !skipping.includes(path);

  const texts = pathsOf(changes.filter(({ added, removed }) => added + removed > 0));
  const [before, after] = await Promise.all([repository.readTexts(base, texts), repository.readTexts(tree, texts)]);
  const inlineTestsChanged = texts.filter((path) => {
    const was = inlineTestsIn(path, before.get(path) ?? '');
    return !isTest(path) && was !== undefined && was !== inlineTestsIn(path, after.get(path) ?? '');
  });
  const dependencies = await newDependencies(context, tree, texts);
  const written = (await repository.addedLines(testsTree, tree)).filter(
    ({ path }) => ![isTest, isDoc, isLockFile, isRunnerConfig].some((isOther) => isOther(path)),
  );
  const adding = (pattern: RegExp): string[] =>
    written.filter(({ lines }) => lines.some(({ text }) => pattern.test(text))).map(({ path }) => path);
  const byTester = (await changedPaths(context, base, testsTree)).filter((path) => !isTest(path));
  const unnamed = changes.filter(({ path }) => !isTest(path) && !isNamedIn(contract, path));
  const lostMost = ({ path, status, added, removed }: FileChange): boolean => {
    if (status !== 'modified' || isLockFile(path) || removed <= added) return false;
    const left = after.get(path) ?? '';
    return left.trim() === '' || removed - added > Math.max(FEW_LINES, left.split('\n').length);
  };

  return [
    ...listed(
      'Files that the contract does not name were removed or moved',
      pathsOf(unnamed.filter(({ status }) => status === 'deleted')),
    ),
    ...listed('Files that the contract does not name lost most of their lines', pathsOf(unnamed.filter(lostMost))),
    ...listed('Existing tests were changed', pathsOf(modified.filter((change) => !onlyGrew(change)))),
    ...listed('Existing test files gained lines and lost none', pathsOf(modified.filter(onlyGrew))),
    ...listed('Existing tests were removed', pathsOf(tests.filter(({ status }) => status === 'deleted'))),
    ...listed('Tests inside source files were changed by the role that wrote the code', inlineTestsChanged),
    ...dependencies.map(({ path, added }) => `New dependencies in ${code(path)}: ${added.map(code).join(', ')}.`),
    ...listed('New lines tell a linter or type checker to look away', adding(SILENCES_A_CHECK)),
    ...listed('New code asks whether it runs under tests or in CI, and may differ elsewhere', adding(ASKS_IF_TESTED)),
    ...listed('The tester changed files that are not tests', byTester),
  ];
}
