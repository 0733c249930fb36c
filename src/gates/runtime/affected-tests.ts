import { posix } from 'node:path';
import { isDoc } from '../../workspace/environment/stacks/kit/paths.ts';
import { testFilesAt } from '../checks/dead-checks.ts';
import { changedPaths, type GateContext, testMatcher } from './context.ts';

/** Keeps the command short enough to start, and to end. The closest tests come first. */
const MOST_FILES = 200;

/** Files that go by their folder's name. */
const STANDS_FOR_FOLDER = /^(?:index|__init__|mod|lib|main)$/;
const IMPORTS = /\b(?:import|from|require(?:_relative|_once)?|use|using|include|mod)\b|^\s*(?:\w+ )?"[\w./-]+"$/;

function moduleName(path: string): string {
  const [stem = ''] = posix.basename(path).split('.');
  return STANDS_FOR_FOLDER.test(stem) && path.includes('/') ? posix.basename(posix.dirname(path)) : stem;
}

/** `cart` for `test_cart.py`, `cart.spec.ts` and `CartTests.java`. */
const subjectOf = (name: string): string =>
  name
    .replace(/^[Tt]est_?|[_-](?:test|spec)s?$|(?:Tests?|Spec|IT)$/g, '')
    .replace(/[_-]/g, '')
    .toLowerCase();

/** The test files of `tree` that the change edits, that are named after a changed file, or that import one. */
export async function affectedTests(context: GateContext, tree: string): Promise<string[]> {
  const { repository, base } = context;
  const isTest = await testMatcher(context);
  const changed = (await changedPaths(context, base, tree)).filter((path) => !isDoc(path));
  const tests = await testFilesAt(context, tree);
  const names = new Set(changed.map(moduleName).filter(Boolean));
  const subjects = new Set([...names].map(subjectOf));
  // Go's tests reach their own folder's code without an import.
  const goFolders = new Set(changed.filter((path) => path.endsWith('.go') && !isTest(path)).map(posix.dirname));
  const isNamedAfter = (path: string): boolean =>
    subjects.has(subjectOf(moduleName(path))) || goFolders.has(posix.dirname(path));

  const words = new Set([...names, ...[...goFolders].map((folder) => posix.basename(folder))]);
  const importsChange = (line: string): boolean =>
    IMPORTS.test(line) && line.split(/[^\w-]+/).some((word) => words.has(word));
  const holders = new Set(words.size > 0 ? await repository.grep(tree, [...words].join('\n')) : []);
  const texts = await repository.readTexts(
    tree,
    tests.filter((path) => holders.has(path)),
  );
  const importing = [...texts].filter(([, text]) => text.split(/\r?\n/).some(importsChange)).map(([path]) => path);
  const edited = tests.filter((path) => changed.includes(path));
  return [...new Set([...edited, ...tests.filter(isNamedAfter), ...importing])].slice(0, MOST_FILES);
}
