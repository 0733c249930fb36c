import { waitForAnswer } from '../kit/asking.ts';
import { failIn } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { PROPOSABLE } from '../kit/shipping/propose.ts';
import { CONTRACT_PHASES, ESCALATION_PHASES, PULL_REQUEST_PHASES, TIER_PHASES } from '../sprint/definition.ts';
import { isRevision } from '../sprint/phase-order.ts';
import { identify } from '../sprint/phases/prepare.ts';
import { onMessage } from '../sprint/replies.ts';
import { Sprint } from '../sprint/state.ts';
import { sprintView } from '../sprint/views/sprint.ts';
import { generate } from './phases/generate.ts';
import { chainTier, interview, planReview, propose, redTest, research } from './phases/plan.ts';
import { codeReview, openPullWithFindings, qaReview } from './phases/review.ts';
import { architect } from './roles/architect.ts';
import { bugDebugger } from './roles/debugger.ts';
import { featurePlanner } from './roles/feature-planner.ts';
import { generator } from './roles/generator.ts';
import { interviewer } from './roles/interviewer.ts';
import { planReviewer } from './roles/plan-reviewer.ts';
import { qaReviewer } from './roles/qa-reviewer.ts';
import { researcher } from './roles/researcher.ts';
import { Chain, chainOf } from './state.ts';

const withChainBegun = (sprint: Sprint): Sprint => ({
  ...sprint,
  chain: sprint.chain ?? Chain.parse({ isInterviewed: sprint.request.interview }),
});

const isFeature = (sprint: Sprint): boolean => chainOf(sprint) === 'feature';
const PROPOSERS = { feature: featurePlanner, bugfix: bugDebugger, refactor: architect };

/** `/feature`, `/bugfix` and `/refactor` are sprints with other roles, and an order of their own in place of a tier's. */
export const chainWorkflow = defineWorkflow({
  name: 'chain',
  state: Sprint.transform(withChainBegun),
  migrations: [toVersion2],
  commands: {
    feature: {
      usage: '[--interview] [request]',
      does: 'Researches, plans, builds and reviews a feature',
      closesIssue: true,
    },
    bugfix: {
      usage: '[request]',
      does: 'Finds a bug’s cause, reproduces it in a test, and fixes it',
      closesIssue: true,
    },
    refactor: { usage: '[request]', does: 'Changes the design and keeps the behaviour', closesIssue: true },
  },
  view: sprintView,
  onMessage,
  fail: failIn,
  first: 'identify',
  phases: {
    identify: { run: identify, to: ['prepare'] },
    ...CONTRACT_PHASES,
    interview: { run: interview, role: interviewer, next: 'research', to: ['question', 'interview', 'research'] },
    question: { run: waitForAnswer<Sprint>() },
    research: { run: research, role: researcher, needs: ['chain'], next: 'contract', to: ['interview'] },
    contract: {
      run: propose,
      actor: (sprint: Sprint) => PROPOSERS[chainOf(sprint) ?? 'feature'].name,
      needs: ['chain'],
      next: (sprint: Sprint) => (isFeature(sprint) ? 'contract-review' : 'tier'),
      back: 'contract',
      limit: 3,
    },
    'contract-review': { ...CONTRACT_PHASES['contract-review'], run: planReview, role: planReviewer, needs: ['chain'] },
    tier: { ...CONTRACT_PHASES.tier, run: chainTier },

    'red-test': {
      ...TIER_PHASES['red-test'],
      run: redTest,
      actor: (sprint: Sprint) => `${chainOf(sprint) === 'bugfix' ? 'debugger' : 'tester'} and the red gate`,
      next: 'implement',
    },
    implement: { run: generate, role: generator, needs: ['chain', 'contract'], next: 'verify-test', to: ['implement'] },
    // The generator gets three repairs.
    'verify-test': {
      ...TIER_PHASES['verify-test'],
      next: (sprint: Sprint) => (isFeature(sprint) ? 'qa-review' : 'code-review'),
      back: 'implement',
      limit: 4,
    },
    'qa-review': {
      run: qaReview,
      role: qaReviewer,
      needs: ['chain', 'contract', 'plan'],
      next: 'code-review',
      back: 'implement',
      limit: 4,
    },
    'code-review': {
      run: codeReview,
      actor: (sprint: Sprint) => (isFeature(sprint) ? 'code-reviewer and security-reviewer' : 'code-reviewer'),
      needs: ['chain', 'contract'],
      next: (sprint: Sprint) => (isRevision(sprint) ? 'post-mortem' : 'untested-hunks'),
    },
    'post-mortem': TIER_PHASES['post-mortem'],

    ...PULL_REQUEST_PHASES,
    'open-pull': { run: openPullWithFindings, needs: [...PROPOSABLE, 'chain'], to: ['inspect'] },
    ...ESCALATION_PHASES,
  },
});
