import { z } from 'zod';
import { Tier } from '../../../domain/tier.ts';
import { spentOn } from '../../../domain/usage.ts';
import type { Run } from '../../../engine/run.ts';
import { factsOf, Status, statusOf, titleOf } from './facts.ts';
import type { RunSource } from './source.ts';

/** A sprint that has shipped, has ended without, or waits for a person's help. */
const Result = z.object({
  tier: Tier,
  result: z.enum(['passed', 'helped', 'not-passed']),
  rounds: z.int(),
  usd: z.number(),
});
export type Result = z.infer<typeof Result>;

/** One line of the overview: a root run with all that descend from it. */
export const Summary = z.object({
  id: z.string(),
  /** The run of the family that a person most likely wants to see. */
  latest: z.string(),
  group: z.string(),
  repository: z.string(),
  issue: z.int().optional(),
  title: z.string(),
  status: Status,
  phase: z.string(),
  tier: Tier.optional(),
  createdAt: z.number(),
  movedAt: z.number(),
  usd: z.number(),
  sprints: z.array(Result),
});
export type Summary = z.infer<typeof Summary>;

function resultOf(run: Run): Result[] {
  const { decision, report, pullRequest, outcome, history, escalations } = factsOf(run);
  const hasShipped = Boolean(report ?? pullRequest);
  const isSettled = hasShipped || run.status === 'ended' || escalations > 0;
  if (run.workflow !== 'sprint' || !decision || outcome === 'dry-run' || !isSettled) return [];
  if (!hasShipped && run.status === 'working') return [];
  const passed = escalations > 0 ? 'helped' : 'passed';
  const rounds = 1 + history.filter(({ verdict }) => verdict === 'fail').length;
  return [{ tier: decision.tier, result: hasShipped ? passed : 'not-passed', rounds, usd: spentOn(run).usd }];
}

export const latestOf = (family: readonly Run[]): Run | undefined =>
  family.findLast(({ status }) => status === 'waiting') ??
  family.findLast(({ status }) => status === 'working') ??
  family.at(-1);

export async function summaryOf(source: RunSource, family: readonly Run[]): Promise<Summary | undefined> {
  const [root, latest] = [family[0], latestOf(family)];
  if (!root || !latest) return undefined;
  const { repository, issue } = source.homeOf(root);
  const facts = factsOf(latest);
  const isDriven = root.status === 'ended' || ((await source.isDriven?.(root.id)) ?? true);
  return {
    id: root.id,
    latest: latest.id,
    group: root.group,
    repository,
    issue: issue?.number,
    title: titleOf(factsOf(root)) ?? root.id,
    status: statusOf(family, root, isDriven),
    phase: latest.status === 'ended' ? (facts.outcome ?? latest.phase) : latest.phase,
    tier: facts.decision?.tier,
    createdAt: root.createdAt,
    movedAt: Math.max(...family.map(({ enteredAt }) => enteredAt)),
    usd: spentOn(...family).usd,
    sprints: family.flatMap(resultOf),
  };
}
