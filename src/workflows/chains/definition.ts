import type { Workflow } from '../../engine/workflow.ts';
import { waitForAnswer } from '../kit/asking.ts';
import type { PhaseContext } from '../kit/host.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { around } from '../kit/phase.ts';
import { known, roundsOf } from '../kit/state/work.ts';
import { sprintWorkflow } from '../sprint/definition.ts';
import { isOnlyInTiers } from '../sprint/phase-order.ts';
import { Sprint } from '../sprint/state.ts';
import { generate } from './phases/generate.ts';
import { planReview, propose, redTest } from './phases/plan.ts';
import { interview, research } from './phases/research.ts';
import { codeReview, qaReview } from './phases/review.ts';
import { Chain, chainOf, seriousFindings } from './state.ts';
import { needsWorkReview } from './views/orchestration.ts';

async function showFindings({ host, run }: PhaseContext, sprint: Sprint): Promise<void> {
  const findings = seriousFindings(known(sprint, 'chain'));
  if (findings.length === 0) return;
  // A commit that only merges the base brings no new review, so its findings are not shown again.
  const key = `${run.id}/review-${roundsOf(sprint, 'code-review')}`;
  const review = { key, head: known(sprint, 'pushed'), ...needsWorkReview(findings) };
  await host.forge?.ensureReview(known(sprint, 'pullRequest').number, review);
}

const openPull = around(sprintWorkflow.phases['open-pull'], async (perform, context, sprint) => {
  const step = await perform(context, sprint);
  await showFindings(context, step.state);
  return step;
});

/** A refactoring has no tester, and stands on the tests that are there. */
const tier = around(sprintWorkflow.phases.tier, (perform, context, sprint) =>
  perform(context, chainOf(sprint) === 'refactor' ? { ...sprint, plan: { kind: 'existing' } } : sprint),
);

const withChainBegun = (sprint: Sprint): Sprint => ({
  ...sprint,
  chain: sprint.chain ?? Chain.parse({ isInterviewed: sprint.request.interview }),
});

/** `/feature`, `/bugfix` and `/refactor` are sprints with other roles, and a course of their own in place of a tier's. */
export const chainWorkflow: Workflow<Sprint, PhaseContext> = {
  ...sprintWorkflow,
  name: 'chain',
  state: Sprint.transform(withChainBegun),
  migrations: [toVersion2],
  phases: {
    ...Object.fromEntries(Object.entries(sprintWorkflow.phases).filter(([name]) => !isOnlyInTiers(name))),
    interview,
    question: waitForAnswer(),
    research,
    contract: propose,
    'contract-review': planReview,
    tier,
    'red-test': redTest,
    implement: generate,
    'qa-review': qaReview,
    'code-review': codeReview,
    'open-pull': openPull,
  },
};
