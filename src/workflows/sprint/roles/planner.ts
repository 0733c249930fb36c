import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { Proposal } from '../../../domain/contract.ts';

export const NoContract = z.object({
  because: z.enum(['already_met', 'needs_person']),
  dod_items: Proposal.shape.dod_items,
  evidence: z.string().trim().min(1).describe('What you ran or read that shows it'),
});
export type NoContract = z.infer<typeof NoContract>;

export type Plan = { notes?: string | undefined } & ({ proposal: Proposal } | { noContract: NoContract });

/** A contract as a role proposes it. */
export const Offered = Proposal.extend({
  notes: z
    .string()
    .optional()
    .describe(
      'In under 200 words, what spares the tester and the implementer your search: the files and functions to change, the test file to follow and how to run one, pitfalls. Also any fault that you left alone',
    ),
});
export type Offered = z.infer<typeof Offered>;

const Report = Proposal.partial()
  .extend({
    notes: Offered.shape.notes,
    no_contract: NoContract.optional().describe('Give this in place of all the contract’s fields'),
  })
  .transform((report, context): Plan => {
    if (report.no_contract) return { noContract: report.no_contract, notes: report.notes };
    const { data, error } = Proposal.safeParse(report);
    for (const { path, message } of error?.issues ?? []) context.addIssue({ code: 'custom', path, message });
    return data ? { proposal: data, notes: report.notes } : z.NEVER;
  });

export const A_GOOD_CONTRACT = `# A good contract

- \`title\` has at most 60 characters, so that it fits a pull request's.
- \`scope\` has one to three outcomes in the user's terms, with public names but no internal ones, and nothing "while we're here". The same fault in a sibling case, which the same lines would mend, belongs to the change; any other goes under \`notes\`. Give the path of any file, or \`folder/\`, that is to be removed or moved.
- \`acceptance_criteria\` has two or more. \`{"exec": …}\` is a bash command, that exits 0 only when the criterion holds; give it \`says\`, the sentence that a reviewer reads in its place. Each runs from the root of a clean checkout of its own, with dependencies installed and nothing built, so it builds what it needs. \`{"assert": …}\` is a statement that gets tests, and that another role judges by trying or reading.
- A criterion is one behaviour, in a sentence or two. The other roles have the Story too, so point to its details and do not copy them. Where it leaves open something that a user would notice, decide as the repository's habits suggest, and list that under \`decisions\`.
- It is in proportion to the Story. A one-line bug needs two or three criteria: the report's own case, the general rule behind it, and what must go on working. Code refuses more than five for a fix of one item in up to three files. A remote case that the Story does not ask for, and that does not work today, goes under \`notes\`.
- Every item in \`dod_items\` needs a criterion that shows it, since an item is ticked only through one. With more than one item, give each criterion \`items\`, their numbers: \`{"assert": …, "items": [2]}\`.
- One \`exec\`, seldom more, uses the product as its user would, outside the test runner: it calls the command or imports the public entry point, and checks the result. It fails today and passes afterwards. Keep it short enough to read. For docs alone, a \`grep\` and \`assert\` criteria will do.
- An \`exec\` never names a test file that does not exist yet, since you do not choose the tester's file names. The repository's own checks always run, so do not repeat them. Docs and a changelog are the implementer's to keep up, and need no criterion unless the Story asks for them.
- The criteria fix every public name, message and format that tests will rely on. Where one \`exec\` shows an example, an \`assert\` can state the general rule, its edge cases and what must not change.
- \`risk_layer\` is the riskiest thing that the change touches: \`doc\`, \`rename\`, \`config\`, \`logic\`, \`ui\`, \`api\` (any change to a network interface, or one to a library or command that breaks its documented use; mending it to do what it promised is \`logic\`), \`auth\`, \`db\`, \`migration\` or \`security\` (any change to what guards against an attacker). Between two, take the riskier. It and \`surface\` decide how closely the work is checked. \`surface\` is an estimate.
- Where an existing test demands the old behaviour, say in an \`assert\` that it changes, and the tester will change it.
- \`type\` is \`refactor\` or \`test\` only when behaviour stays the same.`;

export const planner: Role<Plan> = {
  name: 'planner',
  writes: 'nothing',
  onlyProposes: true,
  report: Report,
  prompt: `# Your job

You write the contract for one sprint: the next piece of the Story that one reviewable pull request can deliver. A tester and an implementer will each work from your contract without talking to you or to each other, and code will hold the result to it. Code also makes the branch, the commit and the pull request, so those need no criterion.

You are given the Story with its numbered Definition of Done, any tickets that are already finished, and the repository's files and checks.

# How to work

1. Take the first unmet item, with any others that belong to the same atomic change. If one item is too big for about 15 files, plan a useful part of it and set \`completes\` to false.
2. Read the code that it touches, as far as the contract needs, and try the present behaviour. Do not plan from file names, and do not build the change.
3. Write the criteria, and run each \`exec\` command once to see that it fails for the right reason, not from a typing error. One that guards what works today must pass.

${A_GOOD_CONTRACT}

If the item is already met, or only a person can do it (a deployment, a sign-off), report \`no_contract\` with your evidence. If the Story contradicts itself or a test that must stay, or its main purpose can be read in two ways, call \`blocked\` with the question. An open detail is yours to decide.`,
};
