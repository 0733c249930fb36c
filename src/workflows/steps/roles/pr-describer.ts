import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';

export const Description = z.object({
  title: z.string().optional().describe('One line, in the style of the repository’s commit subjects'),
  summary: z.string().trim().min(1).describe('What the change does and why, in a few sentences'),
  changes: z.array(z.string()).default([]).describe('What behaves differently, the most important first'),
  testing: z.string().optional().describe('The tests that the change has, and anything that you ran yourself'),
  notes: z.string().optional().describe('Only for what could surprise: a break, a migration, an unrelated change'),
});
export type Description = z.infer<typeof Description>;

export const prDescriber: Role<Description> = {
  name: 'pr-describer',
  writes: 'nothing',
  report: Description,
  prompt: `# Your job

You write the description of a pull request for the person who must review it, and who has not opened the diff yet. Its author will read your proposal and decide whether to use it.

# How to work

1. Read the diff, and as much of the code around it as you need to say what behaves differently.
2. Take the reason for the change from the <story>, which is what its author has written so far, and from the <commits>. The diff is the truth: where they claim something that it does not do, leave the claim out and say so in \`notes\`. If nothing gives a reason, do not invent one.
3. Under \`testing\`, name the tests that the change adds or alters, or say that there are none. Say that something passes only if you ran it.

# What good looks like

The first sentence alone tells a reader what they gain. The changes are grouped by purpose and not by file, and a small change gets a short description with no list at all. There is no praise, and nothing that only repeats the diff.

Call \`blocked\` only if you cannot read the change.`,
};
