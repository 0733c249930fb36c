import { z } from 'zod';
import { isPhase, list, type With } from '../kit/state/work.ts';
import { Sprint } from '../sprint/state.ts';

/** A sprint in which someone's pull request stands for the implementer's work. Its `headProof` is of `head`. */
export const Prove = Sprint.extend({
  /** Unset in a local run. The Story has no issue, so that no role is given the pull request's conversation. */
  pull: z.int().optional(),
  /** Where the Story is from, in words. */
  origin: z.string().optional(),
  head: z.string().optional(),
  /** The head's tree, and then that tree as the implementer has mended it. `tree` is this with the tests. */
  theirs: z.string().optional(),
  /** What the change adds to the public interface, where the Story leaves that open. */
  signatures: list(z.object({ path: z.string(), name: z.string(), text: z.string() })),
  /** The tests were written for an earlier run, and whether people have been shown the held-out ones since. */
  reused: z.object({ wereShown: z.boolean() }).optional(),
  /** The tests that fail, as a patch on the head. */
  failingTests: z.string().optional(),
  /** By the names of the probes' screenshots. */
  screenshotLinks: z.record(z.string(), z.string()).optional(),
  /** Heads that were replaced before they had a result. */
  replaced: list(z.string()),
  /** What came of `/prove fix` or `/prove add-tests`, in Markdown. */
  done: z.string().optional(),
  /** Why there is no verdict, and whether that is because the run broke off. */
  undecided: z.object({ reason: z.string(), isUnfinished: z.boolean().optional() }).optional(),
});
export type Prove = z.infer<typeof Prove>;

/** The fields that a sprint's phases do not know of. */
export const OWN_FIELDS = [
  ...['pull', 'origin', 'head', 'theirs', 'signatures', 'reused'],
  ...['failingTests', 'screenshotLinks', 'replaced', 'done', 'undecided'],
] as const;

export type Located = With<Prove, 'head' | 'theirs' | 'onHead'>;

/** The reply that this run has still to carry out. */
export const actionOf = ({ request, done }: Prove): string | undefined => (done ? undefined : request.action);

/** The head has failed, and the work in hand is a mend of it. */
export const isMending = (prove: Prove): boolean => actionOf(prove) === 'fix' && prove.headProof?.status === 'failed';

export const isProvePhase = isPhase<'locate' | 'conclude' | 'implement'>;
