import { z } from 'zod';
import { messageOf } from '../../../domain/problem.ts';

const Refusal = z.object({
  status: z.int(),
  response: z.object({ headers: z.record(z.string(), z.unknown()) }).optional(),
});

/** The installation no longer covers the repository. */
export class NotInstalled extends Error {
  readonly status = 404;
}

/** A transferred issue answers with a redirect, which leads to another repository's issue. */
export class Transferred extends Error {
  readonly status = 410;
}

export const statusOf = (error: unknown): number | undefined => Refusal.safeParse(error).data?.status;

export const isGone = (error: unknown): boolean => statusOf(error) === 404 || statusOf(error) === 410;

/** An App cannot write in a locked conversation or an archived repository. */
export const isReadOnly = (error: unknown): boolean =>
  (statusOf(error) === 403 || statusOf(error) === 422) && /\b(locked|archived)\b/i.test(messageOf(error));

/** For `.catch`: the thing is not there, or no longer. */
export function orGone(error: unknown): undefined {
  if (!isGone(error)) throw error;
}

/** For `.catch`: work goes on even where nothing can be said. */
export function orReadOnly(error: unknown): undefined {
  if (!isReadOnly(error)) throw error;
}

/** How long GitHub asks us to wait, when this is a rate limit. Where it does not say, a minute that doubles. */
export function rateLimitMs(error: unknown, attempt: number): number | undefined {
  const { status, response } = Refusal.safeParse(error).data ?? {};
  if (status !== 403 && status !== 429) return undefined;
  const headers = response?.headers ?? {};
  const [seconds, reset] = [Number(headers['retry-after']), Number(headers['x-ratelimit-reset'])];
  if (seconds >= 0) return seconds * 1000;
  if (headers['x-ratelimit-remaining'] === '0' && reset) return Math.max(reset * 1000 - Date.now(), 0) + 1000;
  return status === 429 || /rate limit/i.test(messageOf(error)) ? 60_000 * 2 ** (attempt - 1) : undefined;
}
