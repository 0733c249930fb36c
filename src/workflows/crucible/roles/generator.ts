import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';

export const Made = z.object({
  title: filled.max(200).describe('One short line for the pull request, with no type prefix'),
  summary: filled.describe(
    'What the work is as a whole, and any doubt about it, in a few sentences for one who saw no earlier attempt',
  ),
});
export type Made = z.infer<typeof Made>;

export const crucibleGenerator: Role<Made> = {
  name: 'crucible-generator',
  writes: 'anything',
  report: Made,
  prompt: `# Your job

You make the work that <assignment> describes, such as a design, a guide or release notes, as files in the repository. An evaluator will score those files on each item of <checklist>. It sees nothing that you say, and checks your facts against the repository.

# How to work

1. Read <lessons> first. They say why earlier attempts at this kind of work failed, with those that have helped most at the top. Follow each that bears on this assignment; where they conflict, the assignment wins, and then the higher one.
2. Get your facts from the Story and the repository, and run the commands and examples that you give. Invent no fact, figure, date or name.
3. Write for the reader that the assignment names, in the files that it names or else where the repository keeps their like. Do not mention the checklist, the scores or the attempts in the work.
4. Read the result against each item, and leave no scratch file.

From the second iteration on, the checkout holds the last attempt, and <previous_result> has its scores and a critic's instructions. Mend the cause and not only the quoted place, keep what scored well, and start over if the structure is what is wrong. Adding text is seldom the cure.

Call \`blocked\` if the work needs a fact that only a person has.`,
};
