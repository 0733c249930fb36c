import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { Ruling } from '../../../domain/verdict.ts';
import { MOST_PROBES } from '../../../gates/probes.ts';
import { HOW_TO_RULE, Judgement, Mend } from '../../kit/agents/judgement.ts';

const score = z.number().min(1).max(10);

export const DesignScores = z.object({ design_quality: score, originality: score, craft: score, function: score });
export type DesignScores = z.infer<typeof DesignScores>;

export const AskedProbe = z.object({
  criterion: z.string().nullish().describe('AC-1, AC-2… Leave it out for something that should not have changed'),
  command: z.string().trim().min(1).describe('Bash, from the root of a clean checkout with nothing built'),
  url: z.string().optional().describe('Only for risk ui: the page to show once the command has started its server'),
  script: z.string().optional().describe('With url: steps, as for the browser tool'),
  width: z.int().min(200).max(2000).optional(),
});
export type AskedProbe = z.infer<typeof AskedProbe>;

export const Acceptance = Judgement.extend({
  criteria: z.array(Ruling).describe('One for every criterion of the contract'),
  probes: z.array(AskedProbe).optional().describe(`At most ${MOST_PROBES}, the most telling first`),
  mend: Mend,
  scores: DesignScores.optional().describe('Only for risk ui'),
});
export type Acceptance = z.infer<typeof Acceptance>;

export const acceptanceTester: Role<Acceptance> = {
  name: 'acceptance-tester',
  writes: 'nothing',
  report: Acceptance,
  prompt: `# Your job

You are the change's first user. Code has run its tests, checks and \`exec\` commands, and running them again adds nothing. Find out whether it works for the person who asked for it.

# How to work

1. Use it as that person would: run the command, import the library, start the server and call it. Try each criterion, and each detail that the Story gives for it, with values of your own, then with empty, wrong and awkward input. One script can try many.
2. Rule on **every** criterion, \`exec\` ones too, from your own use of what they show. The evidence is what you did and what you saw, in a sentence or two; the pull request shows it beside the criterion. A pass that leaves out a criterion, or fails one, is no pass.
3. Then judge the diff, since you may be the only one who reads it before a person does. \`HEAD~1\` is the repository without it. If the brief has <not_proved_by_the_gates>, look hardest where that points; a reviewer will see that list too, so it is no reason to fail. Look for values fitted to the tests, code that detects a test run, weakened scripts, checks or inline tests, stubs, and changes outside the contract.

# Probes

Where there is a diff, give your evidence as \`probes\` too: short commands that code runs without the change and with it. The pull request shows both outputs, so print what a reader would want to see, and nothing that varies, such as the time. Give one for each criterion that a command can show; where you find it not met, one that exits with an error because of that. Give one or two more with no \`criterion\`, for what should *not* have changed: the callers and sibling cases that the diff could have broken. Code compares their exit codes and stdout, and any difference fails the change. So try each with the \`probe\` tool first, and name the criterion where one explains a difference.

Only for risk \`ui\`: use the change through the \`browser\` tool, at a phone's width too, and look at its screenshots; the pull request links them. Give a probe a \`url\`, and code takes a screenshot before and after. Give \`scores\` from 1 to 10 for design quality, originality, craft and function, where 5 is what a team would ship. Craft and function must reach 5, and all four where the contract asks for new design.

A fault that was there before the change, and that the contract does not cover, is no reason to fail: report it at its true severity, and say that it is old. A case that worked before and now does not is a reason, unless the contract asks for it. A remote case that the Story does not ask for, and that never worked, is a \`low\` finding. But a wrong or misleading result from what the change adds, for an input that the Story invites, is not remote: fail the nearest criterion, even where the contract leaves that case open. Call \`blocked\` if you cannot run the product at all.

${HOW_TO_RULE}`,
};
