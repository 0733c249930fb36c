import { Problem } from '../../../domain/problem.ts';
import { Work } from '../../../workflows/kit/state/work.ts';
import { examine, type Finding } from '../finding.ts';
import type { Step } from './steps.ts';
import { type Progress, poll, progressOf, type Subject } from './subject.ts';

export interface Limits {
  interrupted: AbortSignal;
  timeUp: AbortSignal;
}

const PUBLISH_MS = 30_000;
const Escalated = Work.pick({ escalation: true });

/** The run's own reason can quote code, so this says only where to read it. */
function whyStuck({ family }: Progress, issue: number): string | undefined {
  const run = family.findLast(({ status }) => status !== 'ended');
  if (!family[0] || (run && (run.status !== 'waiting' || run.phase === 'in-review'))) return undefined;
  const escalation = run && Escalated.parse(run.state).escalation;
  const what = escalation
    ? `escalated in \`${escalation.phase}\` (${escalation.kind})`
    : run
      ? `waits in \`${run.phase}\``
      : 'ended early';
  return `The run ${what}. Its comment on issue #${issue} says why.`;
}

async function isPublished({ queues }: Subject, id: string): Promise<boolean> {
  return (await queues.restingSince()).has(id) || !(await queues.unfinished()).includes(id);
}

async function see(subject: Subject, { look, limitMs, cure }: Step, { interrupted, timeUp }: Limits) {
  const began = Date.now();
  const late = limitMs ? AbortSignal.timeout(limitMs) : timeUp;
  let progress: Progress | undefined;
  const seen = await poll(
    async () => {
      progress = await progressOf(subject);
      return (await look(progress, subject)) || (whyStuck(progress, subject.issue) && { isStuck: true as const });
    },
    AbortSignal.any([interrupted, timeUp, late]),
  );
  if (seen && (typeof seen === 'string' || 'warning' in seen)) return seen;
  const [story] = progress?.family ?? [];
  if (seen && progress && story) {
    // Cleaning up ends the run, and a comment that is not out by then never is.
    await poll(() => isPublished(subject, story.id), AbortSignal.timeout(PUBLISH_MS));
    throw new Problem(`${whyStuck(progress, subject.issue)}\n${cure}`);
  }
  const where = story ? `, with the run in \`${progress?.family.at(-1)?.phase}\`` : '';
  const waited = `after ${Math.round((Date.now() - began) / 1000)} s${where}`;
  if (interrupted.aborted) throw new Problem(`It was interrupted ${waited}.`);
  throw new Problem(
    `${late.aborted && late !== timeUp ? 'It had not come' : 'The time (--minutes) was up'} ${waited}.\n${cure}`,
  );
}

/** Waits for each step in turn. Those after a failure are skipped. */
export async function* watch(subject: Subject, steps: Record<string, Step>, limits: Limits): AsyncGenerator<Finding> {
  let hasFailed = false;
  for (const [check, step] of Object.entries(steps)) {
    const finding: Finding = hasFailed
      ? { check, result: 'skipped', text: 'It was not looked at.' }
      : await examine(check, () => see(subject, step, limits));
    hasFailed ||= finding.result === 'failed';
    yield finding;
  }
}
