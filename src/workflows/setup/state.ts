import { z } from 'zod';
import { EnvironmentSummary } from '../../gates/proof/environment-summary.ts';
import { type With, Work } from '../kit/state/work.ts';

/** The run of `/sprint setup`. */
export const Setup = Work.extend({
  found: EnvironmentSummary.optional(),
  /** The configuration file's whole text as it is offered, and whether the base has one already. */
  offer: z.object({ text: z.string(), isAddition: z.boolean() }).optional(),
  /** A person has changed the file on the branch, so nothing was pushed. */
  isEdited: z.boolean().optional(),
});
export type Setup = z.infer<typeof Setup>;

export type Examined = With<Setup, 'found' | 'baseline'>;
export type Offered = With<Examined, 'offer' | 'branch'>;
