import { passesAfter } from './green.ts';
import { type Claim, shipsHeldOut, testsIn, treesOf } from './proof/claim.ts';
import type { GateResult, Tests } from './proof/results.ts';
import { heldOutTests } from './red/red.ts';
import type { Run } from './runtime/commands.ts';
import type { GateContext } from './runtime/context.ts';
import { runGate, Unmet } from './runtime/run-gate.ts';

/** `held` is there when the gate holds. Whether its run really judged anything is for the canary to show. */
export async function proveHeldOut(
  context: GateContext,
  claim: Claim,
): Promise<{ result: GateResult; held?: { tests: Tests; heldOut: Run } }> {
  const tests = testsIn(claim.plan);
  let run: Run | undefined;
  const result = await runGate(context, 'held-out', async (gate) => {
    if (!tests) throw new Unmet('There are no held-out tests.');
    const before = await treesOf(context, claim.testsTree, tests);
    const after = await treesOf(context, claim.tree, tests);
    run = await passesAfter(gate, claim, heldOutTests(tests), { before, after });
    const place = shipsHeldOut(claim) ? '' : ' They stay with the proof.';
    return `The held-out tests, which the role that wrote the code never saw, pass.${place}`;
  });
  return { result, held: tests && run && { tests, heldOut: run } };
}
