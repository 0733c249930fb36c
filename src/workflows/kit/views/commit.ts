import type { Convention } from '../../../domain/conventions/convention.ts';
import { subjectIn } from '../../../domain/conventions/subject.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import { plain } from '../../../markdown/markdown.ts';
import { has, type With, type Work } from '../state/work.ts';

const MAX_BODY_CHARS = 4000;
const MAX_SUBJECT_CHARS = 72;
const BODY_WIDTH = 72;

/** The repository's convention, and the scope that a change has in it. */
export interface Style {
  convention: Convention;
  scope?: string | undefined;
}
const NO_STYLE: Style = { convention: {} };

const wrapped = (text: string, width: number): string =>
  text.replace(new RegExp(`(?=.{${width + 1}})(.{1,${width}}) +`, 'g'), '$1\n');

export function trailersOf(work: With<Work, 'ids'>): string[] {
  const { ticket, sprint: id } = work.ids;
  return [`Ticket: ${ticket}`, `Sprint: ${id}`];
}

const subjectOf = (
  work: With<Work, 'contract'>,
  { convention, scope }: Style,
  text: string,
  maxChars?: number,
): string => subjectIn(convention, { type: work.contract.type, scope, text: plain(oneLine(text)) }, maxChars);

export function allTrailers(work: Work, author?: { name: string; email: string }): string {
  const model = work.model?.replace(/[^\w.:/-]/g, '');
  const address = model?.includes('claude') ? 'noreply@anthropic.com' : 'model@noreply.invalid';
  return [
    ...(has(work, 'ids') ? trailersOf(work) : []),
    ...(model ? [`Co-Authored-By: ${model} <${address}>`] : []),
    ...(author && work.config.pullRequest.signOff ? [`Signed-off-by: ${author.name} <${author.email}>`] : []),
  ].join('\n');
}

/** `note` stands in for the summary of work that is unfinished or revised, and its first sentence for the title. */
export function commitMessage(
  work: With<Work, 'contract'>,
  author: { name: string; email: string },
  note?: string,
  style = NO_STYLE,
): string {
  const body = note ?? work.summary ?? work.contract.storyProgress;
  const [first = ''] = note?.trim().split(/\.?\n|\.(?= +[^a-z]|$)|。/) ?? [];
  const own = first && subjectOf(work, style, first, MAX_SUBJECT_CHARS);
  const isSaid = own !== '' && own.toLowerCase().endsWith(body.replace(/\.$/, '').toLowerCase());
  const width = Math.min(style.convention.maxBodyWidth ?? BODY_WIDTH, BODY_WIDTH);
  const parts = [
    own || subjectOf(work, style, work.contract.title),
    !isSaid && plain(wrapped(cut(body, MAX_BODY_CHARS), width)),
    allTrailers(work, author),
  ];
  return `${parts.filter(Boolean).join('\n\n')}\n`;
}

const MAX_TITLE = 70;

export const pullRequestTitle = (work: With<Work, 'contract'>, style = NO_STYLE): string =>
  subjectOf(work, style, work.contract.title, MAX_TITLE);
