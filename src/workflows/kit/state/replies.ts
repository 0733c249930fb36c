import type { Sprint } from '../../sprint/state.ts';
import type { StoryRun } from '../../story/state.ts';
import { isStepRequest } from './source.ts';
import type { Work } from './work.ts';

const escalate = (replies: Record<string, unknown>): string[] =>
  Object.entries(replies).flatMap(([reply, applies]) => (applies ? `/escalate ${reply}` : []));

/** The commands that answer what any work is waiting for. */
export function workReplies({ question, request }: Work, phase: string): string[] {
  if (phase === 'question') return ['/sprint answer', ...(question?.recommended ? ['/sprint approve'] : [])];
  return phase === 'escalated' ? escalate({ retry: true, skip: !isStepRequest(request), abort: true }) : [];
}

/** The commands that answer what a sprint is waiting for. */
export function sprintReplies(sprint: Sprint, phase: string): string[] {
  const { escalation, offers, contract } = sprint;
  if (phase === 'approval') return ['/sprint approve', ...escalate({ renegotiate: 1, edit: 1, skip: 1, abort: 1 })];
  if (phase !== 'escalated' || !escalation) return workReplies(sprint, phase);
  const isDisputed = !contract && offers.at(-1)?.contract && offers.at(-1)?.review?.verdict === 'fail';
  const { needsPush } = escalation;
  // These phases only talk to GitHub, and would fail alike with any other work.
  const isAboutWork = !['open-pull', 'inspect'].includes(escalation.phase);
  return escalate({
    retry: !needsPush,
    resume: isAboutWork && sprint.pushed && sprint.decision,
    renegotiate: isAboutWork && !needsPush && (offers.length > 0 || contract),
    edit: escalation.phase === 'contract' || escalation.phase === 'contract-review',
    force: isDisputed || escalation.kind === 'drift',
    skip: true,
    abort: true,
  });
}

export function storyReplies(story: StoryRun, phase: string): string[] {
  if (phase === 'confirm') return ['/sprint approve', ...escalate({ skip: true, abort: true })];
  if (phase !== 'escalated') return [];
  return escalate({ retry: true, force: story.escalation?.kind === 'dependency', skip: true, abort: true });
}
