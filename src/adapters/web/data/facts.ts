import { z } from 'zod';
import { Criterion } from '../../../domain/contract.ts';
import { Tier } from '../../../domain/tier.ts';
import { Ruling, Verdict } from '../../../domain/verdict.ts';
import type { Run } from '../../../engine/run.ts';
import { GateResult } from '../../../gates/proof/results.ts';

const maybe = <Type extends z.ZodType>(type: Type) => type.optional().catch(undefined);
const some = <Type extends z.ZodType>(type: Type) => z.array(type).catch([]);
const Titled = z.object({ title: z.string() });

/** What pages show of a state. A workflow has any of these or none, so no workflow is known by name. */
const Facts = z.object({
  story: maybe(Titled),
  source: maybe(Titled),
  ids: maybe(z.object({ sprint: z.string() })),
  decision: maybe(z.object({ tier: Tier })),
  contract: maybe(z.object({ criteria: z.array(Criterion) })),
  acceptance: maybe(z.object({ criteria: z.array(Ruling) })),
  history: some(Verdict.extend({ phase: z.string(), round: z.int() })),
  red: maybe(GateResult),
  gates: some(GateResult),
  sandboxed: z.boolean().catch(true),
  screenshots: some(z.string()),
  escalation: maybe(z.object({ phase: z.string(), reason: z.string() })),
  question: maybe(z.object({ text: z.string() })),
  escalations: z.int().catch(0),
  branch: maybe(z.string()),
  report: maybe(z.string()),
  pullRequest: maybe(z.object({ number: z.int(), url: z.url({ protocol: /^https?$/ }) })),
  outcome: maybe(z.string()),
  ending: maybe(z.object({ status: z.enum(['done', 'stopped', 'failed']) })),
});
export type Facts = z.infer<typeof Facts>;

export const factsOf = (run: Run): Facts => Facts.parse(run.state);

export const titleOf = ({ story, source }: Facts): string | undefined => story?.title ?? source?.title;

/** Whether a run is `top`, or descends from it. */
export const isUnder = (run: Run, top: Run): boolean => `${run.id}.`.startsWith(`${top.id}.`);

export const branchOf = (family: readonly Run[], top: Run): Run[] => family.filter((run) => isUnder(run, top));

export const Status = z.enum(['working', 'waiting', 'interrupted', 'done', 'stopped', 'failed']);
export type Status = z.infer<typeof Status>;

const ENDINGS: Record<string, Status> = {
  closed: 'stopped',
  skipped: 'stopped',
  aborted: 'stopped',
  stopped: 'stopped',
  failed: 'failed',
};

export function statusOf(family: readonly Run[], run: Run, isDriven: boolean): Status {
  if (run.status === 'ended') {
    const { ending, outcome = '' } = factsOf(run);
    return ending?.status ?? ENDINGS[outcome] ?? 'done';
  }
  const going = branchOf(family, run).map(({ status }) => status);
  if (going.includes('waiting') && !going.includes('working')) return 'waiting';
  return isDriven ? 'working' : 'interrupted';
}
