import { posix } from 'node:path';
import type { Check } from '../../workspace/environment/checks.ts';
import { testFilesAt } from '../checks/dead-checks.ts';
import { commandOf, isBuild } from '../checks/order.ts';
import { inCheckout, type Run } from '../runtime/commands.ts';
import type { GateContext, Trees } from '../runtime/context.ts';
import { testsAround } from '../runtime/test-command.ts';

/** A quicker suite is simply run whole. */
const LONG_SUITE_MS = 10_000;

export const isLong = ({ longSuiteMs = LONG_SUITE_MS }: GateContext, milliseconds: number): boolean =>
  milliseconds >= longSuiteMs;

const NAMED_AS_TEST = /^test_|[._-](?:test|spec)s?\.\w+$|(?:Tests?|Spec|IT)\.\w+$/;
const DECLARES_TEST = ['describe(', "test('", 'test("', '#[test]'].join('\n');

/** The files that hold tests, without the helpers and fixtures among them. */
export async function suiteFilesAt(context: GateContext, tree: string): Promise<string[]> {
  const declaring = new Set(await context.repository.grep(tree, DECLARES_TEST));
  const isSuiteFile = (path: string): boolean =>
    !/(^|\/)src\/.*\.rs$/.test(path) && (NAMED_AS_TEST.test(posix.basename(path)) || declaring.has(path));
  return (await testFilesAt(context, tree)).filter(isSuiteFile);
}

const FEW_FILES = 3;

/** The affected tests. Where much of the suite imports what changed, an import says too little to count. */
export async function closestTests(context: GateContext, tree: string): Promise<string[]> {
  const { near, importing } = await testsAround(context, tree);
  const most = Math.max(FEW_FILES, (await suiteFilesAt(context, tree)).length / 4);
  return importing.length <= most ? [...near, ...importing] : near;
}

/** `files`, and the others of `suite` that they build on: those that they name, and the rest of a Go package. */
async function neededBy(context: GateContext, tree: string, files: string[], suite: string[]): Promise<Set<string>> {
  const needed = new Set(files);
  for (let added = files; added.length > 0; ) {
    const texts = await context.repository.readTexts(tree, added);
    const imports = [...texts.values()].flatMap(
      (text) => text.match(/^.*\b(?:import|from|require|extends|mod)\b.*/gm) ?? [],
    );
    const words = new Set(imports.flatMap((line) => [...line.split(/[^\w-]+/), ...line.split(/[^\w.-]+/)]));
    const packages = new Set(added.filter((path) => path.endsWith('.go')).map(posix.dirname));
    const isNamed = (path: string): boolean => words.has(posix.parse(path).name) || words.has(posix.basename(path));
    added = suite.filter((path) => !needed.has(path) && (isNamed(path) || packages.has(posix.dirname(path))));
    for (const path of added) needed.add(path);
  }
  return needed;
}

/**
 * The same checkout with the other test files deleted, so that the repository's own command runs only `files`, whatever
 * its runner. Undefined where they need most of the suite.
 */
export async function withOnlyTests(context: GateContext, trees: Trees, files: string[]): Promise<Trees | undefined> {
  const { tree, visible = tree } = trees;
  const suite = await suiteFilesAt(context, tree);
  const needed = await neededBy(context, tree, files, suite);
  const others = suite.filter((path) => !needed.has(path));
  if (others.length === 0 || needed.size - files.length > suite.length / 2) return undefined;
  const deleted = Object.fromEntries(others.map((path) => [path, null]));
  return { ...trees, visible, tree: await context.repository.withFiles(tree, deleted) };
}

/** A test check, and the checks that run before it in the same checkout. */
export interface Suite {
  check: Check;
  earlier: Check[];
}

/** Runs a test check once, after the builds that it may need. */
export function runPart(
  context: GateContext,
  trees: Trees,
  { check, earlier }: Suite,
  { label, seconds }: { label: string; seconds?: number },
): Promise<Run> {
  return inCheckout(context, trees, async (shell) => {
    for (const build of earlier.filter(isBuild)) await shell(commandOf(build));
    return shell({ ...commandOf(check), label: `${check.name}, ${label}`, seconds });
  });
}
