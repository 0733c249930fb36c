import type { Tier } from '../../domain/tier.ts';
import { type ChainName, chainOf } from '../chains/state.ts';
import type { Loop, Work } from '../kit/state/work.ts';
import type { Sprint } from './state.ts';

const PHASES: Record<Tier, readonly string[]> = {
  T1: ['execute', 'verify-local', 'e2e-evaluate'],
  T2: ['red-test', 'implement', 'verify-test', 'e2e-evaluate', 'post-mortem'],
  T3: ['red-test', 'audit-tests', 'implement', 'verify-test', 'review-impl', 'e2e-evaluate', 'post-mortem'],
};

const CHAIN_PHASES: Record<ChainName, readonly string[]> = {
  feature: ['red-test', 'implement', 'verify-test', 'qa-review', 'code-review'],
  bugfix: ['red-test', 'implement', 'verify-test', 'code-review'],
  refactor: ['implement', 'verify-test', 'code-review'],
};

const [OF_TIERS, OF_CHAINS] = [Object.values(PHASES), Object.values(CHAIN_PHASES)];

export const isOnlyInTiers = (phase: string): boolean =>
  OF_TIERS.flat().includes(phase) && !OF_CHAINS.flat().includes(phase);

/** Such a phase takes for granted that the gates have passed. */
export const followsTheGates = (phase: string): boolean =>
  ['untested-hunks', 'ship', 'open-pull'].includes(phase) ||
  [...OF_TIERS, ...OF_CHAINS].some(
    (phaseOrder) => phaseOrder.indexOf(phase) > phaseOrder.findIndex((name) => name.startsWith('verify-')),
  );

/** `word` is how people see a failing verdict. */
type Loops = Record<string, Loop & { word: string }>;

const LOOPS: Loops = {
  'contract-review': { back: 'contract', limit: 3, word: 'NEEDS_FIX' },
  'verify-local': { back: 'execute', limit: 3, word: 'FAIL' },
  'red-test': { back: 'red-test', limit: 3, word: 'FAIL' },
  'audit-tests': { back: 'red-test', limit: 3, word: 'NEEDS_IMPROVEMENT' },
  'verify-test': { back: 'implement', limit: 3, word: 'FAIL' },
  'review-impl': { back: 'implement', limit: 2, word: 'NEEDS_FIX' },
  'e2e-evaluate': { back: 'implement', limit: 3, word: 'ITERATE' },
};

/** A chain's generator gets three repairs. */
const CHAIN_LOOPS: Loops = {
  ...LOOPS,
  contract: { back: 'contract', limit: 3, word: 'FAIL' },
  'contract-review': { back: 'contract', limit: 3, word: 'REVISE' },
  'verify-test': { back: 'implement', limit: 4, word: 'FAIL' },
  'qa-review': { back: 'implement', limit: 4, word: 'FAIL' },
};

const loopsOf = (work: Work): Loops => (chainOf(work) ? CHAIN_LOOPS : LOOPS);

export const failingWord = (work: Work, phase: string): string => loopsOf(work)[phase]?.word ?? 'FAIL';

const isT1 = (sprint: Sprint): boolean => sprint.decision?.tier === 'T1' && !chainOf(sprint);
export const codePhase = (sprint: Sprint): string => (isT1(sprint) ? 'execute' : 'implement');
export const verifyPhase = (sprint: Sprint): string => (isT1(sprint) ? 'verify-local' : 'verify-test');

export function loopOf(sprint: Sprint, phase: string): Loop | undefined {
  const loop = loopsOf(sprint)[phase];
  return loop && { back: loop.back === 'implement' ? codePhase(sprint) : loop.back, limit: loop.limit };
}

/** The phases that lead to a contract. */
export function openingOf(sprint: Sprint): [string, ...string[]] {
  const chain = chainOf(sprint);
  if (!chain) return ['contract', 'contract-review'];
  if (chain !== 'feature') return ['research', 'contract'];
  const planning = ['contract', 'contract-review'];
  return sprint.chain?.isInterviewed ? ['interview', 'research', ...planning] : ['research', ...planning];
}

/** The phases that the contract's own tier has, and that the lower one at which it runs lacks. */
export function phasesLeftOut(sprint: Sprint): string[] {
  const { decision } = sprint;
  if (!decision || chainOf(sprint) || decision.tier >= decision.classified) return [];
  const phaseOrder = phaseOrderOf(sprint);
  return PHASES[decision.classified].filter((phase) => !phaseOrder.includes(phase));
}

/** The chain's phases, or those of the tier that this sprint needs, in order. */
export function phaseOrderOf(sprint: Sprint): string[] {
  const chain = chainOf(sprint);
  if (chain) return [...CHAIN_PHASES[chain]];
  const tier = sprint.decision?.tier;
  if (!tier) return [];
  const iterates = sprint.history.filter(({ phase, verdict }) => phase === 'e2e-evaluate' && verdict === 'fail').length;
  const isNeeded: Record<string, boolean | undefined> = {
    'e2e-evaluate': tier !== 'T1' || sprint.contract?.criteria.some(({ kind }) => kind === 'assert') === true,
    'post-mortem': !sprint.followUp && (tier === 'T3' || iterates >= 2),
  };
  return PHASES[tier].filter((phase) => isNeeded[phase] ?? true);
}
