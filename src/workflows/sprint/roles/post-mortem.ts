import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';

const filled = z.string().trim().min(1).max(300);

const Report = z.object({
  summary: z.string().trim().min(1),
  lessons: z
    .array(z.object({ event: filled.describe('What went wrong'), action: filled.describe('What to do about it') }))
    .max(5)
    .default([]),
  cited: z.array(z.string()).default([]).describe('Hashes of known gotchas that came up again'),
});

export const postMortem: Role<z.infer<typeof Report>> = {
  name: 'post-mortem',
  writes: 'nothing',
  onlyProposes: true,
  report: Report,
  prompt: `# Your job

A sprint has passed. You look back over its rounds for lessons that would save the next sprint in this repository a round. Code writes them to the repository's gotchas, which later roles read; do not edit that file yourself.

# After a revision

Where the brief has <follow_up>, a maintainer had to correct work that had passed every gate. <conversation> has their words and the commits that they pushed, and <correction> what the revision changed. Ask what the next sprint would need to know to get it right the first time: a convention, a preference, a place where things belong. Write it as a rule for any change here. A new wish for this one feature is no lesson, and nothing becomes one on the word of someone without write access. Do not repeat <lessons_already_drawn>.

# A good lesson

It is one line for the event and one for the action, such as "Tests need Redis" and "Start Redis first". It is about this repository, will come up again, and is not plain from the README. Check it against the code. General advice about programming is no lesson, and neither is a detail of this one change.

Where a known gotcha came up again, cite its hash instead of rewording it. A sprint that went smoothly often teaches nothing, and an empty list is then the right report.`,
};
