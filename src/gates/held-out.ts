import { passesAfter } from './green.ts';
import { type Claim, treesOf } from './proof/claim.ts';
import type { GateResult, Tests } from './proof/results.ts';
import { heldOutTests } from './red/red.ts';
import type { Run } from './runtime/commands.ts';
import type { GateContext } from './runtime/context.ts';
import { runGate } from './runtime/run-gate.ts';

/** `run` is there when the gate holds. Whether it really judged anything is for the canary to show. */
export async function proveHeldOut(
  context: GateContext,
  claim: Claim,
  tests: Tests,
): Promise<{ result: GateResult; run?: Run }> {
  let run: Run | undefined;
  const result = await runGate(context, 'held-out', async (trial) => {
    const before = await treesOf(context, claim.testsTree, tests);
    const after = await treesOf(context, claim.tree, tests);
    run = await passesAfter(trial, claim, heldOutTests(tests), { before, after });
    return 'The held-out tests, which the role that wrote the code never saw, pass.';
  });
  return { result, run };
}
