import { createHash, randomBytes } from 'node:crypto';
import { Hono } from 'hono';
import { csrf } from 'hono/csrf';
import { LRUCache } from 'lru-cache';
import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import type { Store } from '../../engine/ports.ts';
import { type AccessPolicy, type PageEnv, show } from './access-policy.ts';
import { notice } from './html/layout.ts';
import { SealedCookie } from './sealed-cookie.ts';
import { isSignedOut, markSignedOut } from './signed-out.ts';

interface Person {
  login: string;
  /** Those of the repositories that they can read. */
  groups: ReadonlySet<string>;
}

/** OAuth's web flow, with PKCE. */
export interface Accounts {
  authorizeUrl(redirectUri: string, state: string, challenge: string): string;
  /** Throws a `Problem` when the code is refused. */
  tokenFor(redirectUri: string, code: string, verifier: string): Promise<string>;
  /** Undefined for a token that no longer holds. */
  personOf(token: string): Promise<Person | undefined>;
  revoke(token: string): Promise<void>;
}

export interface SignInSettings {
  publicUrl: string;
  secret: string;
  /** Logins, in lower case. */
  operators: readonly string[];
  accounts: Accounts;
  store: Store;
  onError(error: unknown): void;
}

const Attempt = z.object({ state: z.string(), verifier: z.string(), next: z.string() });
/** It is only ever put after our own address. */
const NextPath = z
  .string()
  .regex(/^\/[!-~]{0,1000}$/)
  .catch('/');

const ATTEMPT_SECONDS = 600;
/** As long as GitHub lets a user's token live. */
const SESSION_SECONDS = 8 * 3600;
/** A cookie is still taken for a little while after it has expired. */
const SKEW_SECONDS = 300;
/** How long access that was taken away still holds. */
const RECHECK_MS = 60_000;

const random = (): string => randomBytes(32).toString('base64url');

export const NO_SIGN_IN: AccessPolicy = {
  guard: (c) => {
    const cure =
      'The operator turns them on with SPRINTWRIGHT_PUBLIC_URL, GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET, or opens them on the server with “sprintwright pages --app”.';
    return show(c, notice('Run pages need sign-in, which is not set up', cure), 403);
  },
};

export function signIn({ publicUrl, secret, operators, accounts, store, onError }: SignInSettings): AccessPolicy {
  const home = publicUrl.replace(/\/$/, '');
  const callback = `${home}/auth/callback`;
  const sealing = { secret, isSecure: home.startsWith('https:') };
  const attempts = new SealedCookie('sprintwright-sign-in', Attempt, { ...sealing, seconds: ATTEMPT_SECONDS });
  const sessions = new SealedCookie('sprintwright', z.string(), { ...sealing, seconds: SESSION_SECONDS });
  const people = new LRUCache<string, Person>({
    max: 1000,
    ttl: RECHECK_MS,
    fetchMethod: (token) => accounts.personOf(token),
  });
  const invitation = (title: string, text: string, next = '/') =>
    notice(title, text, {
      href: `${home}/auth/sign-in?next=${encodeURIComponent(next)}`,
      label: 'Sign in with GitHub',
    });

  const routes = new Hono<PageEnv>()
    .get('/sign-in', async (c) => {
      const attempt = { state: random(), verifier: random(), next: NextPath.parse(c.req.query('next')) };
      await attempts.write(c, attempt);
      const challenge = createHash('sha256').update(attempt.verifier).digest('base64url');
      return c.redirect(accounts.authorizeUrl(callback, attempt.state, challenge));
    })
    .get('/callback', async (c) => {
      const [attempt, { state, code }] = [await attempts.read(c), c.req.query()];
      try {
        if (!attempt || attempt.state !== state) throw new Problem('It took too long, or began in another window.');
        if (!code) throw new Problem('It was turned down on GitHub.');
        const token = await accounts.tokenFor(callback, code, attempt.verifier);
        attempts.clear(c);
        await sessions.write(c, token);
        return c.redirect(home + attempt.next);
      } catch (error) {
        const isRefusal = error instanceof Problem;
        if (!isRefusal) onError(error);
        const cause = isRefusal ? error.message : 'GitHub did not answer. Try again in a moment.';
        return show(c, invitation('Sign-in did not finish', cause, attempt?.next), isRefusal ? 400 : 503);
      }
    })
    .post('/sign-out', csrf({ origin: new URL(home).origin }), async (c) => {
      const token = await sessions.read(c);
      sessions.clear(c);
      if (token) {
        const until = Date.now() + (SESSION_SECONDS + SKEW_SECONDS) * 1000;
        await Promise.all([markSignedOut(store, token, until), accounts.revoke(token).catch(onError)]);
      }
      return c.redirect(`${home}/`, 303);
    });

  return {
    routes,
    async guard(c, next) {
      const token = await sessions.read(c);
      const person = token && !(await isSignedOut(store, token)) && (await people.fetch(token));
      if (!person) {
        const { pathname, search } = new URL(c.req.url);
        const text = 'Runs are shown to people who have access to their repository.';
        return show(c, invitation('Sign in to see runs', text, pathname + search), 401);
      }
      const { login, groups } = person;
      c.set('frame', { ...c.var.frame, login, seesQueues: operators.includes(login.toLowerCase()) });
      c.set('mayRead', (group) => groups.has(group));
      return next();
    },
  };
}
