import { proveCanary } from './canary/canary.ts';
import { proveChecks } from './checks/checks.ts';
import { proveCriteria } from './criteria.ts';
import { proveDrift } from './drift.ts';
import { proveGreen } from './green.ts';
import { proveHeldOut } from './held-out.ts';
import { type Claim, testsIn } from './proof/claim.ts';
import type { Evidence, GateName, GateResult, TestPlan } from './proof/results.ts';
import type { GateContext } from './runtime/context.ts';
import { code, some } from './runtime/words.ts';
import { scanSecrets } from './secrets.ts';

export type { Claim };

export const gatesNeeded = (plan: TestPlan | undefined): GateName[] =>
  testsIn(plan)
    ? ['red', 'drift', 'secrets', 'green', 'held-out', 'canary', 'checks', 'criteria']
    : ['red', 'drift', 'secrets', 'green', 'checks', 'criteria'];

const seal = (result: GateResult): GateResult => ({ ...result, sealed: true });

/** Every gate after red. It stops at a failure that would make the later gates meaningless. */
export async function proveChange(context: GateContext, claim: Claim): Promise<GateResult[]> {
  const tests = testsIn(claim.plan);
  const drift = await proveDrift(context, claim);
  const secrets = await scanSecrets(context, claim.tree);
  const namesHeldOut = tests?.heldOut.paths.some((path) => secrets.summary.includes(code(path)));
  const results = [drift, namesHeldOut ? seal(secrets) : secrets];
  if (!drift.passed || !secrets.passed) return results;

  const green = await proveGreen(context, claim);
  results.push(green);
  if (!green.passed) return results;

  if (!tests) return [...results, (await proveChecks(context, claim)).result, await proveCriteria(context, claim)];

  const heldOut = await proveHeldOut(context, claim, tests);
  results.push(seal(heldOut.result));
  if (!heldOut.run) return results;

  const checks = await proveChecks(context, claim);
  const canary = await proveCanary(context, claim, { tests, heldOut: heldOut.run, checks: checks.runs });
  return [...results, ...[canary, checks.result, await proveCriteria(context, claim)].map(seal)];
}

function withheld({ gate, evidence }: GateResult): string {
  const failing = evidence.filter(({ exitCode, timedOut }) => exitCode !== 0 || timedOut).map(({ label }) => label);
  const ids = gate === 'criteria' ? failing.filter((label) => /^AC-\d+$/.test(label)) : [];
  return `The ${code(gate)} gate failed${ids.length ? ` on ${some(ids)}` : ''}. Its output is withheld, because it may show the held-out tests.`;
}

/** The failures, as a role that writes code may see them. */
export function openEvidence(results: GateResult[]): { summary: string; evidence: Evidence[] }[] {
  return results
    .filter(({ passed }) => !passed)
    .flatMap((result) =>
      result.sealed
        ? [{ summary: withheld(result), evidence: [] }, ...(result.open ? [result.open] : [])]
        : { summary: result.summary, evidence: result.evidence },
    );
}
