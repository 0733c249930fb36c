import { ForkFailure } from '../../../agent/failure.ts';
import { passed } from '../../../domain/verdict.ts';
import { placeOf } from '../../../gates/mutants/candidates.ts';
import { findSurvivors } from '../../../gates/mutants/search.ts';
import { testsIn } from '../../../gates/proof/claim.ts';
import type { Tests } from '../../../gates/proof/results.ts';
import { scanSecrets } from '../../../gates/secrets.ts';
import { describePlan, section } from '../../kit/agents/describe.ts';
import { record } from '../../kit/loop.ts';
import { treeOf } from '../../kit/state/work.ts';
import { visibleTree, whyNotHeldOut } from '../held-out.ts';
import { type SprintContext, sprintPhase, toPhase } from '../phase.ts';
import { verifyPhase } from '../phase-order.ts';
import { proberFor } from '../probes.ts';
import { areRulingsCurrent, currentProbes } from '../proof/criteria.ts';
import { planFrom, tester } from '../roles/tester.ts';
import type { Provable } from '../state.ts';
import { withRed, withTests } from './red-test.ts';
import { claimOf, runGates } from './verify.ts';

const TASK =
  'The contract is implemented, and your checkout has the code. Code put each fault of <survivors> into it, and every test still passed. For each fault that would break the contract, or something that worked before, add a case to the visible tests which fails with it. Take expected values from the contract, never from what the code returns. Leave alone a fault that changes nothing for a user, and add nothing else. Your commands must fail on the base commit, which is HEAD~1. If the commands and canaries stay as they are, report `no_tests` with what you did.';

/** The tester's one round on the survivors. Undefined when it leaves no better tests, which stops nothing. */
async function withMoreTests(context: SprintContext, before: Provable, plan: Tests): Promise<Provable | undefined> {
  const survivors = (before.hunks?.hunks ?? []).map((hunk) => `${placeOf(hunk)}: ${hunk.says}`);
  const result = await context
    .fork(tester, {
      task: TASK,
      withStory: 'alone',
      seesHeldOut: true,
      sections: [section('your_earlier_report', describePlan(plan)), section('survivors', survivors.join('\n'))],
      objection: (given) => ('tests' in given ? whyNotHeldOut(before, given.tests.held_out.paths) : undefined),
    })
    .catch((error: unknown) => {
      if (!(error instanceof ForkFailure)) throw error;
    });
  if (!result || result.kept.length === 0) return undefined;
  const { report } = result;
  const written = await withTests(context, before, result, (paths) =>
    'tests' in report ? planFrom(report.tests, paths) : { ...plan, paths },
  );
  if (!(await scanSecrets(context.gateContext, written.testsTree)).passed) return undefined;
  const sprint = await withRed(context, written);
  return sprint.red.passed ? record(sprint, 'untested-hunks', passed(report.summary)).work : undefined;
}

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
  const plan = testsIn(sprint.plan);
  // A person's commits are judged and never changed, and a merge brings no code of ours.
  const isOurs = !sprint.followUp || sprint.followUp.kind === 'revision';
  if (plan && isOurs && !sprint.hasShownSurvivors && sprint.hunks?.hunks.length) {
    sprint = { ...sprint, hasShownSurvivors: true };
    const tested = await withMoreTests(context, sprint, plan);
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
