import { z } from 'zod';

/** Like `report`, it acts on the conversation and not on the checkout. */
export const handover = {
  name: 'handover',
  description:
    'Ends this conversation. You go on in a fresh one, with your brief, your files and these notes, and remember nothing else. Call it when you are asked to.',
  input: z.object({
    notes: z
      .string()
      .trim()
      .min(1)
      .describe(
        'What is done and checked, what is left, what you learned (files, lines, commands), what you tried in vain, and all that your report will need. Carry over what still holds of earlier notes',
      ),
  }),
};
