import { z } from 'zod';
import type { Config } from '../../../domain/config/config.ts';
import { issuesClosedBy } from '../../../domain/issue-links.ts';
import { messageOf } from '../../../domain/problem.ts';
import { redact } from '../../../domain/secrets.ts';
import { LINE_BREAK } from '../../../domain/text/markdown-blocks.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { isOwnTitle } from '../../../markdown/own-lines.ts';
import type { ProposedChange, PullRequestDraft, PullRequestNews } from '../../../workflows/kit/host.ts';
import { failureOf, fetchRefs } from '../../../workspace/git/remote.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { outgoingOver } from '../publish/outgoing.ts';
import { Account } from '../repo-ref.ts';
import type { Client } from './client.ts';
import { failedChecks } from './failed-checks.ts';
import { statusOf } from './refusals.ts';
import { standingReviews } from './reviews.ts';

const Pull = z.object({
  number: z.int(),
  html_url: z.string(),
  state: z.enum(['open', 'closed']),
  merged_at: z.string().nullable(),
  title: z.string(),
  body: z.string().nullable(),
  user: Account.nullable(),
  /** A forked repository that was deleted is null. */
  head: z.object({ sha: z.string(), ref: z.string(), repo: z.object({ id: z.int() }).nullable() }),
  base: z.object({ ref: z.string() }),
});
type Pull = z.infer<typeof Pull>;

const NOT_READY =
  '> [!NOTE]\n> **Not ready:** this is meant as a draft, but this repository does not allow draft pull requests.';

export const readPull = async ({ octokit, repo }: Client, number: number): Promise<Pull> =>
  Pull.parse((await octokit.pulls.get({ ...repo, pull_number: number })).data);

/** A closed one counts if it has this very commit: it was closed before the run could note that it exists. */
async function find(
  client: Client,
  { branch, head, revises, mustBeOpen }: PullRequestDraft,
): Promise<Pull | undefined> {
  if (revises) return readPull(client, revises);
  const { octokit, repo } = client;
  const { data } = await octokit.pulls.list({ ...repo, head: `${repo.owner}:${branch}`, state: 'all' });
  const pulls = z.array(Pull).parse(data);
  return pulls.find(({ state }) => state === 'open') ?? pulls.find((pull) => !mustBeOpen && pull.head.sha === head);
}

async function create({ octokit, repo }: Client, draft: PullRequestDraft): Promise<Pull> {
  const pull = { ...repo, head: draft.branch, base: draft.base, title: await redact(draft.title) };
  const open = async (body: string, isDraft: boolean): Promise<Pull> =>
    Pull.parse(
      (await octokit.pulls.create({ ...pull, body: await outgoingOver(body, { title: pull.title }), draft: isDraft }))
        .data,
    );
  return open(draft.body, draft.settings.draft).catch((error: unknown) => {
    if (statusOf(error) !== 422 || !/draft pull requests/i.test(messageOf(error))) throw error;
    return open(`${NOT_READY}\n\n${draft.body}`, false);
  });
}

/** Changes only what we wrote. False when there was nothing to change. */
async function rewrite({ octokit, repo }: Client, pull: Pull, draft: PullRequestDraft): Promise<boolean> {
  const current = (pull.body ?? '').replace(LINE_BREAK, '\n');
  const note = current.includes(NOT_READY) ? `${NOT_READY}\n\n` : '';
  const title = await redact(draft.title);
  const earlier = draft.earlierBody && note + draft.earlierBody;
  const body = await outgoingOver(note + draft.body, { current, earlier, title });
  if (body === current) return false;
  const ours = isOwnTitle(current, pull.title) ? { title, body } : { body };
  await octokit.pulls.update({ ...repo, pull_number: pull.number, ...ours });
  return true;
}

/** Returns a warning for each thing that GitHub refuses. */
async function decorate(
  { octokit, repo }: Client,
  number: number,
  { labels, reviewers }: PullRequestDraft['settings'],
): Promise<string[]> {
  const warnings: string[] = [];
  const warn = (what: string) => (error: unknown) => {
    if (![403, 404, 422].includes(statusOf(error) ?? 0) || /rate limit/i.test(messageOf(error))) throw error;
    warnings.push(`${what}: ${messageOf(error)}`);
  };
  if (labels.length > 0) {
    await octokit.issues
      .addLabels({ ...repo, issue_number: number, labels })
      .catch(warn('`pullRequest.labels` could not be added'));
  }
  // One at a time, since a single name that GitHub refuses fails the whole request.
  for (const name of reviewers.map((reviewer) => reviewer.replace(/^@/, ''))) {
    const team = name.split('/')[1];
    const who = team ? { team_reviewers: [team] } : { reviewers: [name] };
    const needs = team ? '. A team needs access to the repository, and the App the permission `members: read`' : '';
    await octokit.pulls
      .requestReviewers({ ...repo, pull_number: number, ...who })
      .catch(warn(`A review could not be requested from \`${name}\` (\`pullRequest.reviewers\`)${needs}`));
  }
  return warnings;
}

export async function ensurePullRequest(
  client: Client,
  draft: PullRequestDraft,
): Promise<{ number: number; url: string; warnings: string[] }> {
  let pull = await find(client, draft);
  const isRewritten = pull?.state === 'open' && (await rewrite(client, pull, draft));
  if (!pull) {
    pull = await create(client, draft).catch(async (error: unknown): Promise<Pull> => {
      // A worker that had lost its lock may have been first.
      const theirs = statusOf(error) === 422 && (await find(client, draft));
      if (theirs) return theirs;
      throw error;
    });
  }
  // People may have taken a label or a reviewer off since it was opened.
  const warnings = draft.revises || isRewritten ? [] : await decorate(client, pull.number, draft.settings);
  return { number: pull.number, url: pull.html_url, warnings };
}

export async function readPullRequest(client: Client, number: number, config: Config): Promise<PullRequestNews> {
  const pull = await readPull(client, number);
  const { title } = pull;
  const refs = { head: pull.head.sha, base: pull.base.ref, title, isOwnTitle: isOwnTitle(pull.body ?? '', title) };
  if (pull.state === 'closed')
    return {
      ...refs,
      state: pull.merged_at ? 'merged' : 'closed',
      closes: issuesClosedBy(pull.body ?? ''),
      reviews: [],
      failedChecks: [],
    };
  const reviews = await standingReviews(client, number, config);
  return { ...refs, state: 'open', reviews, failedChecks: await failedChecks(client, refs.head) };
}

const openPulls = ({ octokit, repo }: Client, isWanted: (pull: Pull) => boolean): Promise<number[]> =>
  octokit.paginate(octokit.pulls.list, { ...repo, state: 'open', per_page: 100 }, ({ data }) =>
    z
      .array(Pull)
      .parse(data)
      .filter(isWanted)
      .map(({ number }) => number),
  );

// Templates show `Fixes #1` as an example, in a comment.
export const pullsClosing = async (client: Client, issue: number): Promise<number[]> =>
  client.hasPullRequests
    ? openPulls(client, ({ body }) => issuesClosedBy(visibleText(body ?? '')).includes(issue))
    : [];

/** A check's webhook names no pull request when that comes from a fork. */
export const pullWithHead = async (client: Client, commit: string): Promise<number | undefined> =>
  (await openPulls(client, ({ head }) => head.sha === commit))[0];

export async function fetchPullRequest(
  client: Client,
  repository: Repository,
  number: number,
): Promise<ProposedChange> {
  const { head, base, user } = await readPull(client, number);
  const result = await fetchRefs(repository.git, repository.remote, [
    `+refs/pull/${number}/head:refs/pull/${number}/head`,
  ]);
  if (result.exitCode !== 0) throw failureOf(result, `Cannot fetch pull request #${number}`, 'Ask again in a moment.');
  // An ordinary error is tried again, by when GitHub's two views of a fresh push agree.
  if (!(await repository.has(head.sha))) throw new Error(`GitHub does not serve ${head.sha} yet`);
  const isForeign = head.repo?.id !== client.place.id;
  return {
    head: head.sha,
    branch: head.ref,
    base: base.ref,
    isForeign,
    mayBeOurs: !isForeign && user?.login === (await client.app.login()),
  };
}
