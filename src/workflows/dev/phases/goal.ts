import { redact } from '../../../domain/secrets.ts';
import { failed, type Verdict } from '../../../domain/verdict.ts';
import type { Step } from '../../../engine/workflow.ts';
import { describeVerdict } from '../../kit/agents/describe.ts';
import { escalate, routeVerdict } from '../../kit/loop.ts';
import { around, withDropped } from '../../kit/phase.ts';
import { roundsOf } from '../../kit/state/work.ts';
import { type Routed, type SprintContext, sprintPhase } from '../../sprint/phase.ts';
import { untestedHunks } from '../../sprint/phases/mutate.ts';
import type { Provable } from '../../sprint/state.ts';
import { describeGoal, describeItems, describeResults } from '../describe.ts';
import { type GoalReview, goalReviewer } from '../roles/goal-reviewer.ts';
import { type Dev, type Dispatch, type Result, successId, taskOf, withDev } from '../state.ts';
import { resultReport } from '../views/reports.ts';
import { askIfBlocked } from './classify.ts';
import { isProved } from './merge.ts';

type Review = NonNullable<Dispatch['review']>;

/** What was empty in this round. No model is asked to rule on it. */
function hollowsIn(work: Dev): Pick<Result, 'task' | 'hollow'>[] {
  const { dev, contract } = work;
  const hollows = dev.results.slice(dev.reviewed).filter(({ hollow }) => hollow);
  const noDiff = { task: taskOf(work), hollow: 'The development left no diff.' };
  return dev.kind === 'development' && !contract ? [...hollows, noDiff] : hollows;
}

function derive({ criteria }: Dispatch, report: GoalReview): Review {
  const given = criteria.map((_, index) => {
    const rulings = report.criteria.filter(({ id }) => Number(/\d+$/.exec(id)?.[0]) === index + 1);
    return rulings.find(({ verdict }) => verdict === 'fail') ?? rulings[0];
  });
  const rulings = given.map((ruling, index) => ({
    ...(ruling ?? { verdict: 'fail' as const, evidence: 'It was not evaluated.' }),
    id: successId(index),
  }));
  const met = rulings.filter(({ verdict }) => verdict === 'pass').length;
  const isAchieved = met === criteria.length && report.verdict === 'pass';
  return {
    ruling: isAchieved ? 'ACHIEVED' : met > 0 ? 'PARTIAL' : 'NOT_ACHIEVED',
    summary: given.some(Boolean) ? report.summary : 'Hollow success. The goal-reviewer evaluated no criterion.',
    criteria: rulings,
    findings: report.findings,
  };
}

function withLinks(work: Dev, { items: links = [] }: GoalReview): Dev {
  const { contract } = work;
  if (!contract || contract.items.length < 2) return work;
  const shows = (id: string, number: number): boolean =>
    links.some(({ item, criteria }) => item === number && criteria.some((given) => given.toUpperCase() === id));
  const criteria = contract.criteria.map((criterion) => ({
    ...criterion,
    items: contract.items.filter((_, index) => shows(criterion.id, index + 1)),
  }));
  return { ...work, contract: { ...contract, criteria } };
}

async function conclude(
  context: SprintContext,
  before: Dev,
  review: Review,
  remaining: string | undefined,
): Promise<Routed<Dev> | Step<Dev, 'ended'>> {
  const { dev, contract } = before;
  const isAchieved = review.ruling === 'ACHIEVED';
  const unmet = review.criteria.flatMap(({ id, verdict, evidence }, index) =>
    verdict === 'fail' ? `${id} is not met. ${dev.criteria[index]}: ${evidence}` : [],
  );
  const verdict: Verdict = {
    verdict: isAchieved ? 'pass' : 'fail',
    summary: `${review.ruling}. ${review.summary}`,
    findings: [...failed(review.summary, unmet).findings, ...review.findings],
  };
  const task = remaining?.trim() || describeVerdict(verdict);
  const work = withDev(before, { review, task, reviewed: dev.results.length });
  const step = routeVerdict(context, work, 'goal-review', verdict);
  if (isAchieved && !contract)
    return { to: 'ended', state: { ...step.state, outcome: 'answered', report: await redact(resultReport(work)) } };
  if (isAchieved || step.to === 'hand-off' || !dev.results.slice(dev.reviewed).some(({ isSkipped }) => isSkipped))
    return step;
  const reason = 'The goal is not achieved without the workstream that was skipped. A retry takes it up again.';
  return escalate(step.state, {
    kind: 'failed',
    phase: 'goal-review',
    round: roundsOf(step.state, 'goal-review'),
    reason,
    retryAt: step.to,
  });
}

export const goalReview = sprintPhase(async (context, work: Dev) => {
  // A retry may have moved the work to a newer base, and a resume may have passed a merge by.
  if (work.dev.arrived.length > 0 || (work.contract && !isProved(work))) return { to: 'merge', state: work };
  const hollows = hollowsIn(work);
  if (hollows.length > 0) {
    const summary = `Hollow success. ${[...new Set(hollows.map(({ hollow }) => hollow))].join(' ')}`;
    const remaining = hollows.map(({ task }) => task).join('\n\n');
    return conclude(context, work, { ruling: 'NOT_ACHIEVED', summary, criteria: [], findings: [] }, remaining);
  }
  try {
    const result = await context.fork(goalReviewer, {
      task: 'Rule on every success criterion of <goal>.',
      withStory: 'alone',
      withDiff: work.contract !== undefined,
      sections: [describeGoal(work.dev), describeItems(work.contract?.items), describeResults(work.dev.results)],
    });
    const { report } = result;
    return await conclude(
      context,
      withLinks(withDropped(work, result), report),
      derive(work.dev, report),
      report.remaining,
    );
  } catch (error) {
    return askIfBlocked(work, error, 'goal-review');
  }
});

/** After a new contract or a person's push, the sprint's own order leads here. */
export const hunksOnceAchieved = around(untestedHunks, async (context, work: Dev & Provable) =>
  work.dev.review?.ruling === 'ACHIEVED' ? untestedHunks.perform(context, work) : { to: 'goal-review', state: work },
);
