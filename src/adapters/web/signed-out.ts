import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Store } from '../../engine/ports.ts';
import { update } from '../../engine/update.ts';

/** By a token's digest: when its cookie has expired anyway. */
export const SignedOut = z.record(z.string(), z.number()).default({});
const KEY = 'signed-out';

const digestOf = (token: string): string => createHash('sha256').update(token).digest('base64url');

/** A copy of the cookie must be worth nothing, in every process, whether or not GitHub revokes its token. */
export async function markSignedOut(store: Store, token: string, until: number): Promise<void> {
  await update(store, KEY, SignedOut, (all) => ({
    ...Object.fromEntries(Object.entries(all).filter(([, expiry]) => expiry > Date.now())),
    [digestOf(token)]: until,
  }));
}

export const isSignedOut = async (store: Store, token: string): Promise<boolean> =>
  digestOf(token) in SignedOut.parse((await store.read(KEY))?.value);
