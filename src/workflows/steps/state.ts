import { z } from 'zod';
import { Verdict } from '../../domain/verdict.ts';
import { ProofRecord } from '../../gates/proof/record.ts';
import { GateResult } from '../../gates/proof/results.ts';
import { Opinions, type With, Work } from '../kit/state/work.ts';

/** The run of `/verify-local`, `/e2e-evaluate`, `/pr-review`, `/pr-description`, `/ticket-publish` or `/ask`. */
export const SingleStep = Work.extend({
  /** The last commit of the change. Unset: the step looks at the base alone. */
  head: z.string().optional(),
  /** The pull request comes from another repository. */
  isFork: z.boolean().default(false),
  /** The messages of the change's commits. */
  commits: z.string().optional(),
  /** A sprint's proof of this very change, or the path of one that is for an earlier state of it. */
  proof: ProofRecord.optional(),
  staleProof: z.string().optional(),
  gates: z.array(GateResult).default([]),
  review: Verdict.optional(),
  opinions: Opinions,
});
export type SingleStep = z.infer<typeof SingleStep>;

/** Each is a command, and the phase that does its work. */
const StepName = z.enum(['verify-local', 'e2e-evaluate', 'pr-review', 'pr-description', 'ticket-publish', 'ask']);
export type StepName = z.infer<typeof StepName>;

export const nameOf = ({ request }: SingleStep): StepName => StepName.parse(request.workflow?.name);

/** A person's change may well need no test that fails without it, so that alone is no failure. */
export function conclusionOf({ gates, proof }: SingleStep): 'success' | 'neutral' | 'failure' {
  const failed = gates.filter(({ passed }) => !passed);
  if (failed.length === 0) return 'success';
  return !proof && failed.every(({ gate }) => gate === 'red') ? 'neutral' : 'failure';
}

export type Reviewed = With<SingleStep, 'review'>;
