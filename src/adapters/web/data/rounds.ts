import type { Run } from '../../../engine/run.ts';
import type { Evidence } from '../../../gates/proof/results.ts';
import { outputOf } from '../../../workflows/kit/agents/run-artifacts.ts';
import { isPhase } from '../../../workflows/kit/state/work.ts';
import { type Facts, factsOf } from './facts.ts';
import type { RunSource } from './source.ts';
import type { ForkEntry } from './timeline.ts';

type Round = Facts['history'][number];

export interface RoundEntry extends Round {
  /** The commands behind a failure. */
  output: Evidence[];
  sealed?: boolean;
}

/** A round that was stored without its visit can be placed only if every visit of its phase gave one. */
function visitOf(run: Run, history: readonly Round[], round: Round): number | undefined {
  // A workstream's round has the visit of another run.
  if (round.stream !== undefined) return undefined;
  const past = run.trail.filter(({ phase, visit }) => phase === round.phase && visit !== run.visit);
  const rounds = history.filter(({ phase, stream }) => phase === round.phase && stream === undefined);
  return round.visit ?? (past.length === rounds.length ? past[rounds.indexOf(round)]?.visit : undefined);
}

export function roundsOf(
  { engine }: RunSource,
  run: Run,
  forks: readonly ForkEntry[],
  hasSecrets: boolean,
): Promise<RoundEntry[]> {
  const { history, feedback } = factsOf(run);
  const isOpen = (name: string): boolean => {
    const visits = run.trail.filter(({ phase }) => phase === name).map(({ visit }) => visit);
    return visits.length > 0 && !forks.some(({ visit, isSealed }) => isSealed && visits.includes(visit));
  };
  const entries = history.map(async (round): Promise<RoundEntry> => {
    const visit = visitOf(run, history, round);
    const kept = visit && round.verdict === 'fail' ? await outputOf(engine.store, run.id, visit) : undefined;
    const isLatest = feedback?.phase === round.phase && feedback.round === round.round && !round.stream;
    const ran = kept ?? (isLatest ? feedback.evidence : []);
    // Only the red gate's output is for the tester. Any other went to the role that writes code.
    const output = hasSecrets && isPhase(round.phase, 'red-test') ? [] : ran;
    const sealed = hasSecrets && !isOpen(round.phase) && { summary: '', findings: [], sealed: true };
    return { ...round, visit, output, ...sealed };
  });
  return Promise.all(entries);
}
