import { z } from 'zod';
import { orGone } from '../api/refusals.ts';
import { asksForChanges } from '../api/reviews.ts';
import { ourPulls } from '../registry.ts';
import { Account } from '../repo-ref.ts';
import type { EventContext } from './context.ts';
import { type EventOf, lineMessageId, reviewMessageId } from './events.ts';
import { carryOut, markDone, type Request, requestIn } from './requests.ts';

const Review = z.object({
  state: z.string(),
  body: z.string().nullish(),
  user: Account.nullable(),
  submitted_at: z.string().nullish(),
});
const LineComments = z.array(z.object({ id: z.int(), in_reply_to_id: z.int().nullish(), body: z.string() }));

/** Takes a review's text and its comments on lines as messages. They are read afresh, so either webhook brings all. */
export async function onReview(context: EventContext, event: EventOf<'review'>): Promise<void> {
  const { engine, client } = context;
  const { octokit, repo } = client;
  const { place, issue, review: id } = event;
  if (event.sender.login === (await client.app.login())) return;
  const request = { ...repo, pull_number: issue.number, review_id: id };
  const review = Review.parse((await octokit.pulls.getReview(request)).data);
  if (!review.user || !review.submitted_at) return;
  const lines = LineComments.parse(
    await octokit.paginate(octokit.pulls.listCommentsForReview, { ...request, per_page: 100 }),
  );
  const common = { kind: 'comment', at: Date.parse(review.submitted_at), place, issue, sender: review.user } as const;
  const messages = [
    { ...common, id: reviewMessageId(issue.number, id), comment: { id, body: review.body ?? '' } },
    ...lines.map((comment) => ({
      ...common,
      id: lineMessageId(issue.number, comment.in_reply_to_id ?? comment.id, comment.id),
      comment,
    })),
  ];

  // Our own pull request takes up all of such a review by itself.
  const isTakenUp =
    asksForChanges(review) && (await ourPulls(engine.store, place)).some(({ number }) => number === issue.number);
  const revisions: Request[] = [];
  for (const message of messages) {
    const asked = await requestIn(context, message, { isRevision: isTakenUp }).catch(orGone);
    if (asked?.command.name === 'revise') revisions.push(asked);
    else if (asked) await carryOut(context, asked);
  }
  // One review is one revision, however many of its comments ask for it.
  const [first, ...more] = revisions;
  const text = revisions
    .map(({ command }) => command.text)
    .join('\n\n')
    .trim();
  if (first && !isTakenUp) await carryOut(context, { ...first, command: { name: 'revise', text } });
  for (const other of more) await markDone(context, other.event);
}
