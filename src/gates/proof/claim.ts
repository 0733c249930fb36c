import type { Contract } from '../../domain/contract.ts';
import type { Tier } from '../../domain/tier.ts';
import type { Baseline } from '../checks/baseline.ts';
import type { GateContext, Trees } from '../runtime/context.ts';
import type { GateResult, TestPlan, Tests } from './results.ts';

/** That `tree` meets the contract. */
export interface Claim {
  contract: Contract;
  /** The tier that ran. */
  tier: Tier;
  /** The classifier's tier, before any override. */
  classified: Tier;
  /** The whole work, held-out tests included, without our records. */
  tree: string;
  /** The held-out files that stay with the proof, and so are not in the tree that ships. */
  unshipped?: string[] | undefined;
  /** Set where the change is someone else's: their own tree, which has none of the tester's files. */
  theirs?: string | undefined;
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
export type Change = Pick<Claim, 'tree' | 'unshipped' | 'plan' | 'testsTree' | 'baseline'>;

export const testsIn = (plan: TestPlan | undefined): Tests | undefined => (plan?.kind === 'tests' ? plan : undefined);

export const shippedTree = (
  { repository, base }: GateContext,
  { tree, unshipped = [] }: Pick<Claim, 'tree' | 'unshipped'>,
): Promise<string> => repository.overlay(tree, base, unshipped);

export const shipsHeldOut = ({ plan, unshipped = [] }: Change): boolean =>
  testsIn(plan)?.heldOut.paths.some((path) => !unshipped.includes(path)) ?? false;

export async function treesOf(
  context: GateContext,
  tree: string,
  plan: TestPlan | undefined,
): Promise<Trees & { visible: string }> {
  return { tree, visible: await context.repository.overlay(tree, context.base, testsIn(plan)?.heldOut.paths ?? []) };
}
