import type { Step } from '../../engine/workflow.ts';
import { escalate, loopOn, type Result, record } from '../kit/loop.ts';
import { codePhase, loopOf, openingOf, phaseOrderOf } from './phase-order.ts';
import { type Sprint, withTestsSeen } from './state.ts';

function phaseAfter(sprint: Sprint, phase: string): string {
  const phaseOrder = [...openingOf(sprint), 'tier', ...phaseOrderOf(sprint)];
  // A refactoring has no such phase of its own, but a conflict in a test calls the tester in.
  if (phase === 'red-test' && !phaseOrder.includes(phase)) return codePhase(sprint);
  return phaseOrder[phaseOrder.indexOf(phase) + 1] ?? 'untested-hunks';
}

export const beginForks = (sprint: Sprint): Step<Sprint> => ({ to: phaseOrderOf(sprint)[0] ?? 'tier', state: sprint });

export function route(sprint: Sprint, phase: string, result: Result): Step<Sprint> {
  const step = loopOn(sprint, phase, result, { next: phaseAfter(sprint, phase), loop: loopOf(sprint, phase) });
  // Also on the way in, since a fork that fails hands back no state.
  return [phase, step.to].includes(codePhase(sprint)) ? { ...step, state: withTestsSeen(step.state) } : step;
}

/** For failures that no further round may try to work around. */
export function escalateAtOnce(before: Sprint, phase: string, kind: 'drift' | 'secrets', result: Result): Step<Sprint> {
  const { work: sprint, round } = record(before, phase, result);
  const loop = loopOf(sprint, phase);
  const state = { ...sprint, feedback: { ...round, evidence: [], alarm: kind, loop } };
  const retryAt = loop?.back ?? phase;
  return escalate(state, { kind, phase, round: round.round, reason: result.summary, retryAt });
}
