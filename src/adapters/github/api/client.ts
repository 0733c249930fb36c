import { setTimeout as sleep } from 'node:timers/promises';
import { Octokit } from '@octokit/rest';
import type { Logger } from 'pino';
import { ZodError, z } from 'zod';
import { messageOf, Problem } from '../../../domain/problem.ts';
import { NewerRun } from '../../../engine/migrate.ts';
import { LoginRefused } from '../../../workspace/git/remote.ts';
import type { RepoRef } from '../repo-ref.ts';
import { NotInstalled, rateLimitMs, statusOf, Transferred } from './refusals.ts';

export interface Minted {
  installation: number;
  value: string;
  expiresAt: number;
}

const API_VERSION = '2022-11-28';
const ATTEMPTS = 8;
const REQUEST_MS = 60_000;
/** Long enough for the slowest fetch that starts with a token to end with it. */
const RENEW_MS = 15 * 60_000;
const LONGEST_WAIT_MS = 61 * 60_000;
const GIT_LOGIN_REFUSED = /could not read Username|Authentication failed|error: 401/;
const ONE_ISSUE = /\/repos\/[^/]+\/[^/]+\/issues\/(\d|\{issue_number\})/;

const TokenRepositories = z.object({
  repositories: z.array(
    z.object({
      id: z.int(),
      name: z.string(),
      owner: z.object({ login: z.string() }),
      clone_url: z.string(),
      default_branch: z.string(),
      has_pull_requests: z.boolean().default(true),
    }),
  ),
});

const mayBeMisdirected = (error: unknown): boolean =>
  [403, 404, 410, 422].includes(statusOf(error) ?? 0) &&
  !(error instanceof NotInstalled) &&
  rateLimitMs(error, 1) === undefined;

export interface AppSettings {
  appId: number;
  privateKey: string;
  webhookSecret: string | undefined;
  apiUrl: string;
  /** Lower case. Unset: the App's own owner. `*`: anyone. */
  allowedOwners: string[] | undefined;
  /** By `owner/name` or `owner/*`, the private repositories that may be submodules there. */
  submodules?: Record<string, string[]> | undefined;
  /** Where people reach the run pages. */
  publicUrl?: string | undefined;
  /** The first wait after a passing fault. Each later one is twice as long. */
  retryMs: number;
}

/** What the clients of all repositories share. */
interface SharedApp {
  settings: AppSettings;
  log: Logger;
  limitedUntil: Map<number, number>;
  identity(): Promise<{ slug: string }>;
  login(): Promise<string>;
  serves(owner: string): Promise<boolean>;
  locate(owner: string, repo: string): Promise<RepoRef>;
  clientFor(place: RepoRef): Client;
}

/** The REST API for one repository. It repeats no request by itself, since a 502 can follow a write that took effect. */
export class Client {
  readonly app: SharedApp;
  readonly octokit: Octokit;
  /** Both are changed in place when the repository is renamed or transferred. */
  readonly place: RepoRef;
  readonly repo: { owner: string; repo: string };
  /** As `follow` last saw it. */
  hasPullRequests = true;
  readonly #mint: (place: RepoRef) => Promise<Minted>;
  #token: Minted | undefined;
  #minting: Promise<Minted> | undefined;

  constructor(app: SharedApp, place: RepoRef, mint: (place: RepoRef) => Promise<Minted>) {
    this.app = app;
    this.place = { ...place };
    this.repo = { owner: place.owner, repo: place.repo };
    this.#mint = mint;
    const debug = (message: string): void => app.log.debug(message);
    this.octokit = new Octokit({
      baseUrl: app.settings.apiUrl,
      userAgent: 'sprintwright',
      log: { debug() {}, info: debug, warn: debug, error: debug },
    });
    this.octokit.hook.before('request', async (options) => {
      options.headers.authorization = `token ${await this.token()}`;
      options.headers['x-github-api-version'] = API_VERSION;
      options.request = { ...options.request, signal: AbortSignal.timeout(REQUEST_MS) };
      if (ONE_ISSUE.test(options.url)) options.request.redirect ??= 'manual';
    });
    this.octokit.hook.wrap('request', async (request, options) => {
      const { cloneUrl } = this.place;
      try {
        const reply = await request(options);
        if (reply.status >= 300) throw new Transferred('The issue was transferred to another repository.');
        return reply;
      } catch (error) {
        // The name may be another repository's by now. An error without a status makes `persist` start again.
        if (options.url.includes('/repos/') && mayBeMisdirected(error)) await this.follow();
        throw this.place.cloneUrl === cloneUrl ? error : new Error('The repository was renamed');
      }
    });
  }

  /** Finds the repository by its id, and takes up the name that it has now. */
  async follow(): Promise<{ defaultBranch: string }> {
    const look = async () => {
      const { repositories } = TokenRepositories.parse(
        (await this.octokit.apps.listReposAccessibleToInstallation()).data,
      );
      const ours = repositories.find(({ id }) => id === this.place.id);
      // The token may be of an installation that the repository has left.
      if (!ours) this.#token = undefined;
      return ours;
    };
    const found = (await look()) ?? (await look());
    if (!found) throw new NotInstalled('The App is no longer installed on this repository.');
    Object.assign(this.repo, { owner: found.owner.login, repo: found.name });
    Object.assign(this.place, this.repo, { cloneUrl: found.clone_url });
    this.hasPullRequests = found.has_pull_requests;
    return { defaultBranch: found.default_branch };
  }

  /** What is left of a rate limit. GitHub counts by installation, and may ban one that goes on asking. */
  get pauseMs(): number {
    return Math.max((this.app.limitedUntil.get(this.place.installation) ?? 0) - Date.now(), 0);
  }

  async token(): Promise<string> {
    if (this.#token && this.#token.expiresAt - Date.now() > RENEW_MS) return this.#token.value;
    this.#minting ??= this.#mint(this.place).finally(() => {
      this.#minting = undefined;
    });
    this.#token = await this.#minting;
    this.place.installation = this.#token.installation;
    return this.#token.value;
  }

  /** Runs all of `operation` again after a passing fault, so it must look before it creates. */
  async persist<Result>(operation: () => Promise<Result>, signal?: AbortSignal): Promise<Result> {
    for (let attempt = 1; ; attempt++) {
      while (this.pauseMs > 0) await sleep(this.pauseMs, undefined, { signal });
      try {
        return await operation();
      } catch (error) {
        const wait = this.#waitAfter(error, attempt);
        // A token keeps the permissions that it was made with, and the cure may be a new one.
        if (wait === undefined && error instanceof Problem && !statusOf(error)) this.#token = undefined;
        if (wait === undefined || attempt === ATTEMPTS) throw error;
        this.app.log.debug({ attempt, wait, reason: messageOf(error) }, 'Trying GitHub again');
        await sleep(wait, undefined, { signal });
      }
    }
  }

  #waitAfter(error: unknown, attempt: number): number | undefined {
    const status = statusOf(error);
    if (
      status === 401 ||
      error instanceof LoginRefused ||
      (error instanceof Problem && GIT_LOGIN_REFUSED.test(error.message))
    ) {
      this.#token = undefined;
      return 0;
    }
    const limitMs = rateLimitMs(error, attempt);
    if (limitMs !== undefined) {
      const { installation } = this.place;
      const pauseMs = Math.min(Math.max(limitMs, this.pauseMs), LONGEST_WAIT_MS);
      this.app.limitedUntil.set(installation, Date.now() + pauseMs);
      this.app.log.warn({ installation, pauseMs }, 'Waiting out a rate limit');
      return 0;
    }
    const mayPass = status ? status >= 500 : ![Problem, ZodError, NewerRun].some((kind) => error instanceof kind);
    return mayPass ? this.app.settings.retryMs * 2 ** (attempt - 1) : undefined;
  }
}
