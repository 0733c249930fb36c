import { Octokit } from '@octokit/rest';
import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { groupOf } from '../repo-ref.ts';
import { webUrlOf } from './addresses.ts';
import { orGone, statusOf } from './refusals.ts';

const Grant = z.union([z.object({ access_token: z.string() }), z.object({ error: z.string() })]);
const User = z.object({ login: z.string() });
const Ids = z.array(z.object({ id: z.int() }));

const REQUEST_MS = 20_000;
const CURES: Record<string, string> = {
  incorrect_client_credentials: 'The operator must check GITHUB_CLIENT_ID and GITHUB_CLIENT_SECRET.',
  redirect_uri_mismatch: 'The operator must set the App’s callback URL to SPRINTWRIGHT_PUBLIC_URL with /auth/callback.',
};

/** People who sign in through the App. Their tokens are used only to ask who they are and what they can read. */
export class GitHubAccounts {
  readonly #apiUrl: string;
  readonly #client: { id: string; secret: string };

  constructor(apiUrl: string, client: { id: string; secret: string }) {
    this.#apiUrl = apiUrl;
    this.#client = client;
  }

  authorizeUrl(redirectUri: string, state: string, challenge: string): string {
    const query = new URLSearchParams({
      client_id: this.#client.id,
      redirect_uri: redirectUri,
      state,
      code_challenge: challenge,
      code_challenge_method: 'S256',
    });
    return `${webUrlOf(this.#apiUrl)}/login/oauth/authorize?${query}`;
  }

  async tokenFor(redirectUri: string, code: string, verifier: string): Promise<string> {
    // Not through Octokit, whose errors quote the request's body.
    const reply = await fetch(`${webUrlOf(this.#apiUrl)}/login/oauth/access_token`, {
      method: 'POST',
      headers: { accept: 'application/json', 'content-type': 'application/json' },
      body: JSON.stringify({
        client_id: this.#client.id,
        client_secret: this.#client.secret,
        code,
        redirect_uri: redirectUri,
        code_verifier: verifier,
      }),
      signal: AbortSignal.timeout(REQUEST_MS),
    });
    const grant = Grant.parse(await reply.json());
    if ('access_token' in grant) return grant.access_token;
    throw new Problem(`GitHub answered ${grant.error}. ${CURES[grant.error] ?? 'Try again.'}`);
  }

  /** GitHub lists what a person was given access to, so a repository's being public shows its runs to nobody. */
  async personOf(token: string): Promise<{ login: string; groups: Set<string> } | undefined> {
    const { request, paginate } = this.#octokit(`token ${token}`);
    try {
      const [user, installations] = await Promise.all([
        request('GET /user'),
        paginate('GET /user/installations', { per_page: 100 }),
      ]);
      const lists = Ids.parse(installations).map(({ id }) =>
        paginate('GET /user/installations/{installation_id}/repositories', {
          installation_id: id,
          per_page: 100,
        }).catch(
          // An installation that is suspended, or behind single sign-on, must not hide the others.
          (error: unknown) => (statusOf(error) === 403 ? undefined : orGone(error)),
        ),
      );
      const repositories = Ids.parse((await Promise.all(lists)).flatMap((list) => list ?? []));
      return { login: User.parse(user.data).login, groups: new Set(repositories.map(groupOf)) };
    } catch (error) {
      if (statusOf(error) === 401) return undefined;
      throw error;
    }
  }

  async revoke(token: string): Promise<void> {
    const { id, secret } = this.#client;
    await this.#octokit(`basic ${btoa(`${id}:${secret}`)}`)
      .request('DELETE /applications/{client_id}/token', { client_id: id, access_token: token })
      .catch((error: unknown) => {
        // The error itself holds the token.
        if (statusOf(error) !== 404) throw new Error(`GitHub did not revoke a token (status ${statusOf(error)})`);
      });
  }

  #octokit(authorization: string): Octokit {
    const quiet = (): void => {};
    const log = { debug: quiet, info: quiet, warn: quiet, error: quiet };
    const octokit = new Octokit({ baseUrl: this.#apiUrl, userAgent: 'sprintwright', log });
    octokit.hook.before('request', (options) => {
      options.headers.authorization = authorization;
      options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_MS) };
    });
    return octokit;
  }
}
