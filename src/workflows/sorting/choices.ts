import { z } from 'zod';
import type { Command } from '../../domain/commands/commands.ts';
import type { Run } from '../../engine/run.ts';
import { workflowOf } from '../all.ts';
import { Work } from '../kit/state/work.ts';
import { view } from '../view.ts';

/** All that plain words can be taken as. None of them forces a gate, or skips, aborts or stops a run. */
export const Choice = z.enum([
  ...['answer', 'approve', 'retry', 'resume', 'renegotiate'],
  ...['note', 'status', 'question', 'revise', 'generate', 'dev'],
  ...['needs-command', 'not-for-us'],
] as const);
export type Choice = z.infer<typeof Choice>;

/** The choices that answer what a run waits for, and their commands. */
export const REPLIES: Partial<Record<Choice, string>> = {
  answer: '/sprint answer',
  approve: '/sprint approve',
  retry: '/escalate retry',
  resume: '/escalate resume',
  renegotiate: '/escalate renegotiate',
};

/** How things stood where plain words were written. */
export interface Situation {
  place: 'issue' | 'pull request' | 'terminal';
  /** They mention the App, or were given to it directly. */
  isAddressed: boolean;
  /** `in review`: its pull request is open. */
  run: 'none' | 'going' | 'in review';
  /** What was asked before they were written and is still unanswered, with the commands that answer it. */
  asked?: { text: string; replies: string[] } | undefined;
  /** Somebody else answered at about the same time. */
  isLate?: boolean | undefined;
}

/** Somebody who began to write before an answer appeared has this long to finish. */
const LATE_MS = 60_000;
/** GitHub stamps comments in whole seconds. */
const SECOND_MS = 1000;

const WithPull = Work.pick({ pullRequest: true });

const asks = (run: Run, phase: string): boolean =>
  phase !== 'in-review' && workflowOf(run).phases[phase]?.kind === 'wait';

const wasAnsweredAround = (run: Run, at: number): boolean =>
  run.trail.some((step, index) => {
    const left = run.trail[index + 1]?.at ?? 0;
    return step.at < at + SECOND_MS && at < left + LATE_MS && asks(run, step.phase);
  });

/** What the runs of one conversation were doing at the time `at`. Each family is a root with its descendants. */
export function standingAt(families: readonly Run[][], at: number): Pick<Situation, 'run' | 'asked' | 'isLate'> {
  const runs = families.flat();
  const askedAt = (family: Run[]): number =>
    Math.min(...family.flatMap((run) => (run.status === 'waiting' && asks(run, run.phase) ? run.enteredAt : [])));
  const asking = families.filter((family) => askedAt(family) < at + SECOND_MS).sort((a, b) => askedAt(b) - askedAt(a));
  const shown = asking[0] && view(asking[0]);
  const hasPull = runs.some(({ status, state }) => status !== 'ended' && WithPull.parse(state).pullRequest);
  return {
    run: hasPull ? 'in review' : runs.length > 0 ? 'going' : 'none',
    asked: shown && { text: shown.report, replies: shown.replies },
    isLate: !shown && runs.some((run) => wasAnsweredAround(run, at)),
  };
}

/** What the words may be taken as. Empty when they cannot be for us, so that no model is asked. */
export function choicesIn({ place, isAddressed, run, asked, isLate }: Situation): Choice[] {
  if (!isAddressed && !asked && !isLate) return [];
  const hasPull = place === 'pull request' || run === 'in review';
  const isIdle = place === 'issue' && run === 'none';
  const offered: Partial<Record<Choice, unknown>> = {
    note: isLate || (isAddressed && run === 'going' && !hasPull),
    status: isAddressed && run !== 'none',
    question: place !== 'terminal' && (isAddressed || asked),
    revise: isAddressed && hasPull && !asked,
    generate: isIdle,
    dev: isIdle,
    'needs-command': asked || (isAddressed && run !== 'none'),
    'not-for-us': true,
  };
  return Choice.options.filter((choice) => offered[choice] || asked?.replies.includes(REPLIES[choice] ?? ''));
}

/** The person's own words go into the command. No word of the model's does. */
export function commandFor(choice: Exclude<Choice, 'needs-command' | 'not-for-us'>, text: string): Command {
  switch (choice) {
    case 'answer':
    case 'approve':
    case 'note':
    case 'status':
      return { name: 'sprint', action: choice, text };
    case 'retry':
    case 'resume':
    case 'renegotiate':
      return { name: 'escalate', reply: choice, text };
    case 'revise':
    case 'generate':
      return { name: choice, text };
    case 'question':
    case 'dev':
      return { name: 'workflow', workflow: choice === 'dev' ? 'dev' : 'ask', text };
  }
}
