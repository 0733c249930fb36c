import { cut } from '../../domain/text/text.ts';
import type { Verdict } from '../../domain/verdict.ts';
import type { Step } from '../../engine/workflow.ts';
import type { Evidence } from '../../gates/proof/results.ts';
import { type Escalation, type Round, roundsOf, type Work } from './state/work.ts';
import type { DynamicPhase, Table } from './table.ts';

export interface Result extends Verdict {
  quality_dropped?: boolean | undefined;
  evidence?: Evidence[];
}

export function escalate<State extends Work>(
  work: State,
  cause: Pick<Escalation, 'kind' | 'phase' | 'reason'> & Partial<Escalation>,
): Step<State, 'hand-off'> {
  const number = work.escalations + 1;
  const escalation = {
    number,
    round: roundsOf(work, cause.phase) + 1,
    retryAt: cause.phase,
    ...cause,
    reason: cut(cause.reason, 8000),
  };
  return { to: 'hand-off', state: { ...work, escalation, escalations: number } };
}

export const withSign = <State extends Work>(work: State, sign: string | undefined | false): State =>
  sign && !work.signs.includes(sign) ? { ...work, signs: [...work.signs, sign] } : work;

export function record<State extends Work>(work: State, phase: string, result: Result): { work: State; round: Round } {
  const { verdict, summary, findings } = result;
  const round = { phase, round: roundsOf(work, phase) + 1, verdict, summary, findings };
  const sign = result.quality_dropped && `The judge of \`${phase}\` found that quality has dropped.`;
  return { round, work: withSign({ ...work, history: [...work.history, round] }, sign) };
}

/** The bounded loop of the phase's row: on to `next`, `back` for another round, or to a person. */
export function routeVerdict<State extends Work>(
  { table }: { table: Table },
  before: State,
  phase: string,
  result: Result,
): Step<State, DynamicPhase | 'hand-off'> {
  const loop = table.loopOf(before, phase);
  const { work, round } = record(before, phase, result);
  if (result.verdict === 'pass' || !loop)
    return { to: table.nextOf(before, phase), state: { ...work, feedback: undefined } };

  const failures = (work.failures[phase] ?? 0) + 1;
  const feedback = { ...round, evidence: result.evidence ?? [], loop };
  const state = { ...work, feedback, failures: { ...work.failures, [phase]: failures } };
  if (failures < loop.limit) return { to: loop.back, state };
  const reason = `\`${phase}\` has failed ${failures} times, and its limit is ${loop.limit}.`;
  return escalate(state, { kind: 'rounds', phase, round: round.round, reason, retryAt: loop.back });
}
