import { placeOf } from '../../../gates/mutants/candidates.ts';
import { findSurvivors } from '../../../gates/mutants/search.ts';
import { testsIn } from '../../../gates/proof/claim.ts';
import { section } from '../../kit/agents/describe.ts';
import { treeOf } from '../../kit/state/work.ts';
import { visibleTree } from '../held-out.ts';
import { type SprintContext, sprintPhase, toPhase } from '../phase.ts';
import { verifyPhase } from '../phase-order.ts';
import { proberFor } from '../probes.ts';
import { areRulingsCurrent, currentProbes } from '../proof/criteria.ts';
import type { Provable } from '../state.ts';
import { withMoreTests } from './fault.ts';
import { claimOf, runGates } from './verify.ts';

const TASK =
  'The contract is implemented, and your checkout has the code. Code put each fault of <survivors> into it, and every test still passed. For each fault that would break the contract, or something that worked before, add a case to the visible tests which fails with it. Take expected values from the contract, never from what the code returns. Leave alone a fault that changes nothing for a user, and add nothing else. Your commands must fail on the base commit, which is HEAD~1. If the commands and canaries stay as they are, report `no_tests` with what you did.';

const withSurvivors = async (context: SprintContext, sprint: Provable): Promise<Provable> => ({
  ...sprint,
  hunks: await findSurvivors(context.gateContext, await claimOf(context, sprint)),
});

/** A judge's commands outlast its verdict, since code can run them on any later tree. */
async function withProbesRun(context: SprintContext, sprint: Provable): Promise<Provable> {
  const asked = sprint.acceptance?.probes;
  if (!asked?.length || currentProbes(sprint).length > 0) return sprint;
  const results = await proberFor(context, await visibleTree(context.repository, sprint)).run(sprint.contract, asked);
  return { ...sprint, probes: { base: sprint.base.commit, tree: treeOf(sprint), results } };
}

export const untestedHunks = sprintPhase(async (context, before: Provable) => {
  let sprint = await withSurvivors(context, before);
  const survivors = sprint.hunks?.hunks ?? [];
  // A person's commits are judged and never changed, and a merge brings no code of ours.
  const isOurs = !sprint.followUp || sprint.followUp.kind === 'revision';
  if (testsIn(sprint.plan) && isOurs && !sprint.hasShownSurvivors && survivors.length > 0) {
    sprint = { ...sprint, hasShownSurvivors: true };
    const about = section('survivors', survivors.map((hunk) => `${placeOf(hunk)}: ${hunk.says}`).join('\n'));
    const tested = await withMoreTests(context, sprint, 'untested-hunks', { task: TASK, about });
    const gated = tested && (await runGates(context, tested));
    // A new test that fails has found a fault, or has one. The usual round tells which.
    if (gated?.gates.some(({ passed }) => !passed)) return toPhase(verifyPhase(gated), gated);
    if (gated) {
      // Only tests have changed, so what the judges saw still holds.
      const rulingsTree = areRulingsCurrent(sprint) ? treeOf(gated) : sprint.rulingsTree;
      sprint = await withSurvivors(context, { ...gated, rulingsTree });
    }
  }
  return { to: 'ship' as const, state: await withProbesRun(context, sprint) };
});
