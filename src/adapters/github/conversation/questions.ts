import type { Store } from '../../../engine/ports.ts';
import type { Review } from '../../../workflows/kit/host.ts';
import { latestRun } from '../registry.ts';
import type { RepoRef } from '../repo-ref.ts';

/** Each question has a series of runs of its own, so that none waits for another. */
export const questionSeries = (messageId: string): string => `ask-${messageId.split('-').at(-1)}`;

/** The reviews less what was taken as a question, which a revision would answer a second time. */
export async function withoutQuestions(store: Store, place: RepoRef, issue: number, all: Review[]): Promise<Review[]> {
  const isQuestion = async ({ message }: { message?: string }): Promise<boolean> =>
    Boolean(message && (await latestRun(store, { place, issue, step: questionSeries(message) })));
  const left: Review[] = [];
  for (const review of all) {
    const asked = await Promise.all(review.comments.map(isQuestion));
    const comments = review.comments.filter((_, index) => !asked[index]);
    const body = (await isQuestion(review)) ? '' : review.body;
    if (review.asksForChanges || body || comments.length > 0) left.push({ ...review, body, comments });
  }
  return left;
}
