import type { Client } from './client.ts';
import { hasMarker, markedBody, sayOnce } from './comments.ts';
import { isGone, orReadOnly } from './refusals.ts';
import { reviewComments } from './reviews.ts';

/** Says something once for each key: in a review thread, or below the conversation when there is none or it is deleted. */
export async function sayAt(
  client: Client,
  { number, thread }: { number: number; thread?: number | undefined },
  key: string,
  text: string,
): Promise<void> {
  if (!thread) return sayOnce(client, number, key, text);
  const [login, earlier] = await Promise.all([client.app.login(), reviewComments(client, number)]);
  if (earlier.some((reply) => hasMarker(reply, login, key))) return;
  await client.octokit.pulls
    .createReplyForReviewComment({
      ...client.repo,
      pull_number: number,
      comment_id: thread,
      body: await markedBody(key, text),
    })
    .catch((error: unknown) => (isGone(error) ? sayOnce(client, number, key, text) : orReadOnly(error)));
}
