import { z } from 'zod';
import { type Criterion, criterionId } from '../../../domain/contract.ts';
import { filled } from '../../../domain/text/filled.ts';

export const NewCriteria = z
  .array(
    z.object({
      assert: filled.describe('The behaviour as one sentence, with no held-out value'),
      replaces: z.string().optional().describe('The id of an assert criterion that is no longer true'),
    }),
  )
  .max(10)
  .optional()
  .describe('Only in a revision that a maintainer asked for: each behaviour that it adds or changes. [] if none');
export type NewCriteria = z.infer<typeof NewCriteria>;

/** A command that was agreed is never given up for a statement: that takes a new contract. */
export function revisedCriteria(agreed: readonly Criterion[], given: NonNullable<NewCriteria>): Criterion[] {
  const criteria = [...agreed];
  for (const { assert: text, replaces } of given) {
    const found = agreed.findIndex(({ id, kind }) => kind === 'assert' && id === replaces?.toUpperCase());
    const at = found < 0 ? criteria.length : found;
    criteria[at] = { id: criterionId(at), ...criteria[at], kind: 'assert', text, isRevised: true };
  }
  return criteria;
}
