import { z } from 'zod';
import { commandLines } from '../../../domain/commands/command-lines.ts';
import type { Config } from '../../../domain/config/config.ts';
import type { Review } from '../../../workflows/kit/host.ts';
import { steeringCheck } from '../inbound/access.ts';
import { lineMessageId, reviewMessageId } from '../inbound/events.ts';
import { Account } from '../repo-ref.ts';
import type { Client } from './client.ts';
import { hasMarker, markedBody } from './comments.ts';
import { orGone, orReadOnly } from './refusals.ts';

const RestReview = z.object({ id: z.int(), state: z.string(), body: z.string().nullish(), user: Account.nullable() });
const ReviewComment = z.object({
  id: z.int(),
  pull_request_review_id: z.int().nullable(),
  in_reply_to_id: z.int().nullish(),
  path: z.string(),
  line: z.int().nullish(),
  original_line: z.int().nullish(),
  body: z.string(),
  user: Account.nullable(),
});

/** Webhooks give the state in lower case, and the REST API in upper case. */
export function asksForChanges({ state, body }: { state: string; body?: string | null }): boolean {
  return (
    state.toUpperCase() === 'CHANGES_REQUESTED' || [...commandLines(body ?? '')].some(({ name }) => name === 'revise')
  );
}

export async function reviewComments(
  { octokit, repo }: Client,
  number: number,
): Promise<z.infer<typeof ReviewComment>[]> {
  return z
    .array(ReviewComment)
    .parse(await octokit.paginate(octokit.pulls.listReviewComments, { ...repo, pull_number: number, per_page: 100 }));
}

export async function reviewsOn({ octokit, repo }: Client, number: number): Promise<z.infer<typeof RestReview>[]> {
  return z
    .array(RestReview)
    .parse(await octokit.paginate(octokit.pulls.listReviews, { ...repo, pull_number: number, per_page: 100 }));
}

/** A review stands until it is dismissed, or its author approves. */
export async function standingReviews(client: Client, number: number, config: Config): Promise<Review[]> {
  const all = await reviewsOn(client, number);
  const maySteer = steeringCheck(client, config);
  const standing = [];
  for (const [index, review] of all.entries()) {
    const isWithdrawn = all
      .slice(index)
      .some(({ state, user }) => state === 'APPROVED' && user?.login === review.user?.login);
    const isSubmitted = review.state === 'CHANGES_REQUESTED' || review.state === 'COMMENTED';
    if (isSubmitted && !isWithdrawn && (await maySteer(review.user))) standing.push(review);
  }
  const comments = standing.length > 0 ? await reviewComments(client, number) : [];
  return standing.map((review) => ({
    id: `review-${review.id}`,
    message: reviewMessageId(number, review.id),
    asksForChanges: asksForChanges(review),
    body: review.body ?? '',
    comments: comments
      .filter((comment) => comment.pull_request_review_id === review.id)
      .map(({ id, in_reply_to_id, path, line, original_line, body }) => ({
        id,
        message: lineMessageId(number, in_reply_to_id ?? id, id),
        thread: in_reply_to_id ?? id,
        path,
        line: line ?? original_line ?? null,
        body,
      })),
  }));
}

export async function ensureReply(client: Client, number: number, comment: number, text: string): Promise<void> {
  const key = `reply/${comment}`;
  const [login, comments] = await Promise.all([client.app.login(), reviewComments(client, number)]);
  if (comments.some((earlier) => hasMarker(earlier, login, key))) return;
  // GitHub takes replies only to the first comment of a thread.
  const thread = comments.find(({ id }) => id === comment)?.in_reply_to_id ?? comment;
  const reply = { ...client.repo, pull_number: number, comment_id: thread, body: await markedBody(key, text) };
  await client.octokit.pulls.createReplyForReviewComment(reply).catch(orGone).catch(orReadOnly);
}
