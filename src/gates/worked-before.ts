import { type Claim, testsIn, treesOf } from './proof/claim.ts';
import { heldOutTests, visibleTests } from './red/red.ts';
import { runAlone } from './runtime/commands.ts';
import type { GateContext } from './runtime/context.ts';
import { nameOf, regressionsIn, tallyOf } from './runtime/tally.ts';

/** The tester's tests that pass on the base and fail with the change, by their names in its files. */
export async function brokenByChange(
  context: GateContext,
  { plan, tree, testsTree }: Pick<Claim, 'plan' | 'tree' | 'testsTree'>,
): Promise<string[]> {
  const tests = testsIn(plan);
  const broken: string[] = [];
  for (const command of tests ? [visibleTests(tests), heldOutTests(tests)] : []) {
    const after = await runAlone(context, await treesOf(context, tree, plan), command);
    if (after.passed) continue;
    const before = await runAlone(context, await treesOf(context, testsTree, plan), command);
    broken.push(...regressionsIn(after, tallyOf(before)).map(nameOf));
  }
  return broken;
}
