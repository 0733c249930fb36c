import { z } from 'zod';

export const Escalation = z.object({
  /** Counts a run's Handoff Documents, so that each is a comment of its own. */
  number: z.int(),
  kind: z.enum(['rounds', 'blocked', 'budget', 'failed', 'crashed', 'drift', 'secrets', 'dependency', 'degraded']),
  phase: z.string(),
  round: z.int(),
  reason: z.string(),
  /** Where `/escalate retry` goes on. */
  retryAt: z.string(),
  /** Only a person's commit can help, so another try is not offered. */
  needsPush: z.boolean().optional(),
  /** The error was none that we foresaw, so it may be a fault of ours. */
  isUnexpected: z.boolean().optional(),
});
export type Escalation = z.infer<typeof Escalation>;

export const escalateReplies = (replies: Record<string, unknown>): string[] =>
  Object.entries(replies).flatMap(([reply, applies]) => (applies ? `/escalate ${reply}` : []));
