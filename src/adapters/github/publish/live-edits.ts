import { z } from 'zod';
import type { Store } from '../../../engine/ports.ts';
import { update } from '../../../engine/update.ts';

/** 120 an hour, of the 500 writes that GitHub allows an installation. */
const SPACING_MS = 30_000;
const BURST = 20;

const PaidUntil = z.number().default(0);

/** Edits that only show progress share one allowance, however many sprints and workers an installation has. */
export async function takeLiveEdit(store: Store, installation: number, now = Date.now()): Promise<boolean> {
  let isAllowed = false;
  await update(store, `live-edits/${installation}`, PaidUntil, (until) => {
    isAllowed = until - now < BURST * SPACING_MS;
    return isAllowed ? Math.max(until, now) + SPACING_MS : until;
  });
  return isAllowed;
}
