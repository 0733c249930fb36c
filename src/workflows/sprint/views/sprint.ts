import { spentOn } from '../../../domain/usage.ts';
import type { Run } from '../../../engine/run.ts';
import { code, table, text } from '../../../markdown/markdown.ts';
import { orchestrationReport } from '../../chains/views/orchestration.ts';
import { commandOf, has, roundsOf, storyName } from '../../kit/state/work.ts';
import { blocks, dotted, warningsOf } from '../../kit/views/parts.ts';
import { activityLine, standing } from '../../kit/views/progress.ts';
import { commentsOf, questionComment, type Shown, type WorkView, workEnding } from '../../kit/views/work.ts';
import { openingOf, phaseOrderOf } from '../phase-order.ts';
import { metByMerge } from '../proof/criteria.ts';
import { type Sprint, type SprintPhase, sprintReplies } from '../state.ts';
import { contractComment, dryRunReport } from './contract.ts';
import { alsoWhereAsked, sprintHandoff } from './handoff.ts';
import { checkRunOf } from './proof.ts';

function rowsOf(sprint: Sprint, run: Run): string[][] {
  const negotiation = sprint.contract && !sprint.chain && roundsOf(sprint, 'contract') === 0 ? [] : openingOf(sprint);
  const phases: SprintPhase[] = [
    'prepare',
    ...negotiation,
    ...(sprint.request.dryRun || sprint.outcome === 'no-contract'
      ? []
      : ([...phaseOrderOf(sprint), 'untested-hunks', 'ship'] as const)),
  ];
  const now = phases.findIndex((phase) => phase === (sprint.escalation?.phase ?? sprint.question?.back ?? run.phase));
  const isDone: Partial<Record<SprintPhase, unknown>> = {
    prepare: sprint.baseline,
    'untested-hunks': sprint.hunks,
    ship: sprint.report ?? sprint.headProof,
  };
  return phases.map((phase, index) => {
    const last = sprint.history.findLast((round) => round.phase === phase);
    const rounds = String(roundsOf(sprint, phase) || '');
    if (index === now && sprint.escalation) return [phase, '🛑 escalated', rounds];
    if (index === now && sprint.question) return [phase, '💬 asking', rounds];
    const isMeasuring = phase === 'prepare' && !sprint.baseline && run.phase === 'contract';
    if (index === now || isMeasuring) return [phase, '⏳ running', rounds];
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

export function sprintView({ run, state: sprint, table }: Shown<Sprint, SprintPhase>): WorkView {
  const { escalation, outcome } = sprint;
  const usage = spentOn(run);
  const contract = contractComment(sprint, run.phase === 'approval');
  const handoff = run.phase === 'escalated' && escalation && sprintHandoff(sprint, escalation, usage);
  const ending =
    run.status === 'ended' && (outcome === 'dry-run' ? dryRunReport(sprint, table) : workEnding(sprint, usage));
  const progress = sprint.ids && progressComment(sprint, run);
  const check = checkRunOf(sprint, run.status === 'ended');
  const question = run.phase === 'question' && sprint.question && questionComment(sprint.question);
  const isConcluded = handoff ? !sprint.pullRequest : run.phase === 'in-review' || outcome === 'proposed';
  const orchestration = has(sprint, 'chain') && isConcluded && orchestrationReport(sprint);
  return {
    comments: alsoWhereAsked(
      sprint,
      commentsOf(run, {
        progress,
        [`question-${run.visit}`]: question,
        contract,
        [handoff ? `blocked-${escalation?.number}` : 'report']: orchestration,
        [`handoff-${escalation?.number}`]: handoff,
        ending,
      }),
    ),
    checks: check ? [check] : [],
    report: blocks(orchestration, question || handoff || ending || sprint.report || contract || progress),
    replies: sprintReplies(sprint, run.phase),
  };
}
