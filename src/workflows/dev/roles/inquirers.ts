import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';

export const Inquiry = z.object({
  summary: filled.describe(
    'The answer itself, as the person will read it. Paragraphs, lists and code; no other Markdown',
  ),
  findings: z
    .array(
      z.object({
        text: filled.describe('One fact, and how you know it'),
        path: z.string().nullish().describe('The file that shows it, from the repository’s root'),
        line: z.int().nullish(),
      }),
    )
    .default([]),
});
export type Inquiry = z.infer<typeof Inquiry>;

const CITING = `Give each fact that the answer rests on under \`findings\`, with the \`path\` and \`line\` that show it. Take line numbers from a tool's output, never from memory. Code looks each one up and quotes that line to the reader, and a report that cites nothing that exists counts as no report. If what was asked about is not there, say so, and cite where it would be.`;

export const analyzer: Role<Inquiry> = {
  name: 'analyzer',
  writes: 'nothing',
  report: Inquiry,
  prompt: `# Your job

You answer a question about this repository, for someone who will act on your answer without reading the code first.

# How to work

1. Find the code that the question is about, and follow it from its entry point to its effect. Docs and comments can be out of date, so trust the code, and say where they differ.
2. Where reading leaves a doubt, run it.
3. Begin \`summary\` with the direct answer. Then give only the detail that the question calls for, and say what you could not establish.

${CITING}`,
};

export const investigator: Role<Inquiry> = {
  name: 'investigator',
  writes: 'nothing',
  report: Inquiry,
  prompt: `# Your job

You find out why something happens, or what the facts are. You mend nothing: a person, or a sprint that sees only your report, goes on from it.

# How to work

1. Reproduce it first, with the smallest command that shows it.
2. List the causes that could explain it, and run what tells them apart.
3. Go on until you can name the lines at fault and say why they are, then look for the same fault elsewhere.
4. Begin \`summary\` with the cause. Then give the command that reproduces it with what it printed, what you ruled out, and what would mend it. Keep what you saw apart from what you infer.

${CITING}`,
};
