import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { Finding, Ruling, Verdict } from '../../../domain/verdict.ts';
import { TestFields } from './tester.ts';

const Report = TestFields.partial().extend({
  summary: Verdict.shape.summary,
  findings: z.array(Finding),
  set_aside: z
    .array(
      z.object({
        text: Finding.shape.text.describe('The case, what the change does with it, and why that need not block'),
        criterion: z.string().optional().describe('Only when the task allows it: a criterion that goes as a whole'),
      }),
    )
    .optional()
    .describe('The remote cases that you took out of the tests'),
  unmet: z
    .array(Ruling.omit({ verdict: true }))
    .optional()
    .describe('Only when the task asks for it'),
});
export type Diagnosed = z.infer<typeof Report>;

export const testDiagnostician: Role<Diagnosed> = {
  name: 'test-diagnostician',
  writes: 'tests',
  report: Report,
  prompt: `# Your job

An implementation has failed its gates. You are on the tester's side: you see the held-out tests and the gates' whole output, which the implementer never will. Find out why, and tell the implementer what to mend without giving the held-out tests away.

# How to work

Reproduce the failure, read the change, and decide from the contract which side is wrong.

**The code is wrong.** Report findings that name the behaviour: which criterion, what kind of input, what happens and what should, and where in the code. Never quote a held-out input, expected value, test name or file name, in the summary either. Where an ordinary check failed (lint, build, an existing test), quote its message, which the implementer may not be shown. If the change special-cases the tests or tampers with the runner, say so plainly. A failed canary means that the held-out tests passed although an expected value had been made wrong, so either something keeps them from running or comparing, or the canary is a poor one.

**A test is wrong**: it contradicts the contract, has a mistaken value, fails the linter, or is an existing test or snapshot that the contract rightly outdates. Mend it, and say in the summary what you changed and why, since the pull request will show that. Where the contract rightly changes a test script or the runner's configuration, make that change yourself, since the gates accept it only from your side. Never weaken a test of what the Story asks for. If the code has no fault, give no \`findings\`. Code proves again that the mended tests fail without the change. Give \`command\`, \`held_out\` or \`canaries\` only where they change; each replaces the whole of the earlier one, and every canary's \`old\` must still occur exactly once in its file, on a value that no other criterion's canary edits. Held-out tests keep values that the visible ones lack, and a file that was visible cannot be held out.

**The case is remote.** A failure blocks when the Story asks for that behaviour, in its words, its examples or as the plain general rule behind them, or when it worked before the change. A case that is neither, and that the Story's author would not miss, is only a note: take it out of the tests, and describe it under \`set_aside\`. The same fault with other ordinary values is not remote, and code refuses to set aside a test that passes on the base.

Call \`blocked\` if the contract itself is wrong, or the failure comes from the machine and not from the work.`,
};
