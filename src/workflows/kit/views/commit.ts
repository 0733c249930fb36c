import { cut, cutAtWord, oneLine } from '../../../domain/text/text.ts';
import { plain } from '../../../markdown/markdown.ts';
import { known, type Work } from '../state/work.ts';

const MAX_BODY_CHARS = 4000;

const wrapped = (text: string): string => text.replace(/(?=.{73})(.{1,72}) +/g, '$1\n');

export function trailersOf(work: Work): string[] {
  const { ticket, sprint: id } = known(work, 'ids');
  return [`Ticket: ${ticket}`, `Sprint: ${id}`];
}

export function subjectOf(work: Work): string {
  const { type, title } = known(work, 'contract');
  return `${type}: ${plain(oneLine(title))}`;
}

export function allTrailers(work: Work, author?: { name: string; email: string }): string {
  const model = work.model?.replace(/[^\w.:/-]/g, '');
  const address = model?.includes('claude') ? 'noreply@anthropic.com' : 'model@noreply.invalid';
  return [
    ...trailersOf(work),
    ...(model ? [`Co-Authored-By: ${model} <${address}>`] : []),
    ...(author && work.config.pullRequest.signOff ? [`Signed-off-by: ${author.name} <${author.email}>`] : []),
  ].join('\n');
}

/** `note` stands in for the summary of work that is unfinished or revised. */
export function commitMessage(work: Work, author: { name: string; email: string }, note?: string): string {
  const body = note ?? work.summary ?? known(work, 'contract').storyProgress;
  const parts = [subjectOf(work), plain(wrapped(cut(body, MAX_BODY_CHARS))), allTrailers(work, author)];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

const MAX_TITLE = 70;

export const pullRequestTitle = (work: Work): string => cutAtWord(subjectOf(work), MAX_TITLE);
