import { failIn } from '../kit/common-phases.ts';
import { defineWorkflow } from '../kit/define.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { PROPOSABLE } from '../kit/shipping/propose.ts';
import { codePhase, nextInTier } from './phase-order.ts';
import { contract, contractReview } from './phases/contract.ts';
import { inReview, inspect, reprove } from './phases/follow-up.ts';
import { handOff, leave } from './phases/hand-off.ts';
import { auditTests, e2eEvaluate, reviewImpl } from './phases/judges.ts';
import { drawLessons } from './phases/lessons.ts';
import { untestedHunks } from './phases/mutate.ts';
import { identify, prepare, tier } from './phases/prepare.ts';
import { redTest } from './phases/red-test.ts';
import { openPull, ship } from './phases/ship.ts';
import { resume, retry } from './phases/take-up.ts';
import { verify } from './phases/verify.ts';
import { writeCode } from './phases/write-code.ts';
import { askPerson, onMessage } from './replies.ts';
import { acceptanceTester } from './roles/acceptance-tester.ts';
import { contractReviewer } from './roles/contract-reviewer.ts';
import { implementer } from './roles/implementer.ts';
import { planner } from './roles/planner.ts';
import { postMortem } from './roles/post-mortem.ts';
import { reviewer } from './roles/reviewer.ts';
import { testAuditor } from './roles/test-auditor.ts';
import { ticketExecutor } from './roles/ticket-executor.ts';
import { PROVABLE, Sprint } from './state.ts';
import { sprintView } from './views/sprint.ts';

// The chains and `/dev` borrow these groups of rows.

export const CONTRACT_PHASES = {
  prepare: { run: prepare },
  contract: { run: contract, role: planner, next: 'contract-review' },
  'contract-review': {
    run: contractReview,
    role: contractReviewer,
    next: 'tier',
    back: 'contract',
    limit: 3,
    to: ['contract', 'ended'],
  },
  tier: { run: tier({ pushes: true }), needs: ['contract', 'ids'], to: ['approval', 'ended'] },
  approval: { run: askPerson, to: ['prepare', 'contract', 'tier', 'retry', 'leave'] },
} as const;

/** `phase-order.ts` says which of these each tier has. */
export const TIER_PHASES = {
  execute: { run: writeCode(ticketExecutor), role: ticketExecutor, needs: ['contract'], next: 'verify-local' },
  'verify-local': { run: verify, actor: 'the gates', needs: PROVABLE, next: nextInTier, back: 'execute', limit: 3 },
  'red-test': {
    run: redTest,
    actor: 'tester and the red gate',
    needs: ['contract'],
    next: nextInTier,
    back: 'red-test',
    limit: 3,
  },
  'audit-tests': { run: auditTests, role: testAuditor, needs: ['plan'], next: nextInTier, back: 'red-test', limit: 3 },
  implement: { run: writeCode(implementer), role: implementer, needs: ['contract'], next: 'verify-test' },
  'verify-test': { run: verify, actor: 'the gates', needs: PROVABLE, next: nextInTier, back: codePhase, limit: 3 },
  'review-impl': {
    run: reviewImpl,
    role: reviewer,
    needs: ['contract'],
    next: 'e2e-evaluate',
    back: 'implement',
    limit: 2,
  },
  'e2e-evaluate': {
    run: e2eEvaluate,
    role: acceptanceTester,
    needs: ['contract'],
    next: nextInTier,
    back: codePhase,
    limit: 3,
  },
  'post-mortem': { run: drawLessons, role: postMortem, next: 'untested-hunks', to: ['untested-hunks'] },
} as const;

export const PULL_REQUEST_PHASES = {
  'untested-hunks': { run: untestedHunks, needs: PROVABLE, to: ['ship'] },
  ship: {
    run: ship,
    needs: [...PROVABLE, 'ids', 'branch'],
    to: ['open-pull', 'ended', 'inspect', 'resume', 'reprove'],
  },
  'open-pull': { run: openPull, needs: PROPOSABLE, to: ['inspect'] },
  'in-review': { run: inReview, to: ['inspect'] },
  inspect: {
    run: inspect,
    needs: ['pullRequest', 'branch', 'pushed'],
    to: ['inspect', 'in-review', 'reprove', 'contract', 'tier', 'escalated', 'leave', 'ended'],
  },
  reprove: { run: reprove, needs: [...PROVABLE, 'ids', 'followUp'], to: ['untested-hunks', 'inspect'] },
} as const;

export const ESCALATION_PHASES = {
  'hand-off': { run: handOff, needs: ['escalation'], to: ['escalated'] },
  escalated: CONTRACT_PHASES.approval,
  retry: { run: retry, needs: ['escalation'] },
  resume: { run: resume, needs: ['branch', 'pushed'] },
  leave: { run: leave, to: ['ended'] },
  ended: { run: { kind: 'end' } },
} as const;

/** One contract of `/generate`, from its negotiation to the merge of its pull request. */
export const sprintWorkflow = defineWorkflow({
  name: 'sprint',
  state: Sprint,
  migrations: [toVersion2],
  view: sprintView,
  onMessage,
  fail: failIn,
  first: 'identify',
  phases: {
    identify: { run: identify, to: ['prepare'] },
    ...CONTRACT_PHASES,
    ...TIER_PHASES,
    ...PULL_REQUEST_PHASES,
    ...ESCALATION_PHASES,
  },
});
