import { inlineTestsIn } from '../../workspace/environment/stacks/kit/paths.ts';
import type { TestResult } from '../../workspace/environment/test-results/runner.ts';
import { type GateContext, testMatcher } from './context.ts';
import { nameOf } from './tally.ts';

/** The files of `treeish` that may define the test. */
export async function filesDefining(context: GateContext, treeish: string, test: TestResult): Promise<string[]> {
  const isTest = await testMatcher(context);
  const { repository } = context;
  const name = nameOf(test);
  // A runner reports a file in which no test could be told apart under the file's own path.
  const file = name.replace(/^\/workspace\//, '');
  if (isTest(file) && (await repository.entries(treeish)).has(file)) return [file];
  const holders = name.trim() ? await repository.grep(treeish, name) : [];
  const sources = await repository.readTexts(
    treeish,
    holders.filter((path) => !isTest(path)),
  );
  const files = holders.filter((path) => isTest(path) || inlineTestsIn(path, sources.get(path) ?? '')?.includes(name));
  const named = files.filter((path) => test.id.includes(path));
  return named.length ? named : files;
}
