import { isUnder } from '../checks/dead-checks.ts';
import { inOrder } from '../checks/order.ts';
import { type GateContext, projectAt } from '../runtime/context.ts';
import { runPart, suiteFilesAt, withOnlyTests } from './part.ts';

/** A smaller suite is soon measured whole. */
const LEAST_FILES = 10;
const SECONDS = 30;

/** Whether the base has a large suite, of which one file is seen to run. That shows the environment to work. */
export async function runsSample(context: GateContext): Promise<boolean> {
  const { repository, base } = context;
  const checks = inOrder((await projectAt(context, base)).checks);
  const check = checks.find(({ isTest }) => isTest);
  const files = check ? (await suiteFilesAt(context, base)).filter((path) => isUnder(check, path)) : [];
  if (!check || files.length < LEAST_FILES) return false;
  const entries = await repository.entries(base);
  const smallest = files.toSorted((a, b) => (entries.get(a)?.size ?? 0) - (entries.get(b)?.size ?? 0)).slice(0, 1);
  const trees = await withOnlyTests(context, { tree: base }, smallest);
  if (!trees) return false;
  const suite = { check, earlier: checks.slice(0, checks.indexOf(check)) };
  const { tests } = await runPart(context, trees, suite, { label: 'one file', seconds: SECONDS });
  return tests.some(({ outcome }) => outcome === 'passed');
}
