import { faultOfTasks } from '../../../domain/tasks.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { secondOpinion } from '../../kit/agents/second-opinion.ts';
import { ask } from '../../kit/asking.ts';
import { record } from '../../kit/loop.ts';
import { around, withDropped } from '../../kit/phase.ts';
import { has, type With } from '../../kit/state/work.ts';
import { censorFor } from '../../sprint/held-out.ts';
import { type Routed, route, type SprintContext, sprintPhase } from '../../sprint/phase.ts';
import { askForProposal, reviewing, whyNotProposed, withOffer } from '../../sprint/phases/contract.ts';
import { tier } from '../../sprint/phases/prepare.ts';
import { proveTests, withTests, writeTests } from '../../sprint/phases/red-test.ts';
import { planFrom, tester } from '../../sprint/roles/tester.ts';
import { type Agreed, type Chained, withChain } from '../../sprint/state.ts';
import { architect } from '../roles/architect.ts';
import { bugDebugger } from '../roles/debugger.ts';
import { featurePlanner } from '../roles/feature-planner.ts';
import { interviewer } from '../roles/interviewer.ts';
import { planReviewer } from '../roles/plan-reviewer.ts';
import { type Research, researcher } from '../roles/researcher.ts';
import { type ChainName, chainOf } from '../state.ts';

const MAX_QUESTIONS = 8;

export const interview = sprintPhase(async (context, before) => {
  if (before.answered.length >= MAX_QUESTIONS) return { to: 'research', state: before };
  const result = await context.fork(interviewer, {
    task: 'Ask the next question, if one is needed.',
    withStory: 'alone',
  });
  const { summary, question, recommended } = result.report;
  const step = route(context, withDropped(before, result), 'interview', passed(summary));
  return question ? ask(step.state, { text: question, recommended, back: 'interview' }) : step;
});

function whyNotTheseSources({ sources }: Research, files: readonly string[]): string | undefined {
  const isThere = (source: string): boolean => {
    const path = source.replace(/^(\/workspace\/|\.\/)|:\d[\d,–-]*$|\/$/g, '');
    // Installed packages are in the checkout, but not in git.
    const isInstalled = /(^|\/)(node_modules|\.venv|vendor)\//.test(path);
    return (
      /^https?:\/\//.test(path) || isInstalled || files.some((file) => file === path || file.startsWith(`${path}/`))
    );
  };
  const missing = sources.filter((source) => !isThere(source));
  if (missing.length === 0) return undefined;
  return `These sources are not in the repository: ${missing.join(', ')}. Give only a path, \`path:line\` or a web address for each.`;
}

const SUBJECTS = { feature: 'this feature', bugfix: 'the fix of this bug', refactor: 'this refactoring' };

export const research = sprintPhase(async (context, before: Chained) => {
  const { fork, repository } = context;
  const chain = chainOf(before) ?? 'feature';
  const files = await repository.listFiles(before.base.commit);
  const result = await fork(researcher, {
    task: `Read the ground for ${SUBJECTS[chain]}.`,
    withStory: 'alone',
    objection: (report) => whyNotTheseSources(report, files),
  });
  const { report } = result;
  const sprint = withChain(withDropped(before, result), { research: report });
  if (!report.too_vague || chain !== 'feature' || sprint.chain.isInterviewed)
    return route(context, sprint, 'research', passed(report.summary));
  const { work: state } = record(sprint, 'research', passed('The request is too vague to plan.'));
  return { to: 'interview', state: withChain(state, { isInterviewed: true }) };
});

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
