import { cut, cutAtWord, oneLine } from '../../../domain/text/text.ts';
import { plain } from '../../../markdown/markdown.ts';
import type { Pushable, With, Work } from '../state/work.ts';

const MAX_BODY_CHARS = 4000;
const MAX_SUBJECT_CHARS = 72;

const wrapped = (text: string): string => text.replace(/(?=.{73})(.{1,72}) +/g, '$1\n');

export function trailersOf(work: With<Work, 'ids'>): string[] {
  const { ticket, sprint: id } = work.ids;
  return [`Ticket: ${ticket}`, `Sprint: ${id}`];
}

export function subjectOf(work: With<Work, 'contract'>): string {
  const { type, title } = work.contract;
  return `${type}: ${plain(oneLine(title))}`;
}

export function allTrailers(work: With<Work, 'ids'>, author?: { name: string; email: string }): string {
  const model = work.model?.replace(/[^\w.:/-]/g, '');
  const address = model?.includes('claude') ? 'noreply@anthropic.com' : 'model@noreply.invalid';
  return [
    ...trailersOf(work),
    ...(model ? [`Co-Authored-By: ${model} <${address}>`] : []),
    ...(author && work.config.pullRequest.signOff ? [`Signed-off-by: ${author.name} <${author.email}>`] : []),
  ].join('\n');
}

/** `note` stands in for the summary of work that is unfinished or revised, and its first sentence for the title. */
export function commitMessage(work: Pushable, author: { name: string; email: string }, note?: string): string {
  const body = note ?? work.summary ?? work.contract.storyProgress;
  const [first = ''] = note?.trim().split(/\.?\n|\.(?= +[^a-z]|$)|。/) ?? [];
  const own = first && cutAtWord(`${work.contract.type}: ${plain(oneLine(first))}`, MAX_SUBJECT_CHARS);
  const isSaid = own.endsWith(`: ${body.replace(/\.$/, '')}`);
  const parts = [
    own || subjectOf(work),
    !isSaid && plain(wrapped(cut(body, MAX_BODY_CHARS))),
    allTrailers(work, author),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

const MAX_TITLE = 70;

export const pullRequestTitle = (work: With<Work, 'contract'>): string => cutAtWord(subjectOf(work), MAX_TITLE);
