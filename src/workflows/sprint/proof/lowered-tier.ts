import type { TierPhase } from '../phase-order.ts';
import { phasesLeftOut } from '../phase-order.ts';
import type { Sprint } from '../state.ts';

/** Only the phases that check a change. */
const NAMES: Partial<Record<TierPhase, string>> = {
  'red-test': 'no separate tester or held-out tests',
  'audit-tests': 'no test audit',
  'review-impl': 'no code review',
  'e2e-evaluate': 'no acceptance test',
};

/** What a change did not get, when it ran below its tier. */
export function loweredTier(sprint: Sprint): string | false {
  const { decision } = sprint;
  const missing = phasesLeftOut(sprint).flatMap((phase) => NAMES[phase] ?? []);
  if (!decision || missing.length === 0) return false;
  // A chore of `/dev`, or a merge of its workstreams, can be below its tier with neither.
  const isCold = decision.coldStart && sprint.config.coldStart === 'force';
  const cause = decision.forced ? '`--force-tier` ran it' : isCold ? '`coldStart: force` ran it' : 'it ran';
  const what = new Intl.ListFormat('en-GB').format(missing);
  return `Its contract makes this change ${decision.classified} (${decision.reason}), but ${cause} as ${decision.tier}, so it got ${what}.`;
}
