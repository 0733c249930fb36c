import { type Baseline, isBuild, standingOf } from '../checks/baseline.ts';
import type { Bench } from './context.ts';
import { type Run, secondsAllowed } from './commands.ts';

const TIMES_AS_LONG = 4;
const LEAST_SECONDS = 20;

/** A time limit for a command that should take `milliseconds`, and may hang. */
export const limitAfter = (bench: Bench, milliseconds: number, least = LEAST_SECONDS): number =>
  Math.min(secondsAllowed(bench), Math.max(least, Math.ceil((TIMES_AS_LONG * milliseconds) / 1000)));

/** A wrong expected value can make a test wait for ever. A time-out fails the gate, so the floor is higher. */
export const limitWithCanary = (bench: Bench, { durationMs, earlier }: Run): number =>
  limitAfter(bench, durationMs + (earlier?.durationMs ?? 0), 3 * LEAST_SECONDS);

/** The limit for some of the tests on the base, from how long it takes to build and to run them all. */
export function limitOnBase(bench: Bench, baseline: Baseline | undefined): number {
  if (!baseline) return secondsAllowed(bench);
  const timed = baseline.checks.filter((check) => (check.isTest || isBuild(check)) && standingOf(check) !== 'slow');
  return limitAfter(
    bench,
    timed.reduce((sum, { evidence }) => sum + evidence.durationMs, 0),
  );
}
