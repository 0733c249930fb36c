import { cutMiddle, lastLines } from '../../../domain/text/text.ts';
import type { Step } from '../../../engine/workflow.ts';
import type { PullRequestNews } from '../../kit/host.ts';
import { escalate } from '../../kit/loop.ts';
import type { DynamicPhase } from '../../kit/table.ts';
import { beginWork } from '../phase.ts';
import { following, type Sprint } from '../state.ts';

const MAX_CI_REPAIRS = 2;
const LOG_LINES = 150;
const LOG_CHARS = 20_000;

export async function repairOf(
  sprint: Sprint,
  news: PullRequestNews,
): Promise<Step<Sprint, DynamicPhase | 'escalated'> | undefined> {
  const checks = news.failedChecks.filter(({ id }) => !sprint.handled.includes(id));
  // Just after a push GitHub still shows the earlier head, whose failures are dealt with.
  if (checks.length === 0 || news.head !== sprint.pushed) return undefined;
  const logs: string[] = [];
  for (const { name, log } of checks) {
    logs.push(`## ${name}\n${cutMiddle(lastLines(await log(), LOG_LINES), LOG_CHARS)}`);
  }
  const counted = {
    ...sprint,
    handled: [...sprint.handled, ...checks.map(({ id }) => id)],
    ciRepairs: sprint.ciRepairs + 1,
  };
  const step = beginWork(
    following(counted, { kind: 'ci', request: `The repository’s CI failed. Its logs end:\n\n${logs.join('\n\n')}` }),
  );
  if (sprint.ciRepairs < MAX_CI_REPAIRS) return step;
  const reason = `CI still fails after ${MAX_CI_REPAIRS} repairs: ${checks.map(({ name }) => name).join(', ')}.`;
  const stuck = escalate(
    { ...step.state, ciRepairs: 1 },
    { kind: 'rounds', phase: 'ci', round: MAX_CI_REPAIRS + 1, reason, retryAt: step.to },
  );
  // The head is pushed and proved, so there is nothing to hand off but the news.
  return { ...stuck, to: 'escalated' };
}
