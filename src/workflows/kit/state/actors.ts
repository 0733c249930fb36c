import type { WorkflowName } from '../../../domain/commands/commands.ts';
import type { Work } from './work.ts';

/** Who acts in each phase. */
type Actors = Record<string, string>;

const SPRINT: Actors = {
  contract: 'planner',
  'contract-review': 'contract-reviewer',
  execute: 'ticket-executor',
  'verify-local': 'the gates',
  'red-test': 'tester and the red gate',
  'audit-tests': 'test-auditor',
  implement: 'implementer',
  'verify-test': 'the gates',
  'review-impl': 'reviewer',
  'e2e-evaluate': 'acceptance-tester',
  'post-mortem': 'post-mortem',
};

const CHAIN: Actors = { research: 'researcher', implement: 'generator', 'code-review': 'code-reviewer' };

/** Where a command differs from a sprint. */
const BY_COMMAND: Partial<Record<WorkflowName, Actors>> = {
  feature: {
    ...CHAIN,
    interview: 'interviewer',
    contract: 'feature-planner',
    'contract-review': 'plan-reviewer',
    'qa-review': 'qa-reviewer',
    'code-review': 'code-reviewer and security-reviewer',
  },
  bugfix: { ...CHAIN, contract: 'debugger', 'red-test': 'debugger and the red gate' },
  refactor: { ...CHAIN, contract: 'architect' },
  crucible: {
    'set-up': 'crucible-planner',
    attempt: 'crucible-generator',
    score: 'evaluator',
    challenge: 'devils-advocate',
    reflect: 'self-reflector',
  },
  dev: {
    classify: 'classifier',
    analyze: 'analyzer',
    investigate: 'investigator',
    operate: 'builder',
    'goal-review': 'goal-reviewer',
  },
  'pr-review': { 'pr-review': 'code-reviewer' },
  'pr-description': { 'pr-description': 'pr-describer' },
};

export const actorOf = ({ request: { workflow } }: Pick<Work, 'request'>, phase: string): string | undefined =>
  (workflow && BY_COMMAND[workflow.name]?.[phase]) ?? SPRINT[phase];
