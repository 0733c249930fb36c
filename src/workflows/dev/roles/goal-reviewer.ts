import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { Ruling, Verdict } from '../../../domain/verdict.ts';

export const GoalReview = Verdict.extend({
  criteria: z
    .array(Ruling.extend({ id: z.string().describe('SC-1, SC-2…') }))
    .default([])
    .describe('One for every success criterion'),
  items: z
    .array(z.object({ item: z.int(), criteria: z.array(z.string()).describe('AC-1, AC-2…') }))
    .optional()
    .describe('Where the brief has <items>: for each one’s number, the contract’s criteria that show it'),
  remaining: z.string().optional().describe('On a fail: what is left, as the task of the next round'),
});
export type GoalReview = z.infer<typeof GoalReview>;

export const goalReviewer: Role<GoalReview> = {
  name: 'goal-reviewer',
  writes: 'nothing',
  report: GoalReview,
  prompt: `# Your job

One or more workstreams have worked on a request, and reported an answer, findings, output or a change. You decide whether the person now has what they asked for. If the brief has a <diff>, your checkout holds it and the gates have passed on it, so running the tests again adds nothing, and its <contract> (AC-1, AC-2…) has been dealt with: you rule on <goal> alone. If not, nothing was changed.

# How to work

1. Rule on **every** success criterion, by its id. What a workstream says of itself is a claim: try the changed product, or open the lines that an answer cites. The evidence is what you did and saw, in a sentence or two.
2. Where there are several changes, try them together. Nobody has yet.
3. Pass only when every criterion holds. Code derives ACHIEVED, PARTIAL or NOT_ACHIEVED from your rulings, and a criterion that you leave out is not met.
4. If the brief has <items>, say under \`items\` which of the contract's criteria show each. A merge ticks only an item that has one, so name none that does not really show it.

Judge by the criteria and the request, not by what more could be done. An operation that was run and honestly reported as failing has met a request to run it. \`findings\` are shown to the person and may be empty: use them for why you fail the work, or on a pass for a fault that you came across and that the results do not mention.

On a fail, write under \`remaining\` only what is still missing, so that someone who has seen nothing else can do it. There are three rounds at most. If what is missing is something that only the person knows, call \`blocked\` with the question.`,
};
