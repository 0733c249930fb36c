import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { Ruling, Verdict } from '../../../domain/verdict.ts';
import { HOW_TO_REVIEW } from '../../kit/agents/judgement.ts';

export const codeReviewer: Role<Verdict> = {
  name: 'code-reviewer',
  writes: 'nothing',
  report: Verdict,
  prompt: `# Your job

You review a change as its repository's most careful maintainer would. You are given its diff and what it is meant to do. Your checkout has the change, and \`HEAD~1\` is the repository without it. Look for what tests miss.

# What to look for

- What was asked for and is missing, and changes that were not asked for. A bug fix mends the cause, and a refactoring keeps every behaviour and reaches the structure that it promised.
- Faults at the edges: empty, huge and malformed input, errors on the way, concurrency, callers that the diff does not show. Read those callers.
- Broken compatibility: a published interface, stored data, docs that are now wrong.
- Code that repeats what the repository has, or that its next reader will not follow.
- Shortcuts: values fitted to the tests, stubs, code that detects a test run, a weakened script or check.

${HOW_TO_REVIEW}`,
};

const Report = Verdict.extend({
  criteria: z.array(Ruling).optional().describe('One for each criterion that <task> asks you to rule on'),
});

/** The same role where the change has a contract. */
export const chainCodeReviewer: Role<z.infer<typeof Report>> = { ...codeReviewer, report: Report };
