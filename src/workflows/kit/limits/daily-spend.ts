import { setTimeout as sleep } from 'node:timers/promises';
import { z } from 'zod';
import { ForkFailure } from '../../../agent/failure.ts';
import type { Store } from '../../../engine/ports.ts';
import { update } from '../../../engine/update.ts';

const ByFork = z.record(z.string(), z.number());

export const Day = z.object({
  date: z.string(),
  /** Each fork's whole cost so far, so that counting it twice adds nothing. */
  forks: ByFork,
  /** The same at the end of the last day, for the forks that were at work over midnight. */
  earlier: ByFork.default({}),
  /** The most that each call under way can cost. A killed worker releases none, so they also run out. */
  reserved: z.record(z.string(), z.object({ usd: z.number(), until: z.number() })).default({}),
});
export type Day = z.infer<typeof Day>;

const RESERVED_MS = 15 * 60_000;
const LOOK_AGAIN_MS = 500;

const sum = (amounts: number[]): number => amounts.reduce((total, amount) => total + amount, 0);
export const dollars = (amount: number): string => `$${amount.toFixed(2)}`;

/** The day as it stands now, without the reservation of `fork`. */
function current(stored: Day | undefined, fork: string): Day {
  const date = new Date().toISOString().slice(0, 10);
  const live = Object.entries(stored?.reserved ?? {}).filter(([key, { until }]) => key !== fork && until > Date.now());
  const day = stored?.date === date ? stored : { date, forks: {}, earlier: stored?.forks ?? {} };
  return { ...day, reserved: Object.fromEntries(live) };
}

export interface Wish {
  /** The most that the call can cost. */
  usd: number;
  dailyUsd: number;
  /** The operator's, which no reply raises. */
  ceiling: number | undefined;
  signal: AbortSignal;
  /** A narrower budget, of the forks whose key starts with one of `prefixes`. It throws when nothing is left. */
  own(): Promise<{ left: number; prefixes: string[] }>;
}

/** One fork's part in what its repository spends in a UTC day. */
export class DailySpend {
  readonly #store: Store;
  readonly #key: string;
  readonly #fork: string;

  constructor(store: Store, group: string, fork: string) {
    this.#store = store;
    this.#key = `spend/${group}`;
    this.#fork = fork;
  }

  /** Waits while the calls under way could use up a budget, so that all forks together pass it by one call at most. */
  async reserve(wish: Wish): Promise<void> {
    for (;;) {
      let hasRoom = false;
      await update(this.#store, this.#key, Day.optional(), async (stored) => {
        const day = current(stored, this.#fork);
        hasRoom = await hasRoomFor(wish, day);
        const call = { usd: wish.usd, until: Date.now() + RESERVED_MS };
        return hasRoom ? { ...day, reserved: { ...day.reserved, [this.#fork]: call } } : stored;
      });
      if (hasRoom) return;
      await sleep(LOOK_AGAIN_MS, undefined, { signal: wish.signal });
    }
  }

  /** Ends the reservation. `usd` is the fork's whole cost, where that has changed. */
  async settle(usd?: number): Promise<void> {
    await update(this.#store, this.#key, Day.optional(), (stored) => {
      const day = current(stored, this.#fork);
      return usd === undefined ? day : { ...day, forks: { ...day.forks, [this.#fork]: usd } };
    });
  }
}

async function hasRoomFor(
  { dailyUsd, ceiling = Infinity, own }: Wish,
  { forks, earlier, reserved }: Day,
): Promise<boolean> {
  const { left, prefixes } = await own();
  const spent = sum(Object.entries(forks).map(([key, usd]) => usd - (earlier[key] ?? 0)));
  if (spent >= dailyUsd) {
    const cure = spent >= ceiling ? ' The operator’s ceiling is reached, so a retry helps only after that.' : '';
    throw new ForkFailure(
      'budget',
      `The repository’s daily budget is spent: ${dollars(spent)} of ${dollars(dailyUsd)} (\`budget.dailyUsd\`). It renews at 00:00 UTC.${cure}`,
    );
  }
  const reservedBy = (starts: string[]): number =>
    sum(Object.entries(reserved).map(([key, { usd }]) => (starts.some((start) => key.startsWith(start)) ? usd : 0)));
  return reservedBy(['']) < dailyUsd - spent && reservedBy(prefixes) < left;
}
