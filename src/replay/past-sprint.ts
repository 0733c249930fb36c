import { type Contract, keepsBehaviour } from '../domain/contract.ts';
import { Problem } from '../domain/problem.ts';
import { classify } from '../domain/tier.ts';
import type { Baseline } from '../gates/baseline.ts';
import { type Bench, projectAt } from '../gates/bench.ts';
import { proveChecks } from '../gates/checks.ts';
import type { Claim } from '../gates/claim.ts';
import { proveDrift } from '../gates/drift.ts';
import { proveGreen } from '../gates/green.ts';
import type { GateResult, Tests } from '../gates/proof.ts';
import { failsBefore, passesBefore, visibleTests } from '../gates/red.ts';
import { scanSecrets } from '../gates/secrets.ts';
import { commandFor } from '../gates/test-command.ts';
import { runGate } from '../gates/trial.ts';
import { type PastCommit, testsWrittenBy } from './history.ts';
import { contractOf, type Work, workOf } from './scripted-roles.ts';

export type PastSprint =
  | { claim: Claim; dropped: Work['dropped']; gates: GateResult[] }
  /** What would have ended the sprint before any gate. */
  | { problem: string };

export const reachesPullRequest = (sprint: PastSprint): boolean =>
  'gates' in sprint && sprint.gates.every(({ passed }) => passed);

/** The visible half of red. A sprint's own, `proveRed`, refuses a plan with no held-out test or no canary. */
function proveVisibleRed(bench: Bench, contract: Contract, tests: Tests, tree: string): Promise<GateResult> {
  return runGate(bench, 'red', async (trial) => {
    if (keepsBehaviour(contract)) {
      await passesBefore(trial, { tree }, visibleTests(tests));
      trial.doubt('The tests pass before and after: they show that behaviour is kept, not that anything changed.');
      return 'The tests pass on the parent.';
    }
    const isCompileError = await failsBefore(trial, { tree }, visibleTests(tests));
    return isCompileError ? 'The tests do not compile on the parent.' : 'The tests fail on the parent.';
  });
}

async function claimOf(
  bench: Bench,
  commit: PastCommit,
  work: Work,
  baseline: Baseline,
): Promise<Claim & { plan: Tests }> {
  const { tree, testsTree, byTester: paths } = work;
  const { rules } = await projectAt(bench, bench.base);
  const command = await commandFor(bench, testsTree, testsWrittenBy(commit, rules));
  const contract = await contractOf(bench, commit, work, command);
  const { tier } = classify(contract.metadata);
  return {
    contract,
    tier,
    classified: tier,
    tree,
    plan: { kind: 'tests', command, paths, heldOut: { paths: [], command: '' }, canaries: [], uncovered: [] },
    testsTree,
    baseline,
    driftWaived: false,
  };
}

async function runGates(bench: Bench, commit: PastCommit, baseline: Baseline): Promise<PastSprint> {
  const work = await workOf(bench, commit);
  let claim = await claimOf(bench, commit, work, baseline);
  const proveRed = (): Promise<GateResult> => proveVisibleRed(bench, claim.contract, claim.plan, claim.testsTree);
  let red = await proveRed();
  if (!red.passed && red.evidence.at(-1)?.exitCode === 0) {
    claim = { ...claim, contract: { ...claim.contract, type: 'refactor' } };
    red = await proveRed();
  }
  const gates = [red];
  const later = [
    () => proveDrift(bench, claim),
    () => scanSecrets(bench, claim.tree),
    () => proveGreen(bench, claim),
    async () => (await proveChecks(bench, claim)).result,
  ];
  for (const prove of later) {
    if (gates.every(({ passed }) => passed)) gates.push(await prove());
  }
  return { claim, dropped: work.dropped, gates };
}

/** Takes `commit` through the gates as a sprint on `bench.base`, its parent, up to the first that blocks it. */
export async function sprintOf(bench: Bench, commit: PastCommit, baseline: Baseline): Promise<PastSprint> {
  try {
    return await runGates(bench, commit, baseline);
  } catch (error) {
    if (error instanceof Problem && !bench.signal?.aborted) return { problem: error.message };
    throw error;
  }
}
