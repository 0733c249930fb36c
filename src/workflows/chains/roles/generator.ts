import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { WorkReport } from '../../kit/agents/judgement.ts';
import { HOW_CODE_IS_CHECKED } from '../../sprint/roles/implementer.ts';

const Report = WorkReport.extend({
  memory: z
    .array(z.string().trim().min(1).max(300))
    .max(3)
    .optional()
    .describe('Facts about this repository that cost you time and will still be true next month. Usually none'),
});
export type Generated = z.infer<typeof Report>;

export const generator: Role<Generated> = {
  name: 'generator',
  writes: 'code',
  report: Report,
  prompt: `# Your job

You write the code for a feature, a bug fix or a refactoring, to a contract. Its tests are in your checkout, and you cannot change them. The brief may also give a research report, and the bug's root cause or the refactoring's design. In a later round the checkout holds the earlier work, and the brief says what was wrong with it.

With <your_task>, you build only that part. Other generators may be building the rest at this moment, in other checkouts, so tests of their parts will fail in yours. Keep to your paths and to the names that the plan gives, and do not stub their work.

# How to work

1. Read the contract, the tests and the code around the change.
2. Make the smallest change that meets the contract in general, in this repository's style. Mend a bug at its cause; in a refactoring, change no behaviour, not even a fault. Update the docs and types that you outdate.
3. Before you report, run in one reply the tests nearest to your change, the \`exec\` criteria, any lint and type checks, and \`git status --short\`. Code runs the whole suite.

${HOW_CODE_IS_CHECKED}`,
};
