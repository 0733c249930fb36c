import type { Step } from '../../engine/workflow.ts';
import { escalate, type Result, record, routeVerdict } from '../kit/loop.ts';
import type { DynamicPhase, Table } from '../kit/table.ts';
import { dynamic } from '../kit/table.ts';
import type { SprintPhase } from './phase-order.ts';
import { codePhase, phaseOrderOf } from './phase-order.ts';
import { type Sprint, withTestsSeen } from './state.ts';

/** A step whose phase depends on the table, the tier or the chain. */
export type Routed<State = Sprint> = Step<State, DynamicPhase | 'hand-off'>;

export const toPhase = <State>(phase: SprintPhase, state: State): Step<State, DynamicPhase> => ({
  to: dynamic(phase),
  state,
});

/** To the first phase after the contract. */
export const beginWork = (sprint: Sprint): Step<Sprint, DynamicPhase> =>
  toPhase(phaseOrderOf(sprint)[0] ?? 'tier', sprint);

export function route(context: { table: Table }, sprint: Sprint, phase: SprintPhase, result: Result): Routed {
  const step = routeVerdict(context, sprint, phase, result);
  // Also on the way in, since a fork that fails hands back no state.
  return [phase, step.to].includes(codePhase(sprint)) ? { ...step, state: withTestsSeen(step.state) } : step;
}

/** For failures that no further round may try to work around. */
export function escalateAtOnce(
  { table }: { table: Table },
  before: Sprint,
  phase: SprintPhase,
  kind: 'drift' | 'secrets',
  result: Result,
): Routed {
  const { work: sprint, round } = record(before, phase, result);
  const loop = table.loopOf(sprint, phase);
  const state = { ...sprint, feedback: { ...round, evidence: [], alarm: kind, loop } };
  const retryAt = loop?.back ?? phase;
  return escalate(state, { kind, phase, round: round.round, reason: result.summary, retryAt });
}
