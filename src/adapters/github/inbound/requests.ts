import { Flags } from '../../../domain/commands/flags.ts';
import { wordsOf } from '../../../domain/commands/words.ts';
import type { Config } from '../../../domain/config/config.ts';
import { readCommand, readSlashCommand } from '../../../workflows/commands.ts';
import { answers } from '../../../workflows/kit/views/answers.ts';
import { choicesIn } from '../../../workflows/sorting/choices.ts';
import { sayOnce } from '../api/comments.ts';
import { orReadOnly } from '../api/refusals.ts';
import { markHandled, wasHandled } from '../registry.ts';
import { isBot, maySteer, triggerConfig } from './access.ts';
import { type Asking, answer, type EventContext, removeLabel } from './context.ts';
import { whereOf } from './events.ts';
import { situationOf, type Taken, takeWords } from './plain.ts';
import { start } from './start.ts';
import { steer } from './steer.ts';

/** A command of someone who may give it. */
export interface Request extends Taken {
  event: Asking;
  config: Config;
}

/** It fails as gone for a comment that was deleted, which is then not acted on. */
async function showSeen({ client: { octokit, repo } }: EventContext, event: Asking): Promise<void> {
  const seen = { ...repo, content: 'eyes' } as const;
  // The REST API has no reactions on a review, so its pull request gets the mark.
  if (event.kind === 'labeled' || event.id.startsWith('review-'))
    return void (await octokit.reactions
      .createForIssue({ ...seen, issue_number: event.issue.number })
      .catch(orReadOnly));
  const comment = { ...seen, comment_id: event.comment.id };
  const { createForPullRequestReviewComment: onLine, createForIssueComment: onComment } = octokit.reactions;
  await (whereOf(event.id)?.thread ? onLine(comment) : onComment(comment)).catch(orReadOnly);
}

/** What needs no model to be read. A mention is `/dev` when it has flags, or is by a bot, with which we hold no talk. */
function commandIn(event: Asking, slug: string): ReturnType<typeof readCommand> {
  if (event.kind === 'labeled') return readCommand('/generate');
  const read = readCommand(event.comment.body, slug);
  const hasFlags = read && 'command' in read && Object.keys(Flags.parse(read.command)).length > 0;
  return isBot(event.sender) || (hasFlags && !event.issue.pull_request)
    ? read
    : readSlashCommand(event.comment.body, slug);
}

/** The configuration, if this is news from someone who may steer. Others are told so once, if they spoke to us. */
async function admit(
  { engine, client }: EventContext,
  event: Asking,
  isAddressed: boolean,
): Promise<Config | undefined> {
  const { sender, issue, place } = event;
  if (await wasHandled(engine.store, place, issue.number, event.id)) return undefined;
  const config = await triggerConfig(client);
  if (event.kind === 'labeled' && event.label.toLowerCase() !== config.label.toLowerCase()) return undefined;
  if (await maySteer(client, sender, config)) return config;
  if (isBot(sender) || !isAddressed) return undefined;
  // With the label left on, a maintainer could not add it.
  if (event.kind === 'labeled') await removeLabel(client, issue.number, event.label);
  return void (await sayOnce(client, issue.number, 'refusal', answers.refused()));
}

export const markDone = ({ engine }: EventContext, { place, issue, id }: Asking): Promise<void> =>
  markHandled(engine.store, place, issue.number, id);

/**
 * What a label or a comment asks for. What cannot be carried out is answered here.
 * With `isRevision`, the words are known to be part of a request for changes.
 */
export async function requestIn(
  context: EventContext,
  event: Asking,
  { isRevision = false } = {},
): Promise<Request | undefined> {
  const { app } = context.client;
  if (event.sender.login === (await app.login())) return undefined;
  const { slug } = await app.identity();
  const read = commandIn(event, slug);
  if (read) {
    const config = await admit(context, event, true);
    if (!config) return undefined;
    await showSeen(context, event);
    if ('command' in read) return { event, command: read.command, config };
    return void (await answer(context, event, answers.problem(read.problem)));
  }
  if (event.kind === 'labeled' || isBot(event.sender)) return undefined;
  const words = wordsOf(event.comment.body, slug);
  if (!words.own || (isRevision && !words.mention)) return undefined;
  const situation = await situationOf(context, event, words);
  const config = choicesIn(situation).length > 0 && (await admit(context, event, situation.isAddressed));
  if (!config) return undefined;
  if (words.mention) await showSeen(context, event);
  if (isRevision) return { event, command: { name: 'revise', text: words.own }, config };
  const taken = await takeWords(context, event, words, situation, config);
  if (!taken) return void (await markDone(context, event));
  if (!words.mention) await showSeen(context, event);
  return { ...taken, event, config };
}

export async function carryOut(
  context: EventContext,
  { command, preface, config, ...request }: Request,
): Promise<void> {
  const event = { ...request.event, preface };
  if (command.name === 'generate' || command.name === 'workflow') await start(context, event, command, config);
  else await steer(context, event, command);
  await markDone(context, event);
}
