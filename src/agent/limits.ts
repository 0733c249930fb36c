import { ForkFailure } from './failure.ts';
import { enforceProgress } from './handover.ts';
import type { Exchange } from './journal.ts';
import type { Price } from './model/prices.ts';

export interface Limits {
  turns: number;
  /** The model's context window, of which a conversation may fill half. */
  window: number;
  replyTokens: number;
}

const MAX_REPLY_TOKENS = 32_000;

/** No dollar budget ends the work of a model that costs nothing. */
const FREE_TURNS = 1000;

export function limitsOf(asked: number | undefined, { input, output, window, maxOutput }: Price): Limits {
  const turns = asked ?? (input + output === 0 ? FREE_TURNS : Infinity);
  // A quarter leaves room in a small window for the half that is full, and for the last tools' output.
  return { turns, window, replyTokens: maxOutput ?? Math.min(MAX_REPLY_TOKENS, Math.ceil(window / 4)) };
}

const REPORT_ATTEMPTS = 3;
const REPEATS_WARNED = 3;
const REPEATS_ALLOWED = 6;
const LAST_TURNS = 5;

/** How many turns in a row, up to the last, made the same calls. Results differ by timings alone, so they do not count. */
function repeatsOf(exchanges: readonly Exchange[]): number {
  const calls = exchanges
    .slice(-REPEATS_ALLOWED)
    .map(({ reply }) =>
      JSON.stringify(reply.content.flatMap((block) => ('input' in block ? [block.name, block.input] : []))),
    );
  if (calls.at(-1) === '[]') return 0;
  return calls.length - 1 - calls.findLastIndex((made) => made !== calls.at(-1));
}

export function enforce(role: string, exchanges: readonly Exchange[], limits: Limits): void {
  enforceProgress(role, exchanges, limits.window);
  const faults = exchanges.slice(-REPORT_ATTEMPTS).flatMap(({ outcome }) => outcome.fault ?? []);
  if (faults.length >= REPORT_ATTEMPTS) {
    const cause = `The ${role} gave no valid report, though it was asked again twice. It was last told: ${faults.at(-1)}`;
    throw new ForkFailure('failed', `${cause}\n\nRetry, or choose a stronger model under \`models\`.`);
  }
  if (repeatsOf(exchanges) >= REPEATS_ALLOWED) {
    throw new ForkFailure('failed', `The ${role} repeated one call ${REPEATS_ALLOWED} times. Retry with advice.`);
  }
  if (exchanges.length >= limits.turns) {
    throw new ForkFailure('budget', `The ${role} used its ${limits.turns} turns (\`budget.turns\`).`);
  }
}

export function warningFor(exchanges: readonly Exchange[], limits: Limits): string | undefined {
  if (repeatsOf(exchanges) === REPEATS_WARNED)
    return 'You keep making the same call. Try another way, or call `blocked`.';
  if (limits.turns - exchanges.length === LAST_TURNS) return `You have ${LAST_TURNS} turns left. Finish and report.`;
  return undefined;
}
