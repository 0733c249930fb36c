import { Usage } from '../../../domain/usage.ts';
import type { Run } from '../../../engine/run.ts';
import { isMarkedUnsealed } from '../../../workflows/kit/agents/run-artifacts.ts';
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
    const past = trail.filter((entry) => entry.phase === phase && entry.visit !== run.visit);
    const rounds = history.filter((round) => round.phase === phase);
    // A visit that broke off left no round, and then nothing says which verdict belongs to which visit.
    const round = past.length === rounds.length ? rounds[past.findIndex((entry) => entry.visit === visit)] : undefined;
    const ms = (trail[index + 1]?.at ?? (isCurrent ? Date.now() : at)) - at;
    return { phase, visit, at, ms, isIdle: phases[phase]?.kind !== 'work', isCurrent, verdict: round?.verdict };
  });
}
