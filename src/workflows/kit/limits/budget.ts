import type { Meter } from '../../../agent/bill.ts';
import { ForkFailure } from '../../../agent/failure.ts';
import type { Config } from '../../../domain/config/config.ts';
import { Problem } from '../../../domain/problem.ts';
import { spentOn } from '../../../domain/usage.ts';
import { asWhole, familyOf, topOf } from '../../../engine/family.ts';
import { Run, runKey } from '../../../engine/run.ts';
import { mebibytes } from '../../../workspace/sandbox/settings.ts';
import type { PhaseContext } from '../host.ts';
import { Work } from '../state/work.ts';
import { DailySpend, dollars, type Wish } from './daily-spend.ts';

type Budget = Config['budget'];

const StoredRun = Run.optional();
const Grant = Work.pick({ spentAtGrant: true });

const UNPRICED =
  'A model with no known price was counted at the highest one. The operator can give its own in `SPRINTWRIGHT_PRICES`.';

interface Granted {
  /** How often a person gave a spent budget again. The operator's ceilings are never raised by that. */
  grants: number;
  /** One call can overshoot a budget, so a new one counts from what was really spent. */
  spentAtGrant?: Pick<Budget, 'usd' | 'minutes'> | undefined;
}

export const spentBy = ({ tallies, workedMs }: Run): Pick<Budget, 'usd' | 'minutes'> => ({
  usd: spentOn({ tallies }).usd,
  minutes: Math.ceil(workedMs / 600) / 100,
});

export function budgetOf(configured: Budget, ceilings: Partial<Budget>, { grants, spentAtGrant }: Granted): Budget {
  const capped = (key: keyof Budget, more = 0): number =>
    Math.min((configured[key] ?? Infinity) + more, ceilings[key] ?? Infinity);
  return {
    usd: capped('usd', spentAtGrant?.usd),
    minutes: capped('minutes', spentAtGrant?.minutes),
    turns: (configured.turns ?? ceilings.turns) && capped('turns'),
    dailyUsd: capped('dailyUsd', configured.dailyUsd * grants),
  };
}

export const msLeft = ({ run }: PhaseContext, budget: Budget): number =>
  budget.minutes * 60_000 - run.workedMs - (Date.now() - (run.workingSince ?? Date.now()));

const cureAt = (budget: Budget, ceilings: Partial<Budget>, key: 'usd' | 'minutes'): string =>
  budget[key] === ceilings[key]
    ? ` That is the operator’s ceiling, so a retry helps only once they have raised \`SPRINTWRIGHT_MAX_${key.toUpperCase()}\`.`
    : '';

export const outOfTime = (budget: Budget, ceilings: Partial<Budget> = {}): ForkFailure =>
  new ForkFailure(
    'budget',
    `The sprint timed out: it has worked for its ${Number(budget.minutes.toFixed(2))} minutes (\`budget.minutes\`).${cureAt(budget, ceilings, 'minutes')}`,
  );

/** A child of a Story's run, and all that descend from it, share one budget. */
export function runsOfTree({ store, run }: PhaseContext): Promise<Run[]> {
  return familyOf(topOf(run.id), async (id) => StoredRun.parse((await store.read(runKey(id)))?.value));
}

const grantOf = ({ state }: Run): Pick<Budget, 'usd' | 'minutes'> =>
  Grant.parse(state).spentAtGrant ?? { usd: 0, minutes: 0 };

/** Read afresh for each call, since other forks and runs spend, and are granted more, meanwhile. */
async function leftInTree(context: PhaseContext, own: Budget): ReturnType<Wish['own']> {
  const runs = await runsOfTree(context);
  const limit = (key: 'usd' | 'minutes'): number =>
    Math.min(
      own[key] + Math.max(0, ...runs.map((run) => grantOf(run)[key] - grantOf(context.run)[key])),
      context.ceilings[key] ?? Infinity,
    );
  const budget = { ...own, usd: limit('usd'), minutes: limit('minutes') };
  const whole = asWhole(context.run, runs);
  const { usd, assumed_usd: assumed } = spentOn(whole);
  if (usd >= budget.usd) {
    const spent = `The budget is spent: ${dollars(usd)} of ${dollars(budget.usd)} (\`budget.usd\`).${cureAt(budget, context.ceilings, 'usd')}`;
    throw new ForkFailure('budget', assumed > 0 ? `${spent} ${UNPRICED}` : spent);
  }
  if (msLeft({ ...context, run: whole }, budget) <= 0) throw outOfTime(budget, context.ceilings);
  return { left: budget.usd - usd, prefixes: runs.map(({ id }) => `${id}/`) };
}

export function meterFor(context: PhaseContext, fork: string, budget: Budget): Meter {
  const { store, run, signal, ceilings } = context;
  const daily = new DailySpend(store, run.group, `${run.id}/${fork}`);
  return {
    turns: budget.turns,
    reserve: (usd) =>
      daily.reserve({
        usd,
        dailyUsd: budget.dailyUsd,
        ceiling: ceilings.dailyUsd,
        signal,
        own: () => leftInTree(context, budget),
      }),
    release: () => daily.settle(),
    async record(usage) {
      // In this order, so that another fork always sees the call as reserved or as spent.
      await context.tally(fork, usage);
      await daily.settle(usage.usd);
    },
  };
}

// Only forks are held to it. What a phase keeps after them is small, and a hand-off must never be refused.

async function storedBytes(context: PhaseContext): Promise<number> {
  const sizes = await Promise.all((await runsOfTree(context)).map(({ id }) => context.store.blobBytes(id)));
  return sizes.reduce((sum, size) => sum + size, 0);
}

const limitOf = ({ storeBytes }: PhaseContext): string => `${mebibytes(storeBytes)} (\`SPRINTWRIGHT_MAX_STORE_MIB\`)`;

/** The role can mend this one. */
export async function checkRoomFor(context: PhaseContext, bytes: number): Promise<void> {
  if ((await storedBytes(context)) + bytes <= context.storeBytes) return;
  throw new Problem(
    `The changes take ${mebibytes(bytes)}, which would bring what this run has stored over its limit of ${limitOf(context)}. Remove what is not source, or add it to .gitignore.`,
  );
}

export async function checkNotFull(context: PhaseContext): Promise<void> {
  if ((await storedBytes(context)) < context.storeBytes) return;
  throw new ForkFailure(
    'failed',
    `This run’s conversations and snapshots have reached the limit of ${limitOf(context)}. Retry once the operator has raised it, or abort and start a new run.`,
  );
}
