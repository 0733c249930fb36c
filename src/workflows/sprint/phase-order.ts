import type { Role } from '../../agent/role.ts';
import type { Tier } from '../../domain/tier.ts';
import { generator } from '../chains/roles/generator.ts';
import { type ChainName, chainOf } from '../chains/state.ts';
import type { Work } from '../kit/state/work.ts';
import { implementer } from './roles/implementer.ts';
import { ticketExecutor } from './roles/ticket-executor.ts';
import { isSprintPhase, type Sprint, type SprintPhase } from './state.ts';

const PHASES = {
  T1: ['execute', 'verify-local', 'e2e-evaluate', 'post-mortem'],
  T2: ['red-test', 'implement', 'verify-test', 'e2e-evaluate', 'post-mortem'],
  T3: ['red-test', 'audit-tests', 'implement', 'verify-test', 'review-impl', 'e2e-evaluate', 'post-mortem'],
} as const satisfies Record<Tier, SprintPhase[]>;
export type TierPhase = (typeof PHASES)[Tier][number];

const CHAIN_PHASES: Record<ChainName, SprintPhase[]> = {
  feature: ['red-test', 'implement', 'verify-test', 'qa-review', 'code-review'],
  bugfix: ['red-test', 'implement', 'verify-test', 'code-review'],
  refactor: ['implement', 'verify-test', 'code-review'],
};

const ORDERS: (readonly string[])[] = [...Object.values(PHASES), ...Object.values(CHAIN_PHASES)];

/** Such a phase takes for granted that the gates have passed. */
export const followsTheGates = (phase: string): boolean =>
  isSprintPhase(phase, 'untested-hunks', 'ship', 'open-pull') ||
  ORDERS.some((phaseOrder) => phaseOrder.indexOf(phase) > phaseOrder.findIndex((name) => name.startsWith('verify-')));

/** How people see a failing verdict. */
export function failingWord(work: Work, phase: string): string {
  if (isSprintPhase(phase, 'contract-review') && chainOf(work)) return 'REVISE';
  if (isSprintPhase(phase, 'contract-review', 'review-impl')) return 'NEEDS_FIX';
  if (isSprintPhase(phase, 'audit-tests')) return 'NEEDS_IMPROVEMENT';
  return isSprintPhase(phase, 'e2e-evaluate') ? 'ITERATE' : 'FAIL';
}

const isT1 = (sprint: Sprint): boolean => sprint.decision?.tier === 'T1' && !chainOf(sprint);
/** A maintainer has had to correct the work, which is a lesson at any tier. */
export const isRevision = ({ followUp }: Sprint): boolean => followUp?.kind === 'revision';
export const codePhase = (sprint: Sprint): 'execute' | 'implement' => (isT1(sprint) ? 'execute' : 'implement');
export const verifyPhase = (sprint: Sprint): 'verify-local' | 'verify-test' =>
  isT1(sprint) ? 'verify-local' : 'verify-test';

/** The phases that lead to a contract. */
export function openingOf(sprint: Sprint): [SprintPhase, ...SprintPhase[]] {
  const chain = chainOf(sprint);
  if (!chain) return ['contract', 'contract-review'];
  if (chain !== 'feature') return ['research', 'contract'];
  const planning = ['contract', 'contract-review'] as const;
  return sprint.chain?.isInterviewed ? ['interview', 'research', ...planning] : ['research', ...planning];
}

/** The phases that the contract's own tier has, and that the lower one at which it runs lacks. */
export function phasesLeftOut(sprint: Sprint): TierPhase[] {
  const { decision } = sprint;
  if (!decision || chainOf(sprint) || decision.tier >= decision.classified) return [];
  const phaseOrder = phaseOrderOf(sprint);
  return PHASES[decision.classified].filter((phase) => !phaseOrder.includes(phase));
}

/** The phases of its tier that this sprint needs, in order. */
function tierOrderOf(sprint: Sprint): TierPhase[] {
  const tier = sprint.decision?.tier;
  if (!tier) return [];
  const iterates = sprint.history.filter(
    ({ phase, verdict }) => isSprintPhase(phase, 'e2e-evaluate') && verdict === 'fail',
  ).length;
  const wasHard = tier === 'T3' || (tier === 'T2' && iterates >= 2);
  const isNeeded: Partial<Record<TierPhase, boolean>> = {
    'e2e-evaluate': tier !== 'T1' || sprint.contract?.criteria.some(({ kind }) => kind === 'assert') === true,
    'post-mortem': !sprint.onHead && (sprint.followUp ? isRevision(sprint) : wasHard),
  };
  return PHASES[tier].filter((phase) => isNeeded[phase] ?? true);
}

export function nextInTier(sprint: Sprint, phase: string): TierPhase | 'untested-hunks' {
  const order = tierOrderOf(sprint).filter((name) => !(sprint.isCodeKept && name === 'implement'));
  const at = order.findIndex((name) => isSprintPhase(phase, name));
  // T1 has no tester, but a conflict in a test calls one in.
  return at < 0 ? codePhase(sprint) : (order[at + 1] ?? 'untested-hunks');
}

/** The phases from the agreed contract to its proof: the chain's, or the tier's. */
export function phaseOrderOf(sprint: Sprint): SprintPhase[] {
  const chain = chainOf(sprint);
  if (!chain) return tierOrderOf(sprint);
  return isRevision(sprint) ? [...CHAIN_PHASES[chain], 'post-mortem'] : CHAIN_PHASES[chain];
}

/** The role that writes the code. */
export const coderOf = (sprint: Sprint): Role =>
  chainOf(sprint) ? generator : isT1(sprint) ? ticketExecutor : implementer;
