import { z } from 'zod';
import { splitTitle } from '../../../domain/story/id.ts';
import { tickItem } from '../../../domain/story/story.ts';
import type { Store } from '../../../engine/ports.ts';
import type { FoundIssue } from '../../../workflows/kit/host.ts';
import { markHandled, mergeRequest } from '../registry.ts';
import { isDropped, noteTicks, RestIssue, readIssue } from '../source.ts';
import type { Client } from './client.ts';
import { orGone, orReadOnly } from './refusals.ts';

const Issues = z.array(RestIssue);

const found = (issue: RestIssue): FoundIssue => ({
  number: issue.number,
  isClosed: issue.state === 'closed',
  isDropped: isDropped(issue),
  hasOpenSubIssues: (issue.sub_issues_summary?.completed ?? 0) < (issue.sub_issues_summary?.total ?? 0),
  title: issue.title,
  body: issue.body,
});

export async function findIssues(
  client: Client,
  reference: string,
  { followsMoves = false } = {},
): Promise<FoundIssue[]> {
  const { octokit, repo } = client;
  const [, owner = repo.owner, name = repo.repo, number] = /^(?:(.+)\/(.+))?#(\d+)$/.exec(reference) ?? [];
  if (number) {
    const request = { redirect: followsMoves ? 'follow' : 'manual' } as const;
    const reply = await octokit.issues.get({ owner, repo: name, issue_number: Number(number), request }).catch(orGone);
    return reply ? [found(RestIssue.parse(reply.data))] : [];
  }
  return octokit.paginate(octokit.issues.listForRepo, { ...repo, state: 'all', per_page: 100 }, ({ data }) =>
    Issues.parse(data)
      .filter(({ title, pull_request }) => !pull_request && splitTitle(title).id === reference)
      .map(found),
  );
}

export async function reopen(
  { octokit, repo, place }: Client,
  store: Store,
  issue: number,
  pull: number,
): Promise<void> {
  // Where the closing is left to us, it may be still to come.
  await markHandled(store, place, issue, mergeRequest(pull));
  await octokit.issues
    .update({ ...repo, issue_number: issue, state: 'open' })
    .catch(orGone)
    .catch(orReadOnly);
}

export async function blockersOf({ octokit, repo }: Client, issue: number): Promise<string[]> {
  const route = 'GET /repos/{owner}/{repo}/issues/{issue_number}/dependencies/blocked_by';
  const blockers = Issues.parse(
    (await octokit.paginate(route, { ...repo, issue_number: issue, per_page: 100 }).catch(orGone)) ?? [],
  );
  return blockers
    .filter((blocker) => blocker.state === 'open' || isDropped(blocker))
    .map(({ number, repository_url }) => {
      const home = repository_url.split('/').slice(-2).join('/');
      return `${home === `${repo.owner}/${repo.repo}` ? '' : home}#${number}`;
    });
}

/** The body goes back as it came but for the boxes, so it does not pass through the exit for our own text. */
export async function tick(
  client: Client,
  store: Store,
  issue: number,
  storyId: string,
  items: string[],
): Promise<void> {
  const { title, body } = await readIssue(client, issue);
  const ticked = items.reduce((text, item) => tickItem(text, item, storyId), body);
  if (ticked !== body) await client.octokit.issues.update({ ...client.repo, issue_number: issue, body: ticked });
  await noteTicks(client, store, issue, { title, body: ticked });
}
