import { z } from 'zod';

export const Evidence = z.object({
  /** What the command stands for: `AC-1`, a check's name, `visible tests`. */
  label: z.string(),
  command: z.string(),
  exitCode: z.int(),
  timedOut: z.boolean(),
  durationMs: z.number(),
  stdout: z.string(),
  stderr: z.string(),
});
export type Evidence = z.infer<typeof Evidence>;

export const GateResult = z.object({
  /** Its name in the table of `change.ts`. */
  gate: z.string(),
  passed: z.boolean(),
  /** One or two plain sentences: what held, or what failed and the cure. */
  summary: z.string(),
  evidence: z.array(Evidence),
  /** What this gate could not show, a sentence each. */
  notProved: z.array(z.string()),
  /** Its summary or evidence may hold a held-out value, name or path. */
  sealed: z.boolean().optional(),
  /** It failed because no new test runs with these tools. */
  wasSkipped: z.boolean().optional(),
  /** It blocks nothing, but only because it had nothing to judge. It earns no tick. */
  showsNothing: z.boolean().optional(),
  /** The criteria that have a canary, but none of their own. */
  shared: z.array(z.string()).optional(),
});
export type GateResult = z.infer<typeof GateResult>;

export const Canary = z.object({ criterion: z.string(), path: z.string(), old: z.string(), new: z.string() });
export type Canary = z.infer<typeof Canary>;

export const Tests = z.object({
  kind: z.literal('tests'),
  /** Runs the visible tests. */
  command: z.string(),
  /** Every file that the tester's side changed: visible and held-out tests, manifests, lock files. */
  paths: z.array(z.string()),
  heldOut: z.object({ paths: z.array(z.string()), command: z.string() }),
  canaries: z.array(Canary),
  /** The tester's reason for each criterion that has no canary. */
  uncovered: z.array(z.object({ criterion: z.string(), reason: z.string() })),
});
export type Tests = z.infer<typeof Tests>;

export const TestPlan = z.discriminatedUnion('kind', [
  Tests,
  z.object({ kind: z.literal('none'), reason: z.string() }),
  /** A refactoring with no tester, which stands on the tests that are there. */
  z.object({ kind: z.literal('existing') }),
]);
export type TestPlan = z.infer<typeof TestPlan>;

/** Lines of the head. `says` is of their mutant, and completes "No test fails when". */
export const Hunk = z.object({ path: z.string(), startLine: z.int(), endLine: z.int(), says: z.string().optional() });
export type Hunk = z.infer<typeof Hunk>;

/** With no `edit` it undoes the hunk at `startLine`, or the whole file's change if that is 0. */
export const Mutant = Hunk.extend({
  says: z.string(),
  edit: z.object({ at: z.int().nonnegative(), remove: z.int().nonnegative(), insert: z.string() }).optional(),
});
export type Mutant = z.infer<typeof Mutant>;

/** `held-out`: only tests that do not ship catch it. */
export const JudgedMutant = Mutant.extend({ outcome: z.enum(['caught', 'held-out', 'survived']) });
export type JudgedMutant = z.infer<typeof JudgedMutant>;
