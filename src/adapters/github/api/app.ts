import type { Logger } from 'pino';
import { Probot } from 'probot';
import { z } from 'zod';
import { messageOf, Problem } from '../../../domain/problem.ts';
import { Permissions } from '../manifest.ts';
import type { RepoRef } from '../repo-ref.ts';
import { isEnterpriseServer } from './addresses.ts';
import { type AppSettings, Client, type Minted } from './client.ts';
import { NotInstalled, orGone, statusOf } from './refusals.ts';

const Identity = z.object({
  slug: z.string(),
  html_url: z.string().default(''),
  owner: z.object({ login: z.string().optional(), type: z.string().optional() }).nullish(),
  permissions: Permissions.default({}),
  events: z.array(z.string()).default([]),
});
type Identity = z.infer<typeof Identity>;
const User = z.object({ id: z.int() });
const Installation = z.object({ id: z.int(), account: z.object({ login: z.string() }) });
const TokenRepositories = z.object({ repositories: z.tuple([z.object({ id: z.int(), clone_url: z.string() })]) });
const Token = z.object({ token: z.string(), expires_at: z.string() });

/** Probot's client would retry on a schedule of its own. */
export const ONCE = { request: { retries: 0 } };
const IDENTIFY_MS = 30_000;

export class App {
  readonly probot: Probot;
  readonly settings: AppSettings;
  readonly log: Logger;
  /** When each installation's rate limit ends. */
  readonly limitedUntil = new Map<number, number>();
  readonly #clients = new Map<string, Client>();
  #identity: Identity | undefined;
  #author: { name: string; email: string } | undefined;

  constructor(settings: AppSettings, log: Logger) {
    const { appId, privateKey, webhookSecret: secret, apiUrl: baseUrl } = settings;
    this.probot = new Probot({ appId, privateKey, secret, baseUrl, log });
    this.settings = settings;
    this.log = log;
  }

  /** What GitHub has registered. A `Problem` means that the settings are wrong, and any other error that GitHub is away. */
  async identity(): Promise<Identity> {
    if (this.#identity) return this.#identity;
    const request = { ...ONCE.request, signal: AbortSignal.timeout(IDENTIFY_MS) };
    const reply = await (await this.probot.auth()).request('GET /app', { request }).catch((error: unknown) => {
      const status = statusOf(error) ?? 500;
      if (status === 401 || (status === 404 && messageOf(error).includes('Integration not found'))) {
        throw new Problem(
          `GitHub does not accept the App’s credentials (${messageOf(error)}). Check APP_ID, the private key and this machine’s clock.`,
        );
      }
      if (status !== 404 && status !== 406) throw error;
    });
    this.#identity = Identity.safeParse(reply?.data).data;
    if (this.#identity) return this.#identity;
    throw new Problem(
      `${this.settings.apiUrl} does not know the App. Check APP_ID and GITHUB_API_URL, which for Enterprise Server ends in /api/v3.`,
    );
  }

  async login(): Promise<string> {
    return `${(await this.identity()).slug}[bot]`;
  }

  /** As GitHub names the App in the commits that it signs. A sign-off must match that. */
  async author({ octokit }: Client): Promise<{ name: string; email: string }> {
    if (this.#author) return this.#author;
    const name = await this.login();
    const user = await octokit.users.getByUsername({ username: name }).catch(orGone);
    const { apiUrl } = this.settings;
    const domain = isEnterpriseServer(apiUrl) ? new URL(apiUrl).hostname : 'github.com';
    this.#author = { name, email: `${user ? `${User.parse(user.data).id}+` : ''}${name}@users.noreply.${domain}` };
    return this.#author;
  }

  async serves(owner: string): Promise<boolean> {
    const { allowedOwners } = this.settings;
    if (allowedOwners) return allowedOwners.includes('*') || allowedOwners.includes(owner.toLowerCase());
    const isOwn = async (): Promise<boolean> =>
      (await this.identity()).owner?.login?.toLowerCase() === owner.toLowerCase();
    if (await isOwn()) return true;
    // The App's owner may have been renamed since it was read.
    this.#identity = undefined;
    return isOwn();
  }

  /** Its tokens are good for this one repository. */
  clientFor(place: RepoRef): Client {
    const key = `${place.installation}/${place.id}/${place.owner}/${place.repo}`;
    const client = this.#clients.get(key) ?? new Client(this, place, (now) => this.#mint(now));
    this.#clients.set(key, client);
    return client;
  }

  /** Another repository of the App's. Where the App is not installed, GitHub answers 404. */
  async locate(owner: string, repo: string): Promise<RepoRef> {
    const { apps } = (await this.probot.auth()).rest;
    const installation = User.parse((await apps.getRepoInstallation({ owner, repo, ...ONCE })).data).id;
    const request = { installation_id: installation, repositories: [repo], permissions: { metadata: 'read' as const } };
    const reply = await apps.createInstallationAccessToken({ ...request, ...ONCE });
    const [{ id, clone_url: cloneUrl }] = TokenRepositories.parse(reply.data).repositories;
    return { installation, id, owner, repo, cloneUrl };
  }

  /** A repository that was transferred, or whose App was installed anew, is found under its new installation. */
  async #mint(place: RepoRef): Promise<Minted> {
    const token = await this.#mintAt(place.installation, place.id);
    if (token) return token;
    const { apps } = (await this.probot.auth()).rest;
    const reply = await apps.getRepoInstallation({ owner: place.owner, repo: place.repo, ...ONCE }).catch(orGone);
    const now = reply && Installation.parse(reply.data);
    const moved = now && (await this.serves(now.account.login)) && (await this.#mintAt(now.id, place.id));
    if (moved) return moved;
    throw new NotInstalled('The App is no longer installed on this repository.');
  }

  async #mintAt(installation: number, repository: number): Promise<Minted | undefined> {
    const octokit = await this.probot.auth();
    const reply = await octokit.rest.apps
      .createInstallationAccessToken({ installation_id: installation, repository_ids: [repository], ...ONCE })
      .catch((error: unknown) => (statusOf(error) === 422 ? undefined : orGone(error)));
    if (!reply) return undefined;
    const { token, expires_at } = Token.parse(reply.data);
    return { value: token, expiresAt: Date.parse(expires_at), installation };
  }
}
