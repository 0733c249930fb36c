import { z } from 'zod';
import { PlanTask } from '../../domain/tasks.ts';
import { type Finding, Verdict } from '../../domain/verdict.ts';
import { list, Opinions, type Work } from '../kit/state/work.ts';
import { QaRuling } from './roles/qa-reviewer.ts';
import { Research } from './roles/researcher.ts';

export const ChainName = z.enum(['feature', 'bugfix', 'refactor']);
export type ChainName = z.infer<typeof ChainName>;

export const chainOf = ({ request }: Pick<Work, 'request'>): ChainName | undefined =>
  ChainName.safeParse(request.workflow?.name).data;

/** What a sprint holds besides, when it runs as a chain. */
export const Chain = z.object({
  isInterviewed: z.boolean().default(false),
  research: Research.optional(),
  /** The debugger's root cause, or the architect's design. */
  approach: z.string().optional(),
  tasks: list(PlanTask),
  /** The tasks that are built, in the order in which they were. */
  built: list(z.object({ id: z.string(), summary: z.string(), notes: z.string().optional() })),
  rulings: list(QaRuling),
  reviews: z.object({ code: Verdict.optional(), security: Verdict.optional() }).default({}),
  opinions: Opinions,
  memory: list(z.string()),
});
export type Chain = z.infer<typeof Chain>;

export const seriousFindings = ({ reviews: { code, security } }: Chain): Finding[] =>
  [...(code?.findings ?? []), ...(security?.findings ?? [])].filter(
    ({ severity }) => severity === 'critical' || severity === 'high',
  );
