import { z } from 'zod';
import type { Store } from '../../engine/ports.ts';
import { type Run, rootOf } from '../../engine/run.ts';
import type { Forge, Host } from '../../workflows/kit/host.ts';
import type { Mirrors } from '../../workspace/git/mirrors.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { SigningKey } from '../../workspace/git/signing.ts';
import type { App } from './api/app.ts';
import type { Client } from './api/client.ts';
import { ensureComment } from './api/comments.ts';
import { failedChecks } from './api/failed-checks.ts';
import { blockersOf, findIssues, reopen, tick } from './api/issues.ts';
import { ensurePullRequest, fetchPullRequest, pullsClosing, readPullRequest } from './api/pulls.ts';
import { orGone } from './api/refusals.ts';
import { ensureReply } from './api/reviews.ts';
import { checkRules } from './api/rules.ts';
import { pushVerified, pushWithKey } from './api/signed-push.ts';
import { submoduleTokens } from './api/submodules.ts';
import { sayAt } from './api/threads.ts';
import { pushesTo } from './conversation/pushes.ts';
import { withoutQuestions } from './conversation/questions.ts';
import { readConversation } from './conversation/read.ts';
import { whereOf } from './inbound/events.ts';
import { clientOf, ensureIssue } from './publish/own-issue.ts';
import { ensureReview } from './publish/own-review.ts';
import { rememberBase, rememberPull } from './registry.ts';
import { Origin } from './repo-ref.ts';
import { readIssue, refreeze } from './source.ts';

export interface HostParts {
  app: App;
  store: Store;
  mirrors: Mirrors;
  signingKey: SigningKey | undefined;
}

const Branch = z.object({ name: z.string() });

/** GitHub redirects a renamed branch's old name to the new one. */
async function nameOfBranch({ octokit, repo }: Client, branch: string): Promise<string | undefined> {
  const reply = await octokit.repos.getBranch({ ...repo, branch }).catch(orGone);
  return reply && Branch.parse(reply.data).name;
}

type Attempt = <Result>(operation: (defaultBranch: string) => Promise<Result>, by?: Client) => Promise<Result>;

function forgeFor(client: Client, repository: Repository, store: Store, run: string, attempt: Attempt): Forge {
  const persistent =
    <Args extends unknown[], Result>(operation: (client: Client, ...args: Args) => Promise<Result>) =>
    (...args: Args): Promise<Result> =>
      attempt(() => operation(client, ...args));
  return {
    nameOfBranch: persistent(nameOfBranch),
    requireIssue: persistent(async (_, issue: number) => void (await readIssue(client, issue))),
    checkRules: persistent(checkRules),
    findIssues: persistent(findIssues),
    reopen: (...args) => persistent(reopen)(store, ...args),
    pullsClosing: persistent(pullsClosing),
    blockersOf: persistent(blockersOf),
    // A sub-issue that is gone has no boxes, and its set goes on.
    tick: (...args) => persistent(tick)(store, ...args).catch(orGone),
    async readPullRequest(number, config) {
      const news = await persistent(readPullRequest)(number, config);
      // GitHub moves a pull request to another base when its own is merged.
      await rememberBase(store, client.place, number, news.base);
      return { ...news, reviews: await withoutQuestions(store, client.place, number, news.reviews) };
    },
    fetchPullRequest: (number) => persistent(fetchPullRequest)(repository, number),
    failingOn: async (commit) => (await persistent(failedChecks)(commit)).map(({ name }) => name),
    ensureComment: persistent(ensureComment),
    ensureReply: persistent(ensureReply),
    sayOnce: (number, key, text, message = '') => persistent(sayAt)(whereOf(message) ?? { number }, key, text),
    ensureReview: persistent(ensureReview),
    async ensureIssue(draft) {
      const there = await persistent(clientOf)(draft.repository);
      return attempt(() => ensureIssue(there, draft), there);
    },
    refreeze: (source, config) => attempt(() => refreeze({ client, store, run }, source, config)),
    async ensurePullRequest(draft) {
      const pull = await persistent(ensurePullRequest)(draft);
      await rememberPull(store, client.place, {
        number: pull.number,
        run,
        branch: draft.branch,
        base: draft.base,
        issue: draft.issue,
      });
      return pull;
    },
  };
}

export async function gitHubHost(
  { app, store, mirrors, signingKey }: HostParts,
  run: Run,
  signal: AbortSignal,
): Promise<Host> {
  const origin = Origin.parse(run.origin);
  const client = app.clientFor(origin);
  const { repository, workspace } = await mirrors.open(
    run.group,
    {
      get url() {
        return client.place.cloneUrl;
      },
      token: () => client.token(),
      tokenForSubmodule: submoduleTokens(app, client),
    },
    origin.installation,
  );
  let followed: { defaultBranch: string } | undefined;
  // Each phase asks for our name first, since a public repository that has taken it would answer reads without a fault.
  const attempt: Attempt = (operation, by = client) =>
    by.persist(async () => {
      followed ??= await client.follow();
      return operation(followed.defaultBranch);
    }, signal);
  const author = signingKey?.author ?? (await client.persist(() => app.author(client), signal));
  return {
    repository,
    workspace,
    author,
    branches: () => attempt(async (defaultBranch) => ({ defaultBranch, heads: await repository.fetch() })),
    push(commit, branch) {
      const push = { client, repository, commit, branch };
      return client.persist(() => (signingKey ? pushWithKey(push, signingKey) : pushVerified(push)), signal);
    },
    conversation: (where, config) =>
      attempt(async () => {
        const issue = await readIssue(client, where.number);
        const keep = (name: string, bytes: Buffer): Promise<unknown> => store.putBlob(rootOf(run.id), name, bytes);
        const said = await readConversation(client, { ...where, issue, keep }, config);
        const pushes = issue.pull_request ? await pushesTo(client, repository, where.number, author.email) : [];
        return { ...said, comments: [...said.comments, ...pushes] };
      }),
    forge: forgeFor(client, repository, store, rootOf(run.id), attempt),
  };
}
