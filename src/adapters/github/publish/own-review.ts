import { z } from 'zod';
import { code } from '../../../markdown/markdown.ts';
import type { ReviewDraft } from '../../../workflows/kit/host.ts';
import { blocks } from '../../../workflows/kit/views/parts.ts';
import type { Client } from '../api/client.ts';
import { hasMarker, markedBody } from '../api/comments.ts';
import { orReadOnly, statusOf } from '../api/refusals.ts';
import { reviewsOn } from '../api/reviews.ts';
import { outgoing } from './outgoing.ts';

type LineComment = ReviewDraft['comments'][number];

/** A binary or very large file has no patch. */
const File = z.object({ filename: z.string(), patch: z.string().optional() });

const HUNK = /^@@ -\S+ \+(\d+)(?:,(\d+))? @@/gm;

async function withinDiff({ octokit, repo }: Client, number: number, comments: LineComment[]): Promise<LineComment[]> {
  if (comments.length === 0) return [];
  const files = z
    .array(File)
    .parse(await octokit.paginate(octokit.pulls.listFiles, { ...repo, pull_number: number, per_page: 100 }));
  // Both ends of a range must be in one hunk.
  return comments.filter(({ path, line, startLine = line }) => {
    const hunks = files.find(({ filename }) => filename === path)?.patch?.matchAll(HUNK) ?? [];
    return [...hunks].some(
      ([, start, count = 1]) => startLine >= Number(start) && line < Number(start) + Number(count),
    );
  });
}

async function submit(client: Client, number: number, review: ReviewDraft, onLines: LineComment[]): Promise<void> {
  const rest = review.comments.filter((comment) => !onLines.includes(comment));
  const body = blocks(
    review.body,
    rest.length > 0 && '### Outside the diff',
    ...rest.flatMap(({ path, line, startLine = line, body }) => [
      code(`${path}:${startLine < line ? `${startLine}-` : ''}${line}`),
      body,
    ]),
  );
  const comments = onLines.map(async ({ path, line, startLine = line, body }) => ({
    path,
    line,
    ...(startLine < line && { start_line: startLine, start_side: 'RIGHT', side: 'RIGHT' }),
    body: await outgoing(body),
  }));
  await client.octokit.pulls
    .createReview({
      ...client.repo,
      pull_number: number,
      event: 'COMMENT',
      commit_id: review.head,
      body: await markedBody(review.key, body),
      comments: await Promise.all(comments),
    })
    .catch(orReadOnly);
}

export async function ensureReview(client: Client, number: number, review: ReviewDraft): Promise<void> {
  const [login, reviews] = await Promise.all([client.app.login(), reviewsOn(client, number)]);
  if (reviews.some((earlier) => hasMarker(earlier, login, review.key))) return;
  const onLines = await withinDiff(client, number, review.comments);
  await submit(client, number, review, onLines).catch((error: unknown) => {
    // A push can change the diff meanwhile. GitHub then refuses the whole review, and does not say for which line.
    if (statusOf(error) !== 422 || onLines.length === 0) throw error;
    return submit(client, number, review, []);
  });
}
