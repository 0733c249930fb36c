import { spentOn } from '../../../domain/usage.ts';
import type { Run } from '../../../engine/run.ts';
import { code } from '../../../markdown/markdown.ts';
import type { Work } from '../state/work.ts';
import { cost, dotted, duration, sentence } from './parts.ts';

const WAITING_FOR: Record<string, string> = {
  approval: 'the contract to be approved',
  confirm: 'the proposed Story to be approved',
  question: 'an answer to its question',
  escalated: 'an answer to the Handoff Document',
  'in-review': 'the pull request to be reviewed',
};

const awaited = ({ phase }: Pick<Run, 'phase'>): string => WAITING_FOR[phase] ?? 'an answer';

export function storyStatus({ phase, status }: Run): string {
  if (status === 'ended') return 'The run has ended.';
  return status === 'waiting' ? `It is waiting for ${awaited({ phase })}.` : `It is in ${code(phase)}.`;
}

const spent = (run: Run): string => dotted(duration(run.workedMs), cost(spentOn(run)));

export const workStatus = (work: Work, run: Run, tier?: string): string =>
  `${storyStatus(run)} (${dotted(work.ids?.sprint, tier, spent(run))})`;

/** An edit may be put off, so a comment states the step's start, which stays true. An answer knows its own time, `at`. */
export function activityLine({ activity }: Run, at?: number): string | undefined {
  if (!activity) return undefined;
  const { text: step, since } = activity;
  const start = `since ${new Date(since).toISOString().slice(11, 19)} UTC`;
  return dotted(
    sentence(`⏳ ${step}`),
    at === undefined ? start : `for ${duration(Math.max(0, at - since))}, ${start}`,
  );
}

/** The last line of a progress comment. */
export const standing = ({ outcome }: Work, run: Run): string =>
  dotted(spent(run), run.status === 'waiting' && `waiting for ${awaited(run)}`, outcome !== 'merged' && outcome);
