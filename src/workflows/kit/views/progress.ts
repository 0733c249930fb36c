import { spentOn } from '../../../domain/usage.ts';
import type { Run } from '../../../engine/run.ts';
import { code, table, text } from '../../../markdown/markdown.ts';
import { metByMerge } from '../../sprint/evidence.ts';
import { openingOf, phaseOrderOf } from '../../sprint/phase-order.ts';
import type { Sprint } from '../../sprint/state.ts';
import { warningsOf } from '../../sprint/views/contract.ts';
import { commandOf, roundsOf, storyName, type Work } from '../state/work.ts';
import { blocks, cost, dotted, duration, sentence } from './parts.ts';

const WAITING_FOR: Record<string, string> = {
  approval: 'the contract to be approved',
  confirm: 'the proposed Story to be approved',
  question: 'an answer to its question',
  escalated: 'an answer to the Handoff Document',
  'in-review': 'the pull request to be reviewed',
};

export function storyStatus({ phase, status }: Run): string {
  if (status === 'ended') return 'The run has ended.';
  return status === 'waiting' ? `It is waiting for ${WAITING_FOR[phase] ?? 'an answer'}.` : `It is in ${code(phase)}.`;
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
  dotted(
    spent(run),
    run.status === 'waiting' && `waiting for ${WAITING_FOR[run.phase]}`,
    outcome !== 'merged' && outcome,
  );

function rowsOf(sprint: Sprint, run: Run): string[][] {
  const negotiation = sprint.contract && !sprint.chain && roundsOf(sprint, 'contract') === 0 ? [] : openingOf(sprint);
  const phases = [
    'prepare',
    ...negotiation,
    ...(sprint.request.dryRun || sprint.outcome === 'no-contract'
      ? []
      : [...phaseOrderOf(sprint), 'untested-hunks', 'ship']),
  ];
  const now = phases.indexOf(sprint.escalation?.phase ?? sprint.question?.back ?? run.phase);
  const isDone: Record<string, unknown> = {
    prepare: sprint.baseline,
    'untested-hunks': sprint.hunks,
    ship: sprint.report,
  };
  return phases.map((phase, index) => {
    const last = sprint.history.findLast((round) => round.phase === phase);
    const rounds = String(roundsOf(sprint, phase) || '');
    if (index === now && sprint.escalation) return [phase, '🛑 escalated', rounds];
    if (index === now && sprint.question) return [phase, '💬 asking', rounds];
    if (index === now) return [phase, '⏳ running', rounds];
    const isOverruled = phase === 'contract-review' && sprint.contract;
    if (last?.verdict === 'fail') return [phase, isOverruled ? 'overruled' : '❌ failed', rounds];
    const isPast = (last || isDone[phase]) && (now < 0 || index < now);
    return [phase, isPast ? '✅ done' : run.status === 'ended' ? 'not run' : 'to come', rounds];
  });
}

function storyCount(sprint: Sprint): string {
  const met = metByMerge(sprint);
  return `Story ${met.filter(Boolean).length}/${met.length} done`;
}

export function progressComment(sprint: Sprint, run: Run): string {
  const { ids, decision, story, pullRequest, outcome } = sprint;
  const merge = outcome === 'merged' ? ', merged' : '';
  const isStanding = outcome === undefined || outcome === 'merged';
  return blocks(
    `## Sprint ${ids?.sprint}`,
    dotted(text(storyName(story)), ids?.ticket, sprint.chain ? code(commandOf(sprint)) : decision?.tier),
    table(['Phase', 'State', 'Rounds'], rowsOf(sprint, run)),
    activityLine(run),
    warningsOf(sprint),
    standing(sprint, run),
    pullRequest &&
      dotted(
        `Pull request #${pullRequest.number}${merge}`,
        isStanding && `${storyCount(sprint)}${merge ? '' : ' once it is merged'}`,
      ),
  );
}
