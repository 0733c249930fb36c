import { testMatcher } from '../../gates/runtime/context.ts';
import { mergeTrees } from '../../workspace/git/merge.ts';
import type { WorkContext } from '../kit/phase.ts';
import { gather } from '../kit/trees.ts';
import type { Located } from './state.ts';

interface Joined {
  /** What the gates run. Our test files are in it as the tester left them. */
  tested: string;
  /** What the branch would get. */
  shipped: string;
  /** The tester's files that cannot be joined with the change's own. */
  conflicts: string[];
}

/** The change, together with tests that were written on its base. */
export async function joinTests(context: WorkContext, { base, theirs, testsTree }: Located): Promise<Joined> {
  const { repository, gateContext } = context;
  await gather(context, { trees: [theirs] });
  const ours = testsTree ?? base.commit;
  const { tree, conflicts } = await mergeTrees(repository, base.commit, theirs, ours);
  const shipped = await repository.overlay(tree, theirs, conflicts);
  const tests = (await repository.changedPaths(base.commit, ours)).filter(await testMatcher(gateContext));
  return { tested: await repository.overlay(shipped, ours, tests), shipped, conflicts };
}
