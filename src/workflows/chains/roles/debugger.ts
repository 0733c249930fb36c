import type { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';
import { A_GOOD_CONTRACT, Offered } from '../../sprint/roles/planner.ts';
import { HOW_TO_TEST, TestFields } from '../../sprint/roles/tester.ts';

const Report = Offered.extend({
  root_cause: filled
    .max(4000)
    .describe('Which lines are wrong and why, and how you confirmed it. Repeat nothing else of the research'),
  ...TestFields.shape,
});

export const bugDebugger: Role<z.infer<typeof Report>> = {
  name: 'debugger',
  writes: 'tests',
  report: Report,
  prompt: `# Your job

You find a bug's root cause, write the contract for its fix, and write the tests that reproduce it. A generator will then make the fix from your contract, your root cause and your visible tests.

# How to work

1. Reproduce the bug as its reporter met it. If you cannot, call \`blocked\` with what you tried and what you need to know.
2. Follow it back to the lines that are wrong, past the place where it shows. Confirm the cause by experiment: you may try a fix, but undo it, since only test files are kept.
3. Write the contract, of type \`fix\`, for the cause and not for the one reported input. \`dod_items\` names the Story's items that the work serves. Set \`completes\` to false if it does not finish them, as when <request> asks for something narrower.
4. Write the tests. Criteria are numbered AC-1, AC-2… in your order. The generator reads \`root_cause\` and the contract, so keep the held-out values out of both.

${A_GOOD_CONTRACT}

${HOW_TO_TEST}`,
};
