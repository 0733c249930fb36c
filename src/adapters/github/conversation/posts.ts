import { z } from 'zod';
import { groupBy } from '../../../domain/group-by.ts';
import type { Remark } from '../../../workflows/kit/state/conversation.ts';
import type { Client } from '../api/client.ts';
import { Account } from '../repo-ref.ts';
import { Anchored, codeOf, rangeOf } from './thread-code.ts';

/** A comment, a review or a comment on a line, before anyone has asked whose word it is. */
export interface Post {
  /** As its link ends: `issuecomment-12`. */
  anchor: string;
  /** Of a comment on the issue or pull request itself. */
  id?: number;
  user: Account | null;
  /** GitHub's hint that they belong to the project. It says nothing of their access. */
  isAssociated: boolean;
  /** What it is, for its heading: `Review comment 12`. */
  name: string;
  note?: string | undefined;
  body: string;
  html: string;
  at: number;
  editedAt: number;
  thread?: { id: number; code: Remark };
}

const Written = z.object({
  id: z.int(),
  user: Account.nullable(),
  author_association: z.string().nullish(),
  body: z.string().nullish(),
  body_html: z.string().nullish(),
});
const Comment = Written.extend({ created_at: z.string(), updated_at: z.string() });
const Review = Written.extend({ state: z.string(), submitted_at: z.string().nullish() });
const LineComment = Comment.extend({ ...Anchored.shape, in_reply_to_id: z.int().nullish() });

const STATES: Record<string, string> = {
  APPROVED: 'which approves',
  CHANGES_REQUESTED: 'which requests changes',
  DISMISSED: 'which was dismissed',
};

/** Only the HTML has addresses from which images can be fetched. */
const PAGES = { per_page: 100, mediaType: { format: 'full' } };

const postOf = (written: z.infer<typeof Written>, at: string, editedAt = at): Omit<Post, 'anchor' | 'name'> => ({
  user: written.user,
  isAssociated: ['OWNER', 'MEMBER', 'COLLABORATOR'].includes(written.author_association ?? ''),
  body: (written.body ?? '').replaceAll('\r\n', '\n'),
  html: written.body_html ?? '',
  at: Date.parse(at),
  editedAt: Date.parse(editedAt),
});

export async function commentPosts({ octokit, repo }: Client, number: number): Promise<Post[]> {
  const found = await octokit.paginate(octokit.issues.listComments, { ...repo, issue_number: number, ...PAGES });
  return z
    .array(Comment)
    .parse(found)
    .map((comment) => ({
      ...postOf(comment, comment.created_at, comment.updated_at),
      id: comment.id,
      anchor: `issuecomment-${comment.id}`,
      name: 'Comment',
    }));
}

async function reviewPosts({ octokit, repo }: Client, number: number): Promise<Post[]> {
  const found = await octokit.paginate(octokit.pulls.listReviews, { ...repo, pull_number: number, ...PAGES });
  return z
    .array(Review)
    .parse(found)
    .flatMap(({ submitted_at: at, state, ...review }) =>
      at && review.body
        ? { ...postOf(review, at), anchor: `pullrequestreview-${review.id}`, name: 'Review', note: STATES[state] }
        : [],
    );
}

async function threadsOn({ octokit, repo }: Client, number: number): Promise<Post[][]> {
  const found = await octokit.paginate(octokit.pulls.listReviewComments, { ...repo, pull_number: number, ...PAGES });
  const threads = groupBy(z.array(LineComment).parse(found), ({ id, in_reply_to_id }) => in_reply_to_id ?? id);
  return [...threads].map(([id, comments]) =>
    comments.map((comment) => {
      const [first] = comments;
      const range = /^\s*(?:`{3,}|~{3,})suggestion\b/m.test(comment.body ?? '') && rangeOf(first);
      return {
        ...postOf(comment, comment.created_at, comment.updated_at),
        anchor: `discussion_r${comment.id}`,
        name: `Review comment ${comment.id}`,
        note: range ? `whose suggestion would replace ${range} as shown` : undefined,
        thread: { id, code: codeOf(id, first) },
      };
    }),
  );
}

/** Oldest first, with each review thread in one piece where it began. */
export async function postsOn(client: Client, number: number, isPull: boolean): Promise<Post[]> {
  const comments = await commentPosts(client, number);
  if (!isPull) return comments;
  const [reviews, threads] = await Promise.all([reviewPosts(client, number), threadsOn(client, number)]);
  return [...[...comments, ...reviews].map((post) => [post]), ...threads]
    .sort(([one], [other]) => (one?.at ?? 0) - (other?.at ?? 0))
    .flat();
}
