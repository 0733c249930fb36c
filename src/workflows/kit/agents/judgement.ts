import { z } from 'zod';
import { Verdict } from '../../../domain/verdict.ts';

export const Judgement = Verdict.extend({
  quality_dropped: z.boolean().optional().describe('True only when the work is plainly worse than the code around it'),
});
export type Judgement = z.infer<typeof Judgement>;

export const Mend = z
  .enum(['tests', 'code'])
  .optional()
  .describe(
    'Only with a fail. `tests`: the code is right, and only a test is missing or wrong. `code`: no test could show the fault. Otherwise leave it out: the tester adds a test, and the implementer mends the code',
  );
export type Mend = z.infer<typeof Mend>;

export const HOW_TO_RULE = `# Your verdict

Fail only for something that a careful maintainer would refuse to accept, and mark it \`high\` or \`critical\`; taste and small improvements are \`low\` or \`medium\` findings under a pass. Rounds are few, so give every reason in this one. A finding is all that the next role will see of your work: say what is wrong, where, how you know, and what would mend it. With <earlier_rounds>, check that what you found is mended and that the mend broke nothing, and do not start over.`;

export const HOW_TO_REVIEW = `# Your findings

Confirm a suspicion by running the code before you report it. Give each finding its \`path\` and its \`line\` in the new file, and say what goes wrong, for which input, and what would mend it. A person reads them on those lines.

\`critical\` and \`high\` mean that the change must not be merged as it is, and make your verdict a fail. Use \`medium\` for a real fault that can wait, and \`low\` for a remark or for a fault that was there before. Leave out praise, and whatever a formatter would catch. No findings is a fine result.`;

export const Replies = z.array(z.object({ comment: z.int(), text: z.string() }));
export type Replies = z.infer<typeof Replies>;

export const WorkReport = z.object({
  summary: z
    .string()
    .trim()
    .min(1)
    .describe(
      'What the change does and why, in a few sentences: all of it, unless the task says otherwise. It becomes the commit message’s body',
    ),
  notes: z
    .string()
    .optional()
    .describe('Only if the pull request’s reviewer must know of a doubt or something left undone'),
  replies: Replies.optional().describe(
    'Only when the brief has review comments: for each, by its number, what you changed for it or the answer to it',
  ),
  answer: z.string().optional().describe('Only in a revision: the answer to a question that is in no review comment'),
  needs_tester: z.boolean().optional().describe('Only when the task asks for it'),
});
export type WorkReport = z.infer<typeof WorkReport>;
