import { blocks } from './parts.ts';
import type { CommentView } from './work.ts';

export const runUrl = (publicUrl: string, runId: string): string => `${publicUrl.replace(/\/$/, '')}/runs/${runId}`;

/** A run's progress comment ends with a link to its page. */
export function withPageLink(comment: CommentView, publicUrl: string | undefined): CommentView {
  const runId = /^([^/]+)\/progress$/.exec(comment.key)?.[1];
  if (!runId || !publicUrl) return comment;
  return { ...comment, body: blocks(comment.body, `[Transcripts, diff and evidence](${runUrl(publicUrl, runId)})`) };
}
