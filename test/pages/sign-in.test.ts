import { setTimeout as sleep } from 'node:timers/promises';
import { Hono } from 'hono';
import { afterAll, afterEach, expect, test, vi } from 'vitest';
import { GitHubAccounts } from '../../src/adapters/github/api/accounts.ts';
import { groupOf } from '../../src/adapters/github/repo-ref.ts';
import type { PageEnv } from '../../src/adapters/web/access-policy.ts';
import { signIn } from '../../src/adapters/web/sign-in.ts';
import { startGitHub } from '../support/github/server.ts';
import { memory } from '../support/memory.ts';

const github = await startGitHub();
const repo = github.createRepository({ name: 'app', files: { 'README.md': '' }, collaborators: { reader: 'read' } });
afterEach(() => void vi.restoreAllMocks());
afterAll(async () => {
  await github.close();
  expect(github.violations).toEqual([]);
});

/** An App behind TLS, whose GitHub is an Enterprise Server. */
function appWith(secret: string) {
  const accounts = new GitHubAccounts(`${github.url}/api/v3`, { id: github.app.clientId, secret });
  const { routes, guard } = signIn({
    publicUrl: 'https://app.example/',
    secret,
    operators: [],
    accounts,
    store: memory().store,
    onError: console.error,
  });
  return new Hono<PageEnv>()
    .use((c, next) => Promise.resolve(c.set('frame', { base: '' })).then(next))
    .route('/auth', routes)
    .get('/', guard, (c) => c.text(c.var.mayRead(groupOf(repo)) ? 'may' : 'may not'));
}

const cookiesOf = ({ headers }: Response) => ({ headers: { cookie: headers.getSetCookie().at(-1).split(';')[0] } });

async function signInTo(app: ReturnType<typeof appWith>, login: string) {
  const begun = await app.request('/auth/sign-in');
  const granted = await fetch(begun.headers.get('location'), {
    redirect: 'manual',
    headers: { cookie: `user=${login}` },
  });
  return app.request(granted.headers.get('location'), cookiesOf(begun));
}

test('access that is taken away is gone after a minute, and GitHub is not asked before', async () => {
  const app = appWith(github.app.clientSecret);
  const signedIn = await signInTo(app, 'reader');
  expect(signedIn.headers.getSetCookie().at(-1)).toMatch(
    /^__Host-sprintwright=.*; Path=\/; HttpOnly; Secure; SameSite=Lax$/,
  );
  const look = async () => (await app.request('/', cookiesOf(signedIn))).text();
  expect(await look()).toBe('may');
  expect(github.requests.map(({ path }) => path)).toEqual(
    expect.arrayContaining(['/login/oauth/access_token', '/api/v3/user']),
  );

  delete repo.collaborators.reader;
  expect(await look()).toBe('may');
  vi.spyOn(performance, 'now').mockReturnValue(performance.now() + 61_000);
  // The cache keeps its last reading of the clock for a millisecond.
  await sleep(5);
  expect(await look()).toBe('may not');
});

test('a session ends after eight hours, and with a new client secret', async () => {
  const app = appWith(github.app.clientSecret);
  const session = cookiesOf(await signInTo(app, 'visitor'));
  expect((await app.request('/', session)).status).toBe(200);
  expect((await appWith('another').request('/', session)).status).toBe(401);
  vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 8.1 * 3_600_000);
  expect((await app.request('/', session)).status).toBe(401);
});

test('a wrong client secret is named, with its cure', async () => {
  const reply = await signInTo(appWith('wrong'), 'visitor');
  expect([reply.status, await reply.text()]).toEqual([400, expect.stringContaining('GITHUB_CLIENT_SECRET')]);
});
