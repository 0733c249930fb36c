/** What was measured for one limit. */
export type Result = {
  measure: string;
  value: number;
  limit: number;
  holds: boolean;
  /** Which side of the limit holds. */
  bound: Bound;
  /** `×` for a ratio. */
  unit: string;
  /** The two figures behind a ratio. */
  raw?: Pair & { unit: string; beside: string };
};

/** What each file in `rows/` exports as `row`. It cleans up whatever it starts. */
export type Row = { name: string; run(): Promise<Result[]> };

export type Pair = { ours: number; baseline: number };
type Bound = 'atMost' | 'atLeast';
type Limit = { atMost: number } | { atLeast: number };

export const ROUNDS = 5;

export function result(measure: string, value: number, unit: string, goal: Limit): Result {
  return 'atMost' in goal
    ? { measure, value, limit: goal.atMost, holds: value <= goal.atMost, bound: 'atMost', unit }
    : { measure, value, limit: goal.atLeast, holds: value >= goal.atLeast, bound: 'atLeast', unit };
}

export function ratio(measure: string, raw: NonNullable<Result['raw']>, goal: Limit): Result {
  return { ...result(measure, raw.ours / raw.baseline, '×', goal), raw };
}

export function median(values: number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? Number.NaN) + (sorted[Math.ceil(middle)] ?? Number.NaN)) / 2;
}

/** Runs both sides `rounds` times, taking turns to go first, so that a drift in the machine's speed falls on both. */
export async function interleaved<Sample>(
  sides: Record<keyof Pair, () => Promise<Sample>>,
  rounds = ROUNDS,
): Promise<Record<keyof Pair, Sample[]>> {
  const samples: Record<keyof Pair, Sample[]> = { ours: [], baseline: [] };
  const order = ['baseline', 'ours'] as const;
  for (let round = 0; round < rounds; round++) {
    for (const side of round % 2 === 0 ? order : order.toReversed()) samples[side].push(await sides[side]());
  }
  return samples;
}

export async function medians(sides: Record<keyof Pair, () => Promise<number>>, rounds = ROUNDS): Promise<Pair> {
  const { ours, baseline } = await interleaved(sides, rounds);
  return { ours: median(ours), baseline: median(baseline) };
}

export async function millisecondsOf(action: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await action();
  return performance.now() - start;
}
