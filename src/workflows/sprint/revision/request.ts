import { z } from 'zod';
import { groupBy } from '../../../domain/group-by.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { isDoc } from '../../../workspace/environment/stacks/kit/paths.ts';
import type { Review } from '../../kit/host.ts';

/** A review thread that is owed an answer, with those of its comments that the revision takes up. */
export const Thread = z.object({ path: z.string().optional(), comments: z.array(z.int()) });
export type Thread = z.infer<typeof Thread>;

export interface RevisionRequest {
  /** For the roles. */
  request: string;
  /** The maintainers' own words. */
  wish: string;
  threads: Thread[];
  /** Something was said outside the review threads. */
  isInConversation: boolean;
  /** A guess from the words, which only decides who goes first. */
  seemsToKeepBehaviour: boolean;
}

function describeReview({ asksForChanges, body, comments }: Review): string {
  const remarks = comments.map(
    ({ id, path, line, body: text }) => `Comment ${id} on ${path}:${line ?? 1}:\n${visibleText(text)}`,
  );
  const opening = asksForChanges ? 'A maintainer’s review requests changes.' : 'A maintainer’s review remarks:';
  return [opening, visibleText(body), ...remarks].filter(Boolean).join('\n\n');
}

const POLITE_REQUEST = /\b(?:(?:could|can|would|will|should|shall) (?:you|we)|please|how about|what about)\b/i;
const OF_WORDING =
  /\b(?:typos?|spelling|grammar|wording|reword|rephrase|rename|comments?|docstrings?|docs?|documentation|readme|changelog|indentation|whitespace)\b/i;

const isQuestion = (text: string): boolean => /[?？]\s*$/.test(text) && !POLITE_REQUEST.test(text);
const isOfWording = (text: string): boolean => OF_WORDING.test(text) && !/\btests?\b/i.test(text);

/** The ids under which the commands in these reviews arrive. */
export const messagesIn = (reviews: readonly Review[]): string[] =>
  reviews.flatMap((review) => [review, ...review.comments]).flatMap(({ message }) => message ?? []);

/** `asked` has the words of each `/revise`. */
export function requestOf(reviews: readonly Review[], asked: readonly string[]): RevisionRequest {
  const comments = reviews.flatMap((review) => review.comments);
  // A command in a review comes twice: as a command, and with its review.
  const inReviews = [...reviews, ...comments].map(({ body }) => body);
  const own = asked.filter((text) => !text || !inReviews.some((body) => body.includes(text)));
  const general = [...own, ...reviews.map(({ body }) => visibleText(body))].filter((text) => text.trim());
  const remarks = [
    ...general.map((text) => ({ text, path: '' })),
    ...comments.map(({ body, path }) => ({ text: visibleText(body), path })),
  ];
  const threads = groupBy(comments, ({ id, thread = id }) => thread);
  return {
    request: [...reviews.map(describeReview), ...own.map((text) => `A maintainer asks for a revision. ${text}`)].join(
      '\n\n',
    ),
    wish: remarks.map(({ text }) => text).join(' '),
    threads: [...threads.values()].map((all) => ({ path: all[0]?.path, comments: all.map(({ id }) => id) })),
    isInConversation: general.length > 0 || comments.length === 0,
    seemsToKeepBehaviour:
      remarks.length > 0 && remarks.every(({ text, path }) => isDoc(path) || isQuestion(text) || isOfWording(text)),
  };
}
