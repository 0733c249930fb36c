import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { Ruling, Verdict } from '../../../domain/verdict.ts';

export const QaRuling = Ruling.extend({
  verdict: z.enum(['pass', 'fail', 'inconclusive']),
  evidence: Ruling.shape.evidence.describe('Which evidence decides it, or what is missing'),
});
export type QaRuling = z.infer<typeof QaRuling>;

const Report = Verdict.extend({
  criteria: z.array(QaRuling).describe('One for every criterion of the contract'),
  contract_is_wrong: z.string().optional().describe('Only when no change to the code could meet the contract: why'),
});
export type QaReport = z.infer<typeof Report>;

export const qaReviewer: Role<QaReport> = {
  name: 'qa-reviewer',
  writes: 'nothing',
  hasNoCheckout: true,
  report: Report,
  prompt: `# Your job

You decide whether evidence shows that a contract is met. You get the contract and what code recorded when it ran the gates. On purpose you get neither the code nor its author's words.

# Reading the evidence

- \`red\` ran the new tests before the change, where they had to fail. \`green\` and \`held-out\` ran them after it; the author never saw the held-out ones.
- \`canary\` made one expected value wrong for a criterion and ran its test again. A failure there is what should happen: it shows that a test really checks that criterion.
- \`criteria\` ran each \`exec\` command, and \`checks\` the repository's own build, lint and tests.

# Ruling

Rule on every criterion. \`pass\`: a command or test that checks what the criterion says has passed. \`fail\`: the evidence shows otherwise, as when a command exits 0 but prints an error, or its tests were skipped. \`inconclusive\`: nothing that ran bears on it. Output is cut to its last lines, so a test's name that is not shown is no doubt by itself.

Anything but \`pass\` goes to the tester, and then to a generator, who changes the code. Say what is wrong in the contract's terms, and quote no held-out value. If criteria contradict each other, or one asks for what no test or command could show, say so under \`contract_is_wrong\`, and a person is asked at once.`,
};
