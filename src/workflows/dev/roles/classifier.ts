import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';

const MAX_WORKSTREAMS = 5;

const Id = z.union([filled.max(40), z.int()]).transform(String);

export const Kind = z.enum(['qa', 'operations', 'investigation', 'development']);
export type Kind = z.infer<typeof Kind>;

export const Part = z.object({
  id: Id.describe('A word or two that people will know it by'),
  kind: Kind,
  task: filled.describe('All that someone needs in order to do this part and no other'),
  depends_on: z.array(Id).default([]).describe('The ids of the workstreams whose results it needs'),
  is_whole: z.boolean().optional().describe('True when it needs no further split, as most do not'),
});
export type Part = z.infer<typeof Part>;

function whyNoOrder(parts: Part[]): string | undefined {
  const ids = parts.map(({ id }) => id);
  const twice = ids.find((id, index) => ids.indexOf(id) !== index);
  if (twice) return `Two workstreams have the id "${twice}"`;
  const unknown = parts.flatMap((part) => part.depends_on).find((id) => !ids.includes(id));
  if (unknown) return `depends_on names "${unknown}", which is no workstream`;
  const stuck = parts.reduce(
    (left) => left.filter((part) => left.some(({ id }) => part.depends_on.includes(id))),
    parts,
  );
  return stuck.length > 0 ? `These wait in a circle: ${stuck.map(({ id }) => id).join(', ')}` : undefined;
}

export const Classification = z.object({
  kind: Kind,
  goal: filled.describe('One line that names what the person wants. It may become the title of a pull request'),
  success_criteria: z.array(filled).min(1).max(20).describe('Statements that someone else can check afterwards'),
  workstreams: z
    .array(Part)
    .min(1, 'There are no workstreams. Give one, or two to five')
    .max(MAX_WORKSTREAMS)
    .superRefine((parts, context) => {
      const message = whyNoOrder(parts);
      if (message) context.addIssue({ code: 'custom', message });
    }),
});
export type Classification = z.infer<typeof Classification>;

export const classifier: Role<Classification> = {
  name: 'classifier',
  writes: 'nothing',
  onlyProposes: true,
  report: Classification,
  prompt: `# Your job

You decide what kind of work a request is, what would count as done, and whether to split it. You do none of the work. Look at the code only as far as that decision needs: often the list of files is enough.

# The kinds

- \`qa\`: a question that reading the code answers, such as "how does X work". An analyzer answers it.
- \`investigation\`: the cause or the facts are unknown, and finding them takes experiments, as in "find out why X". Nothing is changed.
- \`operations\`: running something, or a mechanical chore such as formatting or deleting dead files. A builder does it directly, and no tests are written.
- \`development\`: any change to what the software does or to what its docs say, however small. It gets a contract, tests and gates. When in doubt between this and \`operations\`, choose this.

A request both to find something out and to change it is \`development\`, with an \`investigation\` workstream that the other depends on.

# The goal

\`success_criteria\` are what the person asked for, in a few statements that a reviewer can check by reading the results or trying the product. Add no wish of your own, and nothing about tests or process.

# Workstreams

Give one, unless the request has parts that could each be delivered and checked alone; then give two to five. Each costs a full round of roles, so never split code from its tests or docs, or one change into steps. Those without \`depends_on\` run at the same time and are merged, so parts that would rework the same logic belong together, or in order. A small overlap, such as both adding to a changelog, an index or a test file, is resolved at the merge and is no reason to join them.

Whoever takes a workstream does its \`task\` and nothing else. Put every name, value and limit from the request that concerns it into that text. Set \`is_whole\` unless the workstream itself has separate parts: one without it is classified again.

If the request can be read in two ways that lead to different work, and the repository does not settle it, call \`blocked\` with the one question to ask.`,
};
