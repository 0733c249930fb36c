import { z } from 'zod';
import { type CommonPhase, list, type With, Work } from '../kit/state/work.ts';
import { Entry } from './files/memory.ts';
import { Learned } from './files/rewrite.ts';
import { Setup } from './files/setup.ts';
import { Made } from './roles/generator.ts';
import { Mark } from './scores.ts';

export const Attempt = Made.extend({
  iteration: z.int(),
  tree: z.string(),
  /** In the checklist's order. */
  marks: z.array(Mark),
  /** The entry that led the list which its generator was shown. */
  leader: Entry.optional(),
  /** The entry that was drawn from its failure. */
  lesson: Entry.optional(),
});
export type Attempt = z.infer<typeof Attempt>;

/** The run of `/crucible setup` or `/crucible run`. */
export const Crucible = Work.extend({
  /** As it is proposed, or as it is fixed for the run. */
  setup: Setup.optional(),
  /** The text of `config.md`, unless the run uses the repository's own. */
  setupText: z.string().optional(),
  /** The planner's word to the person who approves. */
  setupNotes: z.string().optional(),
  /** What an approval would take the place of. */
  replaces: list(z.enum(['file', 'approved'])),
  /** For a memory file that has no language of its own yet. */
  language: z.enum(['en', 'ja']).default('en'),
  /** The attempt that is not scored yet. */
  made: Attempt.pick({ title: true, summary: true, leader: true }).optional(),
  attempts: list(Attempt),
  /** How the memory differs from the base's. */
  learned: list(Learned),
});
export type Crucible = z.infer<typeof Crucible>;

/** A run whose set-up is fixed. */
export type Running = With<Crucible, 'setup'>;

type Iteration = 'attempt' | 'score' | 'challenge' | 'reflect';
export type CruciblePhase =
  'open' | 'set-up' | 'keep-set-up' | Iteration | 'conclude' | 'ship' | 'open-pull' | CommonPhase;

export function lastAttempt({ attempts }: Crucible): Attempt {
  const last = attempts.at(-1);
  if (!last) throw new Error('The run has no scored attempt yet');
  return last;
}
