import { proveCanary } from './canary/canary.ts';
import { proveChecks } from './checks/checks.ts';
import { proveCriteria } from './criteria.ts';
import { proveDrift } from './drift.ts';
import { proveGreen } from './green.ts';
import { proveHeldOut } from './held-out.ts';
import { type Claim, shipsHeldOut, testsIn } from './proof/claim.ts';
import type { Evidence, GateResult, TestPlan } from './proof/results.ts';
import type { GateContext } from './runtime/context.ts';
import { code, some } from './runtime/words.ts';
import { scanSecrets } from './secrets.ts';

export type { Claim };

/** One proving of a change. The canary builds on two other gates' runs, which are made once. */
interface Round {
  context: GateContext;
  claim: Claim;
  heldOut(): ReturnType<typeof proveHeldOut>;
  checks(): ReturnType<typeof proveChecks>;
}

function once<T>(make: () => Promise<T>): () => Promise<T> {
  let made: Promise<T> | undefined;
  return () => (made ??= make());
}

interface Gate {
  name: string;
  /** The first version of the proof that has it. A new gate takes the next number. */
  since: number;
  /** It runs only once every gate of an earlier stage holds. */
  stage: number;
  /** It is about the held-out tests, so a change without a tester has no such gate. */
  isOfHeldOut?: boolean;
  prove(round: Round): Promise<GateResult>;
}

/** Every gate after red, which runs before the code is written. */
export const GATES: Gate[] = [
  { name: 'drift', since: 1, stage: 1, prove: ({ context, claim }) => proveDrift(context, claim) },
  { name: 'secrets', since: 1, stage: 1, prove: ({ context, claim }) => scanSecrets(context, claim.tree) },
  { name: 'green', since: 1, stage: 2, prove: ({ context, claim }) => proveGreen(context, claim) },
  { name: 'held-out', since: 1, stage: 3, isOfHeldOut: true, prove: async (round) => (await round.heldOut()).result },
  { name: 'canary', since: 1, stage: 4, isOfHeldOut: true, prove: canaryOf },
  { name: 'checks', since: 1, stage: 4, prove: async (round) => (await round.checks()).result },
  { name: 'criteria', since: 1, stage: 4, prove: ({ context, claim }) => proveCriteria(context, claim) },
];

/** The version of a proof with these gates. Version 2 changed the record's form, and added no gate. */
export const versionWith = (names: string[]): number =>
  Math.max(2, ...GATES.flatMap(({ name, since }) => (names.includes(name) ? since : [])));

export const PROOF_VERSION = versionWith(GATES.map(({ name }) => name));

async function canaryOf({ context, claim, heldOut, checks }: Round): Promise<GateResult> {
  const { held } = await heldOut();
  if (!held) throw new Error('The canary needs held-out tests that pass');
  return proveCanary(context, claim, { ...held, checks: (await checks()).runs });
}

const gatesOf = (plan: TestPlan | undefined, version: number): Gate[] =>
  GATES.filter(({ since, isOfHeldOut }) => since <= version && (!isOfHeldOut || testsIn(plan)));

export const gatesNeeded = (plan: TestPlan | undefined, version = PROOF_VERSION): string[] => [
  'red',
  ...gatesOf(plan, version).map(({ name }) => name),
];

export async function proveChange(context: GateContext, claim: Claim, version = PROOF_VERSION): Promise<GateResult[]> {
  const [heldOut, checks] = [once(() => proveHeldOut(context, claim)), once(() => proveChecks(context, claim))];
  const results: GateResult[] = [];
  let failedAt = Infinity;
  let hasRunHeldOut = false;
  for (const { stage, isOfHeldOut = false, prove } of gatesOf(claim.plan, version)) {
    if (stage > failedAt) break;
    const result = await prove({ context, claim, heldOut, checks });
    if (!result.passed) failedAt = stage;
    hasRunHeldOut ||= isOfHeldOut;
    const namesHeldOut = testsIn(claim.plan)?.heldOut.paths.some((path) => result.summary.includes(code(path)));
    // The gates that follow the held-out one run on the tree that ships.
    const isSealed = isOfHeldOut || namesHeldOut || (hasRunHeldOut && shipsHeldOut(claim));
    results.push(isSealed ? { ...result, sealed: true } : result);
  }
  return results;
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
    .map((result) =>
      result.sealed
        ? { summary: withheld(result), evidence: [] }
        : { summary: result.summary, evidence: result.evidence },
    );
}
