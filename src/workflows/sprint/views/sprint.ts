import { spentOn } from '../../../domain/usage.ts';
import { orchestrationReport } from '../../chains/views/orchestration.ts';
import { has } from '../../kit/state/work.ts';
import { blocks } from '../../kit/views/parts.ts';
import { commentsOf, questionComment, type Shown, type WorkView, workEnding } from '../../kit/views/work.ts';
import type { SprintPhase } from '../phase-order.ts';
import { type Sprint, sprintReplies } from '../state.ts';
import { contractComment, dryRunReport } from './contract.ts';
import { sprintHandoff } from './handoff.ts';
import { progressComment } from './progress.ts';
import { checkRunOf } from './proof.ts';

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
    comments: commentsOf(run, {
      progress,
      [`question-${run.visit}`]: question,
      contract,
      [handoff ? `blocked-${escalation?.number}` : 'report']: orchestration,
      [`handoff-${escalation?.number}`]: handoff,
      ending,
    }),
    checks: check ? [check] : [],
    report: blocks(orchestration, question || handoff || ending || sprint.report || contract || progress),
    replies: sprintReplies(sprint, run.phase),
  };
}
