import { keepsBehaviour } from '../domain/contract.ts';
import { Problem } from '../domain/problem.ts';
import { classify } from '../domain/tier.ts';
import type { Baseline } from '../gates/checks/baseline.ts';
import { proveChecks } from '../gates/checks/checks.ts';
import { proveDrift } from '../gates/drift.ts';
import { proveGreen } from '../gates/green.ts';
import type { Claim } from '../gates/proof/claim.ts';
import type { GateResult, Tests } from '../gates/proof/results.ts';
import { visibleTests } from '../gates/red/red.ts';
import { type GateContext, projectAt } from '../gates/runtime/context.ts';
import { runGate } from '../gates/runtime/run-gate.ts';
import { commandFor } from '../gates/runtime/test-command.ts';
import { AlreadyPasses, failsBefore, passesBefore } from '../gates/runtime/test-runs.ts';
import { scanSecrets } from '../gates/secrets.ts';
import { type PastCommit, testsWrittenBy } from './history.ts';
import { contractOf, type Work, workOf } from './scripted-roles.ts';

export type PastSprint =
  | { claim: Claim; dropped: Work['dropped']; gates: GateResult[] }
  /** What would have ended the sprint before any gate. */
  | { problem: string };

export const reachesPullRequest = (sprint: PastSprint): boolean =>
  'gates' in sprint && sprint.gates.every(({ passed }) => passed);

const ON_THE_PARENT = {
  tests: 'The tests fail on the parent.',
  'compile-error': 'The tests do not compile on the parent.',
  hang: 'The tests do not end on the parent.',
};

/**
 * The visible half of red. A sprint's own, `proveRed`, refuses a plan with no held-out test or no canary.
 * Tests that already pass make the commit a refactoring.
 */
async function withVisibleRed(
  context: GateContext,
  claim: Claim & { plan: Tests },
): Promise<Claim & { red: GateResult }> {
  const tests = { command: visibleTests(claim.plan), tree: claim.testsTree, baseline: claim.baseline };
  let { contract } = claim;
  const red = await runGate(context, 'red', async (gate) => {
    try {
      if (!keepsBehaviour(contract)) return ON_THE_PARENT[await failsBefore(gate, tests)];
      await passesBefore(gate, tests);
    } catch (error) {
      if (!(error instanceof AlreadyPasses)) throw error;
      contract = { ...contract, type: 'refactor' };
    }
    gate.doubt('The tests pass before and after: they show that behaviour is kept, not that anything changed.');
    return 'The tests pass on the parent.';
  });
  return { ...claim, contract, red };
}

async function runGates(context: GateContext, commit: PastCommit, baseline: Baseline): Promise<PastSprint> {
  const work = await workOf(context, commit);
  const { tree, testsTree, byTester: paths } = work;
  const { rules } = await projectAt(context, context.base);
  const command = await commandFor(context, testsTree, testsWrittenBy(commit, rules));
  const contract = await contractOf(context, commit, work, command);
  const { tier } = classify(contract.metadata);
  const plan: Tests = {
    kind: 'tests',
    command,
    paths,
    heldOut: { paths: [], command: '' },
    canaries: [],
    uncovered: [],
  };
  const unproved = { contract, tier, classified: tier, tree, plan, testsTree, baseline, driftWaived: false };
  const claim = await withVisibleRed(context, unproved);
  const gates = [claim.red];
  const later = [
    () => proveDrift(context, claim),
    () => scanSecrets(context, claim.tree),
    () => proveGreen(context, claim),
    async () => (await proveChecks(context, claim)).result,
  ];
  for (const prove of later) {
    if (gates.every(({ passed }) => passed)) gates.push(await prove());
  }
  return { claim, dropped: work.dropped, gates };
}

/** Takes `commit` through the gates as a sprint on its parent, up to the first that blocks it. */
export async function sprintOf(context: GateContext, commit: PastCommit, baseline: Baseline): Promise<PastSprint> {
  try {
    return await runGates({ ...context, optionalTools: baseline.optionalTools }, commit, baseline);
  } catch (error) {
    if (error instanceof Problem && !context.signal?.aborted) return { problem: error.message };
    throw error;
  }
}
