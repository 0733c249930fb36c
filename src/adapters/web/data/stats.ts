import { Tier } from '../../../domain/tier.ts';
import type { Result, Summary } from './summary.ts';

export interface TierStats {
  tier: Tier;
  sprints: number;
  /** Shipped with proof. `helped` counts those of them that were escalated on the way. */
  passed: number;
  helped: number;
  /** Null with no sprints. */
  passRate: number | null;
  meanRounds: number | null;
  meanUsd: number | null;
}

export interface Stats {
  runs: number;
  working: number;
  waiting: number;
  usd: number;
  tiers: TierStats[];
}

const DAY_MS = 86_400_000;

const sum = (numbers: readonly number[]): number => Number(numbers.reduce((total, each) => total + each, 0).toFixed(6));

function tierStats(tier: Tier, sprints: readonly Result[]): TierStats {
  const mean = (total: number): number | null => (sprints.length > 0 ? total / sprints.length : null);
  const passed = sprints.filter(({ result }) => result !== 'not-passed').length;
  return {
    tier,
    sprints: sprints.length,
    passed,
    helped: sprints.filter(({ result }) => result === 'helped').length,
    passRate: mean(passed),
    meanRounds: mean(sum(sprints.map(({ rounds }) => rounds))),
    meanUsd: mean(sum(sprints.map(({ usd }) => usd))),
  };
}

/** Of the runs that moved in the last `days`. A run that works or waits is counted as such however old it is. */
export function statsOf(summaries: readonly Summary[], days = Infinity): Stats {
  const since = Date.now() - days * DAY_MS;
  const recent = summaries.filter(({ movedAt }) => movedAt >= since);
  const sprints = recent.flatMap((summary) => summary.sprints);
  return {
    runs: recent.length,
    working: summaries.filter(({ status }) => status === 'working').length,
    waiting: summaries.filter(({ status }) => status === 'waiting' || status === 'interrupted').length,
    usd: sum(recent.map(({ usd }) => usd)),
    tiers: Tier.options.map((tier) =>
      tierStats(
        tier,
        sprints.filter((sprint) => sprint.tier === tier),
      ),
    ),
  };
}
