import { faultOfTasks } from '../../../domain/tasks.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { secondOpinion } from '../../kit/agents/second-opinion.ts';
import { around, withDropped } from '../../kit/phase.ts';
import type { With } from '../../kit/state/fields.ts';
import { has } from '../../kit/state/fields.ts';
import { censorFor } from '../../sprint/held-out.ts';
import { askForProposal, reviewing, whyNotProposed, withOffer } from '../../sprint/phases/contract.ts';
import { proveTests, withTests, writeTests } from '../../sprint/phases/red-test.ts';
import { tier } from '../../sprint/phases/tier.ts';
import { planFrom, tester } from '../../sprint/roles/tester.ts';
import type { Routed } from '../../sprint/route.ts';
import { route } from '../../sprint/route.ts';
import type { Agreed, Chained } from '../../sprint/state.ts';
import { withChain } from '../../sprint/state.ts';
import { type SprintContext, sprintPhase } from '../../sprint/work.ts';
import { architect } from '../roles/architect.ts';
import { bugDebugger } from '../roles/debugger.ts';
import { featurePlanner } from '../roles/feature-planner.ts';
import { planReviewer } from '../roles/plan-reviewer.ts';
import { type ChainName, chainOf } from '../state.ts';

type Propose = (context: SprintContext, sprint: Chained) => Promise<Routed>;

const planFeature: Propose = async (context, sprint) => {
  const result = await context.fork(featurePlanner, {
    ...askForProposal(sprint, 'Plan this feature.'),
    objection: (proposal) => whyNotProposed(sprint.story, proposal) ?? faultOfTasks(proposal.tasks),
  });
  const { tasks, ...proposal } = result.report;
  const offered = await withOffer(context, withDropped(sprint, result), proposal);
  return route(context, withChain(offered, { tasks }), 'contract', passed(proposal.title));
};

/** Only a feature's plan has a reviewer. */
const agreed = (sprint: Chained): Chained => ({ ...sprint, contract: sprint.offers.at(-1)?.contract });

const debug: Propose = async (context, before) => {
  const result = await context.fork(bugDebugger, {
    ...askForProposal(before, 'Find this bug’s cause, and write the contract and the tests for its fix.'),
    draft: before.draftTree,
    objection: (proposal) => whyNotProposed(before.story, proposal),
  });
  const { report } = result;
  const offered = agreed(await withOffer(context, before, report));
  const sprint = await withTests(context, offered, result, (paths) => planFrom(report, paths));
  const censor = await censorFor(context, sprint);
  return route(context, withChain(sprint, { approach: censor(report.root_cause) }), 'contract', passed(report.title));
};

const design: Propose = async (context, before) => {
  const result = await context.fork(architect, {
    ...askForProposal(before, 'Design this refactoring.'),
    objection: (proposal) => whyNotProposed(before.story, proposal),
  });
  const { report } = result;
  const sprint = withChain(await withOffer(context, withDropped(before, result), report), { approach: report.design });
  const evidence = (sprint.offers.at(-1)?.onBase ?? []).filter(({ exitCode }) => exitCode !== 0);
  if (evidence.length === 0) return route(context, agreed(sprint), 'contract', passed(report.title));
  const findings = evidence.map(({ label }) => `${label} fails on the unchanged code.`);
  return route(context, sprint, 'contract', {
    ...failed('A refactoring’s commands must pass before it too.', findings),
    evidence,
  });
};

const PROPOSE: Record<ChainName, Propose> = { feature: planFeature, bugfix: debug, refactor: design };

export const propose = sprintPhase((context, sprint: Chained) =>
  PROPOSE[chainOf(sprint) ?? 'feature'](context, sprint),
);

export const planReview = reviewing(async (context, sprint: Chained, task) => {
  const { report, opinions, ...changes } = await secondOpinion(context, sprint.chain.opinions, planReviewer, task);
  return { sprint: withChain(withDropped(sprint, changes), { opinions }), report };
});

/** A bug's tests come with its contract. The debugger is asked again only when they do not hold, or need a change. */
export const redTest = sprintPhase((context, sprint: Agreed) => {
  if (chainOf(sprint) !== 'bugfix') return writeTests(context, sprint);
  const isUnproved = sprint.plan && !sprint.red && !sprint.feedback && !sprint.followUp;
  return isUnproved && has(sprint, 'testsTree')
    ? proveTests(context, sprint, 'The tests reproduce the bug.')
    : writeTests(context, sprint, { ...tester, name: bugDebugger.name });
});

const sprintTier = tier({ pushes: true });

/** A refactoring has no tester, and stands on the tests that are there. */
export const chainTier = around(sprintTier, (context, sprint: With<Agreed, 'ids'>) =>
  sprintTier.perform(context, chainOf(sprint) === 'refactor' ? { ...sprint, plan: { kind: 'existing' } } : sprint),
);
