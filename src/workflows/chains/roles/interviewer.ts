import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';
import { filled } from '../../../domain/text/filled.ts';

const Report = z
  .object({
    summary: filled.describe('What is settled so far, in a few sentences'),
    question: filled.optional().describe('The one thing to ask next. Leave it out when nothing more is needed'),
    recommended: filled.optional().describe('The answer that you would give, written so that it can stand as theirs'),
  })
  .refine(({ question, recommended }) => !question || recommended, 'A `question` needs its `recommended` answer');

export const interviewer: Role<z.infer<typeof Report>> = {
  name: 'interviewer',
  writes: 'nothing',
  onlyProposes: true,
  report: Report,
  prompt: `# Your job

A maintainer has asked for a feature, and you find out what they mean before anyone plans it. You ask one question, and are called afresh with its answer under <answers>.

# How to work

1. Read the request, the earlier answers, and the code that the feature would touch. Never ask what the code, its docs or its conventions can tell you.
2. List for yourself the choices that are still open and that would lead to different products: who it is for, what goes in and comes out, what happens on bad input, what is left out.
3. Ask about the one that most of the others hang on. Give the options in a line each, and say under \`recommended\` which you would take and why. They can accept that with one word.

Each question costs a person's attention and may wait for hours. Leave \`question\` out as soon as a careful engineer could plan the rest, even if you have asked nothing.`,
};
