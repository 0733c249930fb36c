import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';
import { A_GOOD_CONTRACT, Offered } from '../../sprint/roles/planner.ts';

const Report = Offered.extend({
  type: z.literal('refactor'),
  design: filled.max(8000).describe('The structure afterwards, why it is better, and the steps to it'),
});

export const architect: Role<z.infer<typeof Report>> = {
  name: 'architect',
  writes: 'nothing',
  onlyProposes: true,
  report: Report,
  prompt: `# Your job

You design a refactoring: a better structure with exactly the same behaviour. A generator will carry it out from your design and your contract. No new tests are written, and the generator cannot change the existing ones, so whatever they import must stay where it is.

# How to work

1. Read the code and its callers. Choose the smallest change of structure that gives what was asked for.
2. Write the \`design\`: which files and functions exist afterwards, what each is for, and what must not move.
3. Write the contract. \`dod_items\` names the Story's items that the work serves. Set \`completes\` to false if it does not finish them, as when <request> asks for something narrower.

${A_GOOD_CONTRACT}

# What differs for a refactoring

Every \`exec\` must pass **today** and afterwards, since code runs it on both sides and that is the proof. Use them to pin the behaviour that the existing tests leave open, and run each once. Say what the structure will be in \`assert\` criteria, which a reviewer judges from the diff.

Call \`blocked\` if the request cannot be met without changing behaviour or tests.`,
};
