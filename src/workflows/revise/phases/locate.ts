import { Problem } from '../../../domain/problem.ts';
import { cutAtWord, inCode, oneLine } from '../../../domain/text/text.ts';
import { tipOf } from '../../kit/base.ts';
import { prepareEnvironment } from '../../kit/environment/prepare.ts';
import { requireSandbox } from '../../kit/environment/untrusted.ts';
import type { Forge, PhaseContext, Review } from '../../kit/host.ts';
import { working } from '../../kit/phase.ts';
import { assignIds } from '../../kit/shipping/ids.ts';
import { configAt } from '../../kit/shipping/records.ts';
import type { Ask } from '../../kit/state/source.ts';
import type { Work } from '../../kit/state/work.ts';
import { answers } from '../../kit/views/answers.ts';
import { sprintPhase } from '../../sprint/phase.ts';
import { messagesIn, requestOf } from '../../sprint/revision/request.ts';
import type { Revise } from '../state.ts';

const MAX_ITEM_CHARS = 300;

export function pullOf({ host: { forge } }: PhaseContext, { story }: Work): { forge: Forge; number: number } {
  if (!forge || !story.issue || !story.isPull) throw new Problem(answers.onlyOnOpenPulls());
  return { forge, number: story.issue };
}

/** Its author may have dealt with any other review, so only a `/revise` with no words takes them all. */
export function reviewsAskedFor(reviews: readonly Review[], asks: readonly Ask[]): Review[] {
  const isAsked = ({ message }: { message?: string | undefined }): boolean =>
    asks.some((ask) => ask.message === message);
  const places = messagesIn(reviews);
  if (asks.some(({ text, message }) => !text && !places.includes(message))) return [...reviews];
  return reviews.flatMap((review) => {
    if (isAsked(review)) return review;
    const comments = review.comments.filter(isAsked);
    return comments.length > 0 ? { ...review, asksForChanges: true, body: '', comments } : [];
  });
}

/** Makes the head the base of a sprint whose one item is the request. The configuration is the base branch's. */
export const locate = working(
  async (context, revise: Revise) => {
    const { host, repository } = context;
    const { forge, number } = pullOf(context, revise);
    const pull = await forge.fetchPullRequest(number);
    if (pull.isForeign) requireSandbox(host.workspace);
    const branches = await host.branches();
    const tip = tipOf(branches, pull.base);
    const start = await repository.mergeBase(tip, pull.head);
    if (!start)
      throw new Problem(`The change has no history in common with ${inCode(pull.base)}. Choose another base.`);
    const config = await configAt(repository, tip);

    const { asks = [] } = revise.request;
    const reviews = reviewsAskedFor((await forge.readPullRequest(number, config)).reviews, asks);
    const { request, wish, threads } = requestOf(
      reviews,
      asks.map(({ text }) => text),
    );
    if (!wish.replace('/revise', '').trim() && threads.length === 0)
      throw new Problem('Say what to change after the command, as in `/revise fix the typo in the README`.');
    const item = { text: cutAtWord(oneLine(wish).replace(/^(@[\w-]+|\/revise) /, ''), MAX_ITEM_CHARS), met: false };
    const state: Revise = {
      ...revise,
      ...{ config, threads, branch: pull.branch, hasUnread: true, handled: messagesIn(reviews) },
      request: { ...revise.request, text: request },
      // A title that names a Story must not make our ticket count for that Story.
      story: { ...revise.story, id: `#${number}`, keys: undefined, items: [item] },
      base: { branch: pull.base, commit: pull.head },
      onHead: { start, isFork: pull.isForeign },
      ids: await assignIds(context, branches, pull.head),
    };
    return { to: 'prepare', state };
  },
  { isLightweight: true },
);

export const prepare = sprintPhase(async (context, revise) => ({
  to: revise.contract ? 'tier' : 'contract',
  state: await prepareEnvironment(context, revise),
}));
