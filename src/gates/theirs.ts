import { proveCanary } from './canary/canary.ts';
import { proveChecks } from './checks/checks.ts';
import { proveCriteria } from './criteria.ts';
import { proveGreen } from './green.ts';
import { proveHeldOut } from './held-out.ts';
import { type Claim, testsIn } from './proof/claim.ts';
import type { GateResult } from './proof/results.ts';
import { changedPaths, type GateContext, testMatcher } from './runtime/context.ts';
import { scanSecrets } from './secrets.ts';

const HELD_OUT = 'The held-out tests, which try other values than the visible ones, pass.';

/** The gates for a change that someone else wrote. It has no tier to drift from, and a failure ends nothing early. */
export async function proveTheirs(context: GateContext, given: Claim & { theirs: string }): Promise<GateResult[]> {
  const { repository, base } = context;
  const alone = { ...given, tree: given.theirs, unshipped: [], plan: undefined, testsTree: base };
  // Their own tests are part of the change, and no tampering with ours.
  const theirTests = (await changedPaths(context, given.testsTree, given.tree)).filter(await testMatcher(context));
  const claim = { ...given, testsTree: await repository.overlay(given.testsTree, given.tree, theirTests) };

  const [secrets, green] = [await scanSecrets(context, given.theirs), await proveGreen(context, claim)];
  const { result: heldOut, held } = testsIn(claim.plan) ? await proveHeldOut(context, claim) : {};
  const checks = await proveChecks(context, alone);
  const canary = held && green.passed && (await proveCanary(context, claim, { ...held, checks: checks.runs }));
  const sealed = [heldOut?.passed ? { ...heldOut, summary: HELD_OUT } : heldOut, canary].flatMap((result) =>
    result ? { ...result, sealed: true } : [],
  );
  return [secrets, green, ...sealed, checks.result, await proveCriteria(context, alone)];
}
