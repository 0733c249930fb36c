import { z } from 'zod';

const count = z.number().default(0);

export const Usage = z.object({
  usd: count,
  calls: count,
  /** Calls to a model with no known price, and the part of `usd` that they count as. The first release counted none. */
  unpriced_calls: count,
  assumed_usd: count,
  input_tokens: count,
  output_tokens: count,
  cache_read_tokens: count,
  cache_write_tokens: count,
});
export type Usage = z.infer<typeof Usage>;

const KEYS = Usage.keyof().options;

export function totalUsage(parts: readonly Partial<Usage>[]): Usage {
  const sums = KEYS.map((key) => [key, parts.reduce((sum, part) => sum + (part[key] ?? 0), 0)]);
  const total = Usage.parse(Object.fromEntries(sums));
  return { ...total, usd: Number(total.usd.toFixed(6)), assumed_usd: Number(total.assumed_usd.toFixed(6)) };
}

/** What these runs have spent, in all their forks. */
export const spentOn = (...runs: readonly { tallies: Record<string, Partial<Usage>> }[]): Usage =>
  totalUsage(runs.flatMap(({ tallies }) => Object.values(tallies)));
