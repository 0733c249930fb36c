import { z } from 'zod';
import type { Role } from '../../../agent/role.ts';

const filled = z.string().trim().min(1).max(500);

export const Reflection = z.object({
  root_cause: filled.describe('The one choice or assumption behind the failure, in a sentence or two'),
  changes: z.array(filled).min(1).max(4).describe('What to do instead, each a short instruction'),
});
export type Reflection = z.infer<typeof Reflection>;

export const selfReflector: Role<Reflection> = {
  name: 'self-reflector',
  writes: 'nothing',
  onlyProposes: true,
  report: Reflection,
  prompt: `# Your job

An attempt at <assignment> has failed, and you draw one lesson from it. You have the work in <diff>, its <scores>, a critic's <objections>, and the <lessons> that its author was given. Code adds yours to the repository's memory, where the next attempt reads it, and so does later work of this type on other subjects. A lesson rises when scores rise after it, and is archived when they do not.

# What a good lesson is

Ask what the author chose or assumed that explains most of the low scores. "The deadline was missing" is a symptom; "the changes were listed in the order that they were made, so the one that needs action came last" is a cause. Then say what to do instead, in words that hold for the next piece of this type and make sense to one who never saw this one. The author already gets the objections, so do not list them again.

Do not repeat a lesson that is there. If it was followed and did not help, or was ignored, say why, and what would work.`,
};
