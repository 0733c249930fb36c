import type { Step } from '../../engine/workflow.ts';
import { commonPhases, failIn, messageHandler } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { CONTRACT_PHASES, ESCALATION_PHASES, PULL_REQUEST_PHASES, TIER_PHASES } from '../sprint/definition.ts';
import { handOff } from '../sprint/phases/hand-off.ts';
import { identify, tier } from '../sprint/phases/prepare.ts';
import { ship } from '../sprint/phases/ship.ts';
import { retry } from '../sprint/phases/take-up.ts';
import { onMessage } from '../sprint/replies.ts';
import { PROVABLE, sprintReplies } from '../sprint/state.ts';
import { classifyRequest, classifyWorkstream } from './phases/classify.ts';
import { inquire, operate } from './phases/direct.ts';
import { dispatch, finish, finished, workstreams } from './phases/dispatch.ts';
import { goalReview, hunksOnceAchieved } from './phases/goal.ts';
import { merge, verifyMerge } from './phases/merge.ts';
import { forWholeTree, handOffUnpushed, leaveToParent, leaveWithAll, reportingBugs } from './phases/unfinished.ts';
import { askForTree } from './replies.ts';
import { builder } from './roles/builder.ts';
import { classifier } from './roles/classifier.ts';
import { goalReviewer } from './roles/goal-reviewer.ts';
import { analyzer, investigator } from './roles/inquirers.ts';
import { Dev } from './state.ts';
import { devView, workstreamStatus } from './views/dev.ts';

const COMMON_PHASES = commonPhases<Dev>();

/** Both the top and a workstream can split their task, merge and prove what comes back, and run a sprint's phases. */
const SPLITTING_PHASES = {
  ...COMMON_PHASES,
  workstreams: { run: workstreams, to: ['merge', 'leave'] },
  merge: { run: merge, to: ['dispatch'] },

  ...CONTRACT_PHASES,
  approval: { ...CONTRACT_PHASES.approval, run: askForTree },
  escalated: { ...CONTRACT_PHASES.approval, run: askForTree },

  ...TIER_PHASES,
  'verify-local': { ...TIER_PHASES['verify-local'], run: verifyMerge, to: ['merge'] },
  'verify-test': { ...TIER_PHASES['verify-test'], run: verifyMerge, to: ['merge'] },
} as const;

const toGoalReview = (state: Dev): Step<Dev, 'goal-review'> => ({ to: 'goal-review', state });
const afterGoal = ({ contract }: Dev): 'untested-hunks' | 'ended' => (contract ? 'untested-hunks' : 'ended');

/** The top of a tree of workstreams. It alone talks and ships. */
export const devWorkflow = defineWorkflow({
  name: 'dev',
  state: Dev,
  keeps: ['dev'],
  migrations: [toVersion2],
  commands: {
    dev: {
      usage: '[--single] REQUEST',
      does: 'Takes any request or question',
      takesMentions: true,
      ifEmpty: 'The request is empty. Say what you want after the command, as in `/dev how does login work?`',
    },
  },
  view: devView,
  onMessage,
  fail: failIn,
  first: 'classify',
  phases: {
    classify: { run: classifyRequest, role: classifier, to: ['dispatch', 'question', 'classify'] },
    dispatch: { run: dispatch(toGoalReview), to: ['workstreams', 'goal-review'] },
    ...SPLITTING_PHASES,
    'goal-review': {
      run: goalReview,
      role: goalReviewer,
      next: afterGoal,
      back: 'classify',
      limit: 3,
      to: ['merge', 'question', 'goal-review', 'ended'],
    },

    identify: { run: identify, to: ['prepare'] },
    ...PULL_REQUEST_PHASES,
    'untested-hunks': { run: hunksOnceAchieved, needs: PROVABLE, to: ['ship', 'goal-review'] },
    ship: { ...PULL_REQUEST_PHASES.ship, run: forWholeTree(ship) },

    'hand-off': { ...ESCALATION_PHASES['hand-off'], run: reportingBugs(forWholeTree(handOff)) },
    retry: { ...ESCALATION_PHASES.retry, run: forWholeTree(retry) },
    resume: ESCALATION_PHASES.resume,
    leave: { run: leaveWithAll, to: ['ended'] },
  },
});

/** It ends with its tree where a sprint would ship, and its base never moves. */
export const workstreamWorkflow = defineWorkflow({
  name: 'workstream',
  state: Dev,
  keeps: ['dev'],
  migrations: [toVersion2],
  onMessage: messageHandler<Dev>(workstreamStatus, sprintReplies),
  fail: failIn,
  first: 'classify',
  phases: {
    classify: {
      run: classifyWorkstream,
      role: classifier,
      to: ['analyze', 'investigate', 'operate', 'prepare', 'contract', 'dispatch', 'question', 'classify'],
    },
    analyze: { run: inquire(analyzer, 'Answer the question that is the Story’s task.'), role: analyzer, to: ['ended'] },
    investigate: {
      run: inquire(investigator, 'Find out what the Story’s task asks.'),
      role: investigator,
      to: ['ended'],
    },
    operate: { run: operate, role: builder, to: ['ended'] },
    dispatch: { run: dispatch(finished), to: ['workstreams', 'ended'] },
    ...SPLITTING_PHASES,
    tier: { ...CONTRACT_PHASES.tier, run: tier({ pushes: false }) },
    'untested-hunks': { run: finish, to: ['ended'] },

    'hand-off': { run: reportingBugs(handOffUnpushed), needs: ['escalation'], to: ['escalated'] },
    retry: { ...COMMON_PHASES.retry, run: forWholeTree(COMMON_PHASES.retry.run) },
    leave: { run: leaveToParent, to: ['ended'] },
  },
});
