import { redact } from '../../domain/secrets.ts';
import type { Tier } from '../../domain/tier.ts';
import { spentOn, totalUsage, type Usage } from '../../domain/usage.ts';
import type { Run } from '../../engine/run.ts';
import { blocks } from '../../workflows/kit/views/parts.ts';
import { Sprint } from '../../workflows/sprint/state.ts';
import { StoryRun } from '../../workflows/story/state.ts';
import { view } from '../../workflows/view.ts';

/** What `run`, `reply` and `resume` print with `--json`. */
export interface Outcome {
  run: string | null;
  /** `working` is seen only from a second terminal. */
  status: 'done' | 'waiting' | 'stopped' | 'failed' | 'working';
  tier: Tier | null;
  branch: string | null;
  report: string;
  replies: string[];
  usage: Usage;
}

export const withoutRun = (status: Outcome['status'], report: string): Outcome => ({
  run: null,
  status,
  tier: null,
  branch: null,
  report,
  replies: [],
  usage: totalUsage([]),
});

/** `answer` stands in for the report when a reply did not move the run. `isDriven`: a process is at work on it. */
export async function outcomeOf(family: readonly Run[], answer?: string, isDriven = false): Promise<Outcome> {
  const [root] = family;
  const child = family.findLast(({ parent }) => parent === root?.id);
  const sprint = Sprint.pick({ decision: true, pushed: true, branch: true }).safeParse(child?.state).data;
  const { report, replies } = view(family);
  const hasWork = family.some(({ status }) => status === 'working');
  const status = StoryRun.parse(root?.state).ending?.status ?? (hasWork ? 'working' : 'waiting');
  const isInterrupted = status === 'working' && !isDriven;
  const interrupted = `The run was interrupted. \`sprintwright resume ${root?.id}\` carries it on.`;
  return {
    run: root?.id ?? null,
    status: isInterrupted ? 'failed' : status,
    tier: sprint?.decision?.tier ?? null,
    branch: (sprint?.pushed && sprint.branch) || null,
    report: await redact(isInterrupted ? blocks(answer, interrupted) : (answer ?? report)),
    replies,
    usage: spentOn(...family),
  };
}

export function closingLines({ run, status, branch, replies: [reply], usage }: Outcome): string {
  const typed = reply === '/sprint answer' ? `${reply} YOUR ANSWER` : reply;
  const lines = [
    usage.calls > 0 &&
      `\`sprintwright runs ${run}\` shows its phases and transcripts, and \`sprintwright pages\` in a browser.`,
    status === 'waiting'
      ? `Waiting for you: sprintwright reply ${run} "${typed}"`
      : branch && `The work is on the branch ${branch}.`,
  ];
  return lines.filter(Boolean).join('\n');
}
