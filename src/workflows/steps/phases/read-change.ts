import { replay } from '../../../gates/proof/verify.ts';
import { proveUnplanned } from '../../../gates/unplanned.ts';
import { codeReviewer } from '../../chains/roles/code-reviewer.ts';
import { section } from '../../kit/agents/describe.ts';
import { secondOpinion } from '../../kit/agents/second-opinion.ts';
import { working } from '../../kit/phase.ts';
import type { With } from '../../kit/state/work.ts';
import { templateAt } from '../../sprint/description.ts';
import { ending, examining } from '../phase.ts';
import { prDescriber } from '../roles/pr-describer.ts';
import { conclusionOf, type Reviewed, type SingleStep } from '../state.ts';
import { descriptionReport, reviewOf, reviewReport } from '../views/reports.ts';
import { gatesReport } from '../views/step.ts';

export const review = examining(async (context, step) => {
  const { report, opinions } = await secondOpinion(context, step.opinions, codeReviewer, {
    task: 'Review this pull request. It has no contract, and no gate has run on it: the <story> is its author’s own description, so check that against the diff. Your findings go on their lines, for its author.',
    withStory: 'alone',
    withDiff: true,
  });
  return { to: 'post-review', state: { ...step, review: report, opinions } };
});

/** Apart from `review`, so that a refusal by GitHub does not cost a second one. */
export const postReview = working(
  async ({ host, run }, step: With<Reviewed, 'head'>) => {
    const draft = { key: `${run.id}/review`, head: step.head, ...reviewOf(step) };
    if (step.story.issue) await host.forge?.ensureReview(step.story.issue, draft);
    return ending(step, reviewReport(step));
  },
  { isLightweight: true },
);

export const describe = examining(async ({ fork, repository }, step) => {
  const { report } = await fork(prDescriber, {
    task: 'Propose a description for this pull request.',
    withStory: 'alone',
    withDiff: true,
    sections: [section('commits', step.commits, 20_000)],
  });
  return ending(step, descriptionReport(step, report, await templateAt(repository, step.base.commit)));
});

export const verify = examining(async ({ gateContext }, step: With<SingleStep, 'tree'>) => {
  const gates = step.proof ? await replay(gateContext, step.proof) : await proveUnplanned(gateContext, step.tree);
  const state = { ...step, gates };
  return ending(state, gatesReport(state), conclusionOf(state) !== 'failure');
});
