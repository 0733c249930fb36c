import { type Baseline, isBuild, standingOf } from '../checks/baseline.ts';
import { type Run, secondsAllowed } from './commands.ts';
import type { GateContext } from './context.ts';

const TIMES_AS_LONG = 4;
const LEAST_SECONDS = 20;

/** A time limit for a command that should take `milliseconds`, and may hang. */
export const limitAfter = (context: GateContext, milliseconds: number, least = LEAST_SECONDS): number =>
  Math.min(secondsAllowed(context), Math.max(least, Math.ceil((TIMES_AS_LONG * milliseconds) / 1000)));

/** A wrong expected value can make a test wait for ever. A time-out fails the gate, so the floor is higher. */
export const limitWithCanary = (context: GateContext, { durationMs, earlier }: Run): number =>
  limitAfter(context, durationMs + (earlier?.durationMs ?? 0), 3 * LEAST_SECONDS);

/** The limit for some of the tests on the base, from how long it takes to build and to run them all. */
export function limitOnBase(context: GateContext, baseline: Baseline | undefined): number {
  if (!baseline) return secondsAllowed(context);
  const timed = baseline.checks.filter((check) => (check.isTest || isBuild(check)) && standingOf(check) !== 'slow');
  return limitAfter(
    context,
    timed.reduce((sum, { evidence }) => sum + evidence.durationMs, 0),
  );
}
