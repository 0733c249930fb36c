import { z } from 'zod';
import { Account } from '../repo-ref.ts';
import type { Client } from './client.ts';
import { hasMarker, markedBody, sayOnce } from './comments.ts';
import { isGone, orReadOnly } from './refusals.ts';

const Replies = z.array(z.object({ body: z.string(), user: Account.nullable() }));

/** Says something once for each key: in a review thread, or below the conversation when there is none or it is deleted. */
export async function sayAt(
  client: Client,
  { number, thread }: { number: number; thread?: number | undefined },
  key: string,
  text: string,
): Promise<void> {
  if (!thread) return sayOnce(client, number, key, text);
  const { octokit, repo } = client;
  const pull = { ...repo, pull_number: number };
  const login = await client.app.login();
  const earlier = Replies.parse(await octokit.paginate(octokit.pulls.listReviewComments, { ...pull, per_page: 100 }));
  if (earlier.some((reply) => hasMarker(reply, login, key))) return;
  await octokit.pulls
    .createReplyForReviewComment({ ...pull, comment_id: thread, body: await markedBody(key, text) })
    .catch((error: unknown) => (isGone(error) ? sayOnce(client, number, key, text) : orReadOnly(error)));
}
