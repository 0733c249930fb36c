import { Usage } from '../../../domain/usage.ts';
import type { Run } from '../../../engine/run.ts';
import { isMarkedUnsealed } from '../../../workflows/kit/agents/run-artifacts.ts';
import { isPhase } from '../../../workflows/kit/state/work.ts';
import type { Facts } from './facts.ts';
import type { RunSource } from './source.ts';

export interface ForkEntry {
  key: string;
  role: string;
  visit: number;
  usage: Usage;
  isLive: boolean;
  /** It may have seen held-out tests, which are still secret. */
  isSealed: boolean;
}

export interface PhaseEntry {
  phase: string;
  visit: number;
  at: number;
  ms: number;
  /** Its time is a person's or other runs', and not this run's work. */
  isIdle: boolean;
  isCurrent: boolean;
  verdict?: 'pass' | 'fail' | undefined;
  /** The place of that verdict among the run's rounds. */
  round?: number | undefined;
  /** It went to a person before it had a verdict. */
  isInterrupted: boolean;
}

/** Forks of one role that run at once have a label each. */
const FORK_KEY = /^(\d+)-([^~]+)(?:~(.+))?$/;

export async function forksOf({ engine }: RunSource, run: Run, hasSecrets: boolean): Promise<ForkEntry[]> {
  const forks = Object.entries(run.tallies).map(async ([key, tally]): Promise<ForkEntry[]> => {
    const [, visit, name, label] = FORK_KEY.exec(key) ?? [];
    if (!name) return [];
    const role = label ? `${name} (${label})` : name;
    const isSealed = hasSecrets && !(await isMarkedUnsealed(engine.store, run.id, key));
    const isLive = run.status === 'working' && Number(visit) === run.visit;
    return [{ key, role, visit: Number(visit), usage: Usage.parse(tally), isLive, isSealed }];
  });
  return (await Promise.all(forks)).flat().sort((a, b) => a.visit - b.visit);
}

export function phasesOf({ engine }: RunSource, run: Run, history: Facts['history']): PhaseEntry[] {
  const { phases } = engine.workflow(run.workflow);
  const { trail } = run;
  return trail.map(({ phase, visit, at }, index) => {
    const isCurrent = visit === run.visit && run.status !== 'ended';
    const round = history.findLastIndex((each) => each.visit === visit);
    const verdict = history[round]?.verdict;
    const isKnown = !history.some((each) => each.phase === phase && !each.visit && !each.stream);
    const isInterrupted = !verdict && isKnown && isPhase(trail[index + 1]?.phase, 'hand-off');
    const ms = (trail[index + 1]?.at ?? (isCurrent ? Date.now() : at)) - at;
    const isIdle = phases[phase]?.kind !== 'work';
    return { phase, visit, at, ms, isIdle, isCurrent, isInterrupted, ...(verdict && { verdict, round }) };
  });
}
