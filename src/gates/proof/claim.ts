import type { Contract } from '../../domain/contract.ts';
import type { Tier } from '../../domain/tier.ts';
import type { Baseline } from '../checks/baseline.ts';
import { type GateContext, remembered, type Trees } from '../runtime/context.ts';
import type { GateResult, TestPlan, Tests } from './results.ts';

/** That `tree` meets the contract. */
export interface Claim {
  contract: Contract;
  /** The tier that ran. */
  tier: Tier;
  /** The classifier's tier, before any override. */
  classified: Tier;
  /** The whole head, held-out tests included, without our records. */
  tree: string;
  /** Undefined in T1, which has no tester. */
  plan: TestPlan | undefined;
  /** The base and everything that the tester's side changed. */
  testsTree: string;
  baseline: Baseline;
  driftWaived: boolean;
  /** Where it rests on a time-out, the same command must be quick on the head. */
  red?: GateResult;
}

/** What the `checks` gate needs of it, which a change without a contract has too. */
export type Change = Pick<Claim, 'tree' | 'plan' | 'testsTree' | 'baseline'>;

export const testsIn = (plan: TestPlan | undefined): Tests | undefined => (plan?.kind === 'tests' ? plan : undefined);

export async function treesOf(
  context: GateContext,
  tree: string,
  plan: TestPlan | undefined,
): Promise<Trees & { visible: string }> {
  const paths = testsIn(plan)?.heldOut.paths ?? [];
  const without = (): Promise<string> => context.repository.overlay(tree, context.base, paths);
  return { tree, visible: await remembered(context, tree, `without ${JSON.stringify(paths)}`, without) };
}
