import { z } from 'zod';
import { Criterion } from '../../../domain/contract.ts';
import { Probe } from '../../../gates/probes.ts';
import { GateResult, Hunk } from '../../../gates/proof/results.ts';

export const ClaimStatus = z.enum(['proved', 'not-proved', 'failed']);
export type ClaimStatus = z.infer<typeof ClaimStatus>;

const claim = { status: ClaimStatus };
const sentences = z.array(z.string());

/** All that we claim of one tree. Its sentences are plain text with code in backticks, for any view to print. */
export const Proof = z.object({
  ...claim,
  /** The commit, where the tree is on a branch. */
  head: z.string().optional(),
  tree: z.string(),
  /** Why the work stopped short of a proof. */
  reason: z.string().optional(),
  /** Of the record that `verify` replays. Only a head that has such a record has one. */
  digest: z.string().optional(),
  completes: z.boolean(),
  items: z.array(z.object({ ...claim, text: z.string(), criteria: z.array(z.string()) })),
  criteria: z.array(Criterion.extend({ ...claim, says: z.string(), evidence: sentences, isSeenByCode: z.boolean() })),
  gates: z.array(GateResult.extend(claim)),
  notProved: sentences,
  minorRemarks: sentences,
  untested: z.array(Hunk),
  /** How the mutants fared, as a sentence. */
  mutants: z.string().optional(),
  probes: z.array(Probe).optional(),
  scores: z.string().optional(),
  screenshots: z.array(z.string()),
});
export type Proof = z.infer<typeof Proof>;

/** What a change without a contract can have of it. */
export type GatesProof = Pick<Proof, 'gates' | 'notProved'>;

const NO_SANDBOX =
  'Commands ran without a sandbox (`SPRINTWRIGHT_SANDBOX=none`), so they could have tampered with this proof.';

export const gatesProof = ({ gates, sandboxed = true }: { gates: GateResult[]; sandboxed?: boolean }): GatesProof => ({
  gates: gates.map((gate) => ({
    ...gate,
    status: !gate.passed ? 'failed' : gate.showsNothing ? 'not-proved' : 'proved',
  })),
  notProved: [...(sandboxed ? [] : [NO_SANDBOX]), ...new Set(gates.flatMap(({ notProved }) => notProved))],
});
