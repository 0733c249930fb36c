import { z } from 'zod';
import { Criterion } from '../../../domain/contract.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import { Tier } from '../../../domain/tier.ts';
import { Ruling, Verdict } from '../../../domain/verdict.ts';
import type { Run } from '../../../engine/run.ts';
import { Evidence, GateResult } from '../../../gates/proof/results.ts';

const maybe = <Type extends z.ZodType>(type: Type) => type.optional().catch(undefined);
const some = <Type extends z.ZodType>(type: Type) => z.array(type).catch([]);
const Titled = z.object({ title: z.string() });
export const PullRequest = z.object({ number: z.int(), url: z.url({ protocol: /^https?$/ }) });
export type PullRequest = z.infer<typeof PullRequest>;

/** What pages show of a state. A workflow has any of these or none, so no workflow is known by name. */
const Facts = z.object({
  story: maybe(Titled),
  source: maybe(Titled),
  current: maybe(Titled),
  openPulls: maybe(z.array(z.int())),
  startedBy: maybe(z.string()),
  request: maybe(z.object({ workflow: maybe(z.object({ name: z.string() })), text: maybe(z.string()) })),
  dev: maybe(z.object({ name: z.string(), task: z.string() })),
  ids: maybe(z.object({ sprint: z.string() })),
  decision: maybe(z.object({ tier: Tier })),
  contract: maybe(z.object({ title: maybe(z.string()), criteria: z.array(Criterion) })),
  acceptance: maybe(z.object({ criteria: z.array(Ruling) })),
  history: some(
    Verdict.extend({ phase: z.string(), round: z.int(), stream: maybe(z.string()), visit: maybe(z.int()) }),
  ),
  feedback: maybe(z.object({ phase: z.string(), round: z.int(), evidence: some(Evidence) })),
  red: maybe(GateResult),
  gates: some(GateResult),
  sandboxed: z.boolean().catch(true),
  screenshots: some(z.string()),
  escalation: maybe(z.object({ phase: z.string(), round: maybe(z.int()), reason: z.string() })),
  question: maybe(z.object({ text: z.string(), recommended: maybe(z.string()) })),
  escalations: z.int().catch(0),
  branch: maybe(z.string()),
  report: maybe(z.string()),
  pullRequest: maybe(PullRequest),
  outcome: maybe(z.string()),
  ending: maybe(z.object({ status: z.enum(['done', 'stopped', 'failed']), text: maybe(z.string()) })),
});
export type Facts = z.infer<typeof Facts>;

export const factsOf = (run: Run): Facts => Facts.parse(run.state);

const MAX_TASK_CHARS = 160;
const asLine = (task: string): string => cut(oneLine(task), MAX_TASK_CHARS);

/** A workstream has its parent's Story, and so goes by its own task. */
export const titleOf = ({ dev, story, source }: Facts): string | undefined =>
  dev ? asLine(dev.task) : (story?.title ?? source?.title);

/** What tells a run from the others of its issue. */
export function taskOf(facts: Facts): string | undefined {
  const { dev, request, contract } = facts;
  const words = request?.workflow && request.text;
  return dev ? titleOf(facts) : words ? asLine(words) : (contract?.title ?? titleOf(facts));
}

/** Unset: `/generate`. */
export const commandOf = ({ request }: Facts): string | undefined => request?.workflow && `/${request.workflow.name}`;

export function nameOf(run: Run): string {
  const facts = factsOf(run);
  if (facts.dev) return `${run.workflow} ${facts.dev.name}`;
  return commandOf(facts) ?? [run.workflow, facts.ids?.sprint].filter(Boolean).join(' ');
}

export const pullRequestsOf = (runs: readonly Run[]): PullRequest[] => [
  ...new Map(runs.flatMap((run) => factsOf(run).pullRequest ?? []).map((pull) => [pull.number, pull])).values(),
];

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
