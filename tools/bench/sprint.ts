import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { Queues } from '../../src/adapters/redis/queues.ts';
import { type Cluster, startCluster, until } from '../../test/support/cluster/cluster.ts';
import { reasonOf } from '../../test/support/cluster/person.ts';
import { STORY } from '../../test/support/doubling.ts';
import type { Issue } from '../../test/support/github/issue.ts';
import type { Forks } from '../../test/support/model/script.ts';
import type { Fork, ToolCall } from '../../test/support/model/turns.ts';
import type { Env } from '../../test/support/program.ts';
import { millisecondsOf } from './row.ts';
import { CONFIG, ROLES, SOURCES } from './ten-calls/sample.ts';

export interface Sample {
  /** In place of the sample repository. */
  from?: { gitDir: string };
  /** In place of the sample's, which make ten calls each, one to a reply. */
  roles?: Forks;
}

const running = new Set<Cluster>();
export const closeClusters = (): Promise<unknown> => Promise.allSettled([...running].map(({ close }) => close()));

/** Figures from a run that a real service would have refused do not count. */
export async function withCluster<Value>(settings: Env, use: (cluster: Cluster) => Promise<Value>): Promise<Value> {
  const cluster = await startCluster(settings);
  running.add(cluster);
  try {
    const value = await use(cluster);
    const violations = [...cluster.github.violations, ...cluster.model.violations];
    if (violations.length > 0) throw new Error(violations.join('\n'));
    return value;
  } finally {
    running.delete(cluster);
    await cluster.close();
  }
}

/** The sample's roles, each with its calls dealt over so many replies, which come after `thinkingMs`. */
export function inReplies(replies: number, thinkingMs = 0): Record<keyof typeof ROLES, Fork> {
  const dealt =
    (role: Fork): Fork =>
    async (request) => {
      const calls: ToolCall[] = [];
      while (calls.at(-1)?.name !== 'report') calls.push((await role({ ...request, turn: calls.length })) as ToolCall);
      const each = Math.ceil(calls.length / replies);
      return sleep(thinkingMs, calls.slice(request.turn * each, (request.turn + 1) * each));
    };
  return Object.fromEntries(Object.entries(ROLES).map(([name, role]) => [name, dealt(role)])) as Record<
    keyof typeof ROLES,
    Fork
  >;
}

const Tiered = z.object({ decision: z.object({ tier: z.string() }) });

let stories = 0;

/** A Story for a T2 sprint, in a repository of its own. */
export function openStory({ github, model }: Cluster, { from, roles = ROLES }: Sample = {}): Promise<Issue> {
  const name = `numbers-${++stories}-x`;
  const files = from ? undefined : { ...SOURCES, '.github/sprintwright.yml': CONFIG };
  model.script(name, roles);
  return github.createRepository({ name, files, from }).openIssue({ title: `Double ${name}`, body: STORY });
}

/** From the label to the pull request. */
export function timeSprint({ github }: Cluster, issue: Issue): Promise<number> {
  return millisecondsOf(async () => {
    await issue.label('generate');
    await github.until(() => issue.repository.pulls.length > 0 || issue.labels.includes('sprint:escalated'), 600_000);
  });
}

/** Waits until the App has nothing more to do, and fails unless the sprint is then a T2 in review. */
export async function comeToRest(cluster: Cluster, issue: Issue): Promise<void> {
  const queues = await Queues.open(cluster.redis.client);
  const run = await until(async () => {
    await cluster.github.delivered();
    const run = await cluster.runOf(issue);
    const isBusy = (await queues.counts()).some(({ state, count }) => state !== 'delayed' && count > 0);
    return run?.status === 'working' || isBusy ? undefined : run;
  });
  const isProved = run.phase === 'in-review' && Tiered.parse(run.state).decision.tier === 'T2';
  if (!isProved) throw new Error(`${run.id} is in ${run.phase}. ${reasonOf(run)}`);
}
