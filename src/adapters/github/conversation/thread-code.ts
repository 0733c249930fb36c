import { z } from 'zod';
import { cutMiddle } from '../../../domain/text/text.ts';
import { RECORDS } from '../../../workflows/kit/shipping/records.ts';
import type { Remark } from '../../../workflows/kit/state/conversation.ts';

/** Where a review comment is. `line` is where GitHub shows it now, and is missing once those lines have changed. */
export const Anchored = z.object({
  path: z.string(),
  diff_hunk: z.string().nullish(),
  side: z.string().nullish(),
  subject_type: z.string().nullish(),
  line: z.int().nullish(),
  start_line: z.int().nullish(),
  original_line: z.int().nullish(),
  original_start_line: z.int().nullish(),
  original_commit_id: z.string().nullish(),
});
type Anchored = z.infer<typeof Anchored>;

const CONTEXT_LINES = 3;
const MAX_CODE_CHARS = 6000;

const lines = (start: number | null | undefined, end: number): string =>
  start && start !== end ? `lines ${start} to ${end}` : `line ${end}`;

export const rangeOf = ({ subject_type, original_start_line, original_line }: Anchored): string | undefined =>
  original_line && subject_type !== 'file' ? lines(original_start_line, original_line) : undefined;

/** `first` is the number of the first line. A sprint's record holds its held-out tests, so it is never shown. */
export function excerpt(heading: string, path: string, code: string[], first: number): Remark {
  const numbered = code.map((line, index) => `${first + index}: ${line}`).join('\n');
  const body = path.startsWith(`${RECORDS}/sprints/`) ? '[left out: a sprint’s record]' : numbered;
  return { author: '', kind: 'code', heading, path, body: cutMiddle(body, MAX_CODE_CHARS) || '[no lines]' };
}

/** A comment's hunk ends at the last line that it is about. */
export function codeOf(thread: number, comment: Anchored): Remark {
  const { path, line, original_line: end } = comment;
  const range = rangeOf(comment);
  if (!range || !end) return excerpt(`Review thread ${thread}, on the file ${path}`, path, [], 1);
  const isRemoved = comment.side === 'LEFT';
  const code = (comment.diff_hunk ?? '')
    .split(/\r?\n/)
    .filter((text) => text.startsWith(' ') || text.startsWith(isRemoved ? '-' : '+'))
    .map((text) => text.slice(1))
    .slice(-(Math.max(end - (comment.original_start_line ?? end), 0) + 1 + CONTEXT_LINES));
  const now = line
    ? line !== end && `It has since moved to ${lines(comment.start_line, line)}`
    : 'It has since changed';
  const when = isRemoved ? 'before the change' : `at ${comment.original_commit_id?.slice(0, 7) ?? 'that time'}`;
  const heading = [`Review thread ${thread}, on ${range} of ${path}`, now, `The code as it was ${when}`];
  return excerpt(heading.filter(Boolean).join('. '), path, code, end - code.length + 1);
}
