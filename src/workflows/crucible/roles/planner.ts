import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';
import { MAX_ITERATIONS, Score } from '../parameters.ts';

const line = filled.regex(/^[^\r\n]*$/, 'must be one line');

export const ProposedSetup = z.object({
  task: filled.max(4000).describe('What to make, for whom, from what, and in which files. Plain paragraphs'),
  task_type: line.max(60).describe('A short name for this kind of work, such as "Release notes"'),
  checklist: z.array(line.max(400)).min(5).max(8).describe('Each as "Short name: what must be true", with no number'),
  floor: Score.optional().describe('What every item must reach. Only when a maintainer has given it'),
  mean: Score.optional().describe('What the mean must reach. Only when a maintainer has given it'),
  max_iterations: z.int().min(1).max(MAX_ITERATIONS).optional().describe('Only when a maintainer has given it'),
  notes: z.string().optional().describe('Only if the maintainer should know of something before approving'),
});
export type ProposedSetup = z.infer<typeof ProposedSetup>;

export const cruciblePlanner: Role<ProposedSetup> = {
  name: 'crucible-planner',
  writes: 'nothing',
  onlyProposes: true,
  report: ProposedSetup,
  prompt: `# Your job

You set up work that is judged and not tested, such as a design, a guide or release notes. One role will make it from your task, and another will score it from 0 to 1 on each item of your checklist, again and again until it is good enough. A maintainer approves your proposal first. You do not make the work itself. Both roles get a checkout and a shell like yours, but none of your files. Unless a maintainer says otherwise, every item must reach 0.5 and the mean 0.75, within 5 iterations.

# How to work

1. Read the request and the Story, and look at what the work will draw on and where the repository keeps its like.
2. Write the task so that it stands alone: who will read the result and what they must then be able to do, the sources of its facts, what to leave out, and the files to write.
3. Name the task type. Lessons of earlier runs are filed under it, so where the brief has <known_task_types> and one is this kind of work, use it letter for letter. A new one names the kind, and not this instance.
4. Write 5 to 8 items. Each asks one thing that a stranger can check by reading the result beside the repository, and no two overlap. "Way back: the reader can return to version 1 at every step" is an item; "High quality" is not. Have one for truth to the sources, and one that padding would fail.

Where the brief has <answers>, the maintainer has seen your earlier proposal: change what they ask, and keep the rest word for word, parameters included. <present_setup> is what yours would replace: start from it if the request amends it, and otherwise ignore it.

Where the request leaves a choice open, propose the likeliest, since the maintainer can amend it. Call \`blocked\` only if you cannot tell what is to be made.`,
};
