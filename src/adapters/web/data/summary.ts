import { z } from 'zod';
import { Tier } from '../../../domain/tier.ts';
import { spentOn } from '../../../domain/usage.ts';
import { askerOf } from '../../../engine/family.ts';
import type { Run } from '../../../engine/run.ts';
import { commandOf, factsOf, PullRequest, pullRequestsOf, Status, statusOf, taskOf, titleOf } from './facts.ts';
import { askingOf, isReview } from './need.ts';
import type { RunSource } from './source.ts';

/** A sprint that has shipped, has ended without, or waits for a person's help. */
const Result = z.object({
  tier: Tier,
  result: z.enum(['passed', 'helped', 'not-passed']),
  rounds: z.int(),
  usd: z.number(),
});
export type Result = z.infer<typeof Result>;

/** One line of the overview: a root run with all that descend from it. A stored one that lacks a field is made again. */
export const Summary = z.object({
  id: z.string(),
  /** The run that waits or works, or else the youngest. */
  latest: z.string(),
  /** The run whose page shows all of the work. */
  whole: z.string(),
  group: z.string(),
  repository: z.string(),
  issue: z.int().optional(),
  title: z.string(),
  /** Unset: `/generate`. `task` is the words after it. */
  command: z.string().optional(),
  task: z.string().optional(),
  startedBy: z.string().optional(),
  need: z.object({ title: z.string(), isReview: z.boolean() }).optional(),
  pullRequests: z.array(PullRequest),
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
  const children = family.filter(({ parent }) => parent === root.id);
  // A workstream's outcome and tier are only those of a part.
  const top = children.at(-1) ?? root;
  const [own, facts, asker] = [factsOf(root), factsOf(top), askerOf(family)];
  const isDriven = root.status === 'ended' || ((await source.isDriven?.(root.id)) ?? true);
  const status = statusOf(family, root, isDriven);
  const isOneRun = children.length === 1 && statusOf(family, top, isDriven) === status;
  return {
    id: root.id,
    latest: latest.id,
    whole: isOneRun ? top.id : root.id,
    group: root.group,
    repository,
    issue: issue?.number,
    title: titleOf(own) ?? root.id,
    command: commandOf(own),
    task: taskOf(own) === titleOf(own) ? undefined : taskOf(own),
    startedBy: own.startedBy,
    need: asker && { title: askingOf(asker).title, isReview: isReview(asker) },
    pullRequests: pullRequestsOf(family),
    status,
    phase: latest.status === 'ended' ? (facts.outcome ?? latest.phase) : latest.phase,
    tier: facts.decision?.tier,
    createdAt: root.createdAt,
    movedAt: Math.max(...family.map(({ enteredAt }) => enteredAt)),
    usd: spentOn(...family).usd,
    sprints: family.flatMap(resultOf),
  };
}
