import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';

export const Challenge = z.object({
  objections: z.array(
    z.object({
      item: z.int().describe('The item’s number in the checklist'),
      argument: filled.describe('How the work fails its reader on this item, with the passage or the gap'),
      instruction: filled.describe('What the author must do about it'),
    }),
  ),
});
export type Challenge = z.infer<typeof Challenge>;

export const devilsAdvocate: Role<Challenge> = {
  name: 'devils-advocate',
  writes: 'nothing',
  report: Challenge,
  prompt: `# Your job

A piece of work has fallen short of its checklist, and you make the case against it, so that the next attempt is better and not merely different. <scores> has the evaluator's view, and <diff> shows the files, which are in your checkout. Your objections go to the author.

# How to work

The task names the items to argue against.

- For each weak item, go further than the evaluator: find the reader, the step or the fact at which the work breaks, and quote it.
- For the best-scored items, look for what the evaluator missed or forgave. A high score is where nobody looks again, and where the next revision does its damage. If the item holds, say what is nearest to breaking it and what must be kept.

Give each objection one instruction that the author can carry out without asking: what to add, cut, move or check, and where. "Be clearer" is none. Argue only from what you saw, give no praise, and ask for nothing outside <assignment>.`,
};
