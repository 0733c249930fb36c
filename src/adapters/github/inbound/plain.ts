import { z } from 'zod';
import { ForkFailure } from '../../../agent/failure.ts';
import type { Command } from '../../../domain/commands/commands.ts';
import type { Words } from '../../../domain/commands/words.ts';
import type { Config } from '../../../domain/config/config.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { update } from '../../../engine/update.ts';
import { readCommand } from '../../../workflows/commands.ts';
import { answers } from '../../../workflows/kit/views/answers.ts';
import { plainAnswers } from '../../../workflows/sorting/answers.ts';
import {
  type Choice,
  choicesIn,
  commandFor,
  REPLIES,
  type Situation,
  standingAt,
} from '../../../workflows/sorting/choices.ts';
import { type PlainMessage, sortMessage } from '../../../workflows/sorting/sort.ts';
import { sayOnce } from '../api/comments.ts';
import { postsOn } from '../conversation/posts.ts';
import { saysSomething } from '../conversation/select.ts';
import { isLeftOut, standingCheck } from '../conversation/standing.ts';
import { groupOf } from '../repo-ref.ts';
import { answer, type EventContext } from './context.ts';
import { anchorOf, type EventOf, whereOf } from './events.ts';
import { listenersTo } from './steer.ts';

type Comment = EventOf<'comment'>;

/** A command that plain words were taken as. `preface` tells their writer so. */
export interface Taken {
  command: Command;
  preface?: string | undefined;
}

export const Sorted = z.array(z.object({ id: z.string(), at: z.number(), isAddressed: z.boolean() })).default([]);

/** On one issue: so many mentions, and as many other comments. */
const SORTED_AN_HOUR = 30;
const HOUR_MS = 3_600_000;
const EARLIER_COMMENTS = 6;

export const countsNoMore = (stored: unknown, now: number): boolean =>
  Sorted.parse(stored).every(({ at }) => at < now - HOUR_MS);

/** It reads only our own store, so a comment that cannot be for us costs no request. */
export async function situationOf(context: EventContext, event: Comment, { mention }: Words): Promise<Situation> {
  const families = (await listenersTo(context, event)).map(({ family }) => family);
  const place = event.issue.pull_request ? 'pull request' : 'issue';
  return { place, isAddressed: mention !== undefined, ...standingAt(families, event.at) };
}

/** Counts the comment, unless it is one too many. Then it gives the first of those that used up the hour. */
async function floodSince({ engine }: EventContext, event: Comment, isAddressed: boolean): Promise<string | undefined> {
  const { id, at, place, issue } = event;
  const alike = (all: z.infer<typeof Sorted>): string[] =>
    all.flatMap((one) => (one.isAddressed === isAddressed ? one.id : []));
  const sorted = await update(engine.store, `sorted/${groupOf(place)}/${issue.number}`, Sorted, (all) => {
    const recent = all.filter((one) => one.at > at - HOUR_MS);
    const counted = alike(recent);
    return counted.includes(id) || counted.length >= SORTED_AN_HOUR ? recent : [...recent, { id, at, isAddressed }];
  });
  return alike(sorted).includes(id) ? undefined : alike(sorted)[0];
}

/** What maintainers and we said just before, in the same thread. Nothing when the comment has been deleted. */
async function saidBefore(
  { client }: EventContext,
  event: Comment,
  config: Config,
): Promise<PlainMessage['earlier'] | undefined> {
  const thread = whereOf(event.id)?.thread;
  const all = await postsOn(client, event.issue.number, !event.id.startsWith('comment-'));
  const posts = all.filter((post) => post.thread?.id === thread);
  const index = posts.findIndex(({ anchor }) => anchor === anchorOf(event.id));
  if (index < 0) return undefined;
  const judged = await standingCheck(client, config)(posts.slice(0, index).slice(-EARLIER_COMMENTS));
  return judged.filter(saysSomething).map((post) => ({
    author: post.standing === 'ours' ? 'We' : (post.user?.login ?? 'Somebody'),
    body: isLeftOut(post) ? '[Left out, since its writer has no write access.]' : visibleText(post.body),
  }));
}

async function choiceFor(
  context: EventContext,
  event: Comment,
  { whole }: Words,
  situation: Situation,
  config: Config,
): Promise<Choice | ForkFailure | undefined> {
  const { engine, client, services, signal } = context;
  const { id, issue, place, sender } = event;
  const flood = await floodSince(context, event, situation.isAddressed);
  if (flood) {
    const why = `More than ${SORTED_AN_HOUR} mentions came here within an hour. The rest of that hour’s get no answer.`;
    if (situation.isAddressed)
      await sayOnce(client, issue.number, `flood/${flood}`, plainAnswers.notSorted(situation, why));
    return undefined;
  }
  const earlier = await saidBefore(context, event, config);
  if (!earlier) return undefined;
  const { slug } = await client.app.identity();
  const choice = await sortMessage(
    { ...services, store: engine.store, config, group: groupOf(place), signal },
    { id, author: sender.login, text: whole, situation, slug, title: issue.title, earlier },
  );
  if (choice instanceof ForkFailure) client.app.log.warn({ reason: choice.message }, 'A comment could not be sorted');
  return choice;
}

/** Finds the command that a writer's plain words stand for. Where there is none, it gives any answer that is due. */
export async function takeWords(
  context: EventContext,
  event: Comment,
  words: Words,
  situation: Situation,
  config: Config,
): Promise<Taken | undefined> {
  const say = async (text: string): Promise<undefined> => void (await answer(context, event, text));
  const sorted = await choiceFor(context, event, words, situation, config);
  const isLeading = words.mention === 'leading';
  // `/dev` has a role of its own that finds out what is asked.
  const choice = sorted instanceof ForkFailure && isLeading && choicesIn(situation).includes('dev') ? 'dev' : sorted;
  if (choice instanceof ForkFailure)
    return situation.isAddressed ? say(plainAnswers.notSorted(situation, choice.message)) : undefined;
  if (!choice) return undefined;
  if (choice === 'not-for-us') return isLeading ? say(plainAnswers.nothingAsked(situation)) : undefined;
  if (choice === 'needs-command') return say(plainAnswers.needsCommand(situation));
  if (choice === 'generate' || choice === 'dev') {
    // A slip in a flag must not start the work that it was meant to limit.
    const read = readCommand(event.comment.body, (await context.client.app.identity()).slug);
    if (read && 'problem' in read) return say(answers.problem(read.problem));
  }
  // Somebody else may have answered while the model was asked.
  const isLate = REPLIES[choice]
    ? !(await situationOf(context, event, words)).asked
    : choice === 'note' && situation.isLate;
  if (isLate) return { command: commandFor('note', words.own), preface: plainAnswers.late() };
  return { command: commandFor(choice, words.own), preface: plainAnswers.takenAs(choice) };
}
