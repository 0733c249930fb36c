import { complete } from './openapi.ts';
import type { Pull, Review, ReviewComment } from './pull.ts';
import { apiUrl, association, bodyFields, htmlUrl, repositoryJson, threadFields, userJson } from './shapes.ts';

/** As lists give it: without `merged` and `mergeable`. */
export function simplePullJson(pull: Pull) {
  const { repository } = pull;
  const repo = repositoryJson(repository);
  const side = (ref: string, sha: string) => ({
    ref,
    sha,
    label: `${repository.owner}:${ref}`,
    repo,
    user: repo.owner,
  });
  return complete('pull-request-simple', {
    ...threadFields(pull),
    url: `${apiUrl(repository)}/pulls/${pull.number}`,
    body: pull.body,
    draft: pull.draft,
    head: { ...side(pull.head, pull.headSha), ...(pull.isFork && { repo: { ...repo, id: pull.id, fork: true } }) },
    base: side(pull.base, pull.baseSha),
    merged_at: pull.merged ? pull.closedAt : null,
    merge_commit_sha: pull.mergeCommit,
    requested_reviewers: pull.requestedReviewers.map((login) => userJson(repository.hub, login)),
  });
}

export const pullJson = (pull: Pull, mergeable: boolean | null = null) =>
  complete('pull-request', {
    ...simplePullJson(pull),
    merged: pull.merged,
    merged_by: pull.merged && pull.closedBy ? userJson(pull.repository.hub, pull.closedBy) : null,
    mergeable,
    mergeable_state: { true: 'clean', false: 'dirty', null: 'unknown' }[`${mergeable}` as const],
    review_comments: pull.reviewComments.length,
  });

const authorship = ({ repository }: Pull, review: Review) => ({
  user: review.author && userJson(repository.hub, review.author),
  author_association: association(repository, review.author),
  commit_id: review.commit,
});

export const reviewJson = (pull: Pull, review: Review, accept = '') =>
  complete('pull-request-review', {
    id: review.id,
    ...authorship(pull, review),
    state: review.state,
    ...bodyFields(review.body ?? '', accept),
    submitted_at: review.submittedAt,
    html_url: `${htmlUrl(pull.repository)}/pull/${pull.number}#pullrequestreview-${review.id}`,
  });

/** A reply has the place of its thread. The lines follow their text, and are gone once that has changed. */
function placeOf(pull: Pull, comment: ReviewComment) {
  const { path, line, startLine, review } = pull.reviewComments.find(({ id }) => id === comment.inReplyTo) ?? comment;
  if (!line) return { subject_type: 'file', diff_hunk: '' };
  const linesAt = (commit: string) => pull.repository.file(commit, path)?.split('\n') ?? [];
  const was = linesAt(review.commit).slice(0, line);
  const now = review.commit === pull.headSha ? was : linesAt(pull.headSha);
  const range = was.slice((startLine ?? line) - 1);
  const start = now.findIndex((_, at) => range.every((text, index) => now[at + index] === text));
  const shift = now === was ? 0 : start + 1 - (startLine ?? line);
  const isOutdated = now !== was && start < 0;
  return {
    diff_hunk: [`@@ -0,0 +1,${line} @@`, ...was.map((text) => `+${text}`)].join('\n'),
    original_commit_id: review.commit,
    original_line: line,
    original_start_line: startLine ?? null,
    ...(!isOutdated && { line: line + shift, start_line: startLine ? startLine + shift : null }),
  };
}

export const reviewCommentJson = (
  pull: Pull,
  comment: ReviewComment,
  schema = 'pull-request-review-comment',
  accept = '',
) =>
  complete(schema, {
    id: comment.id,
    ...authorship(pull, comment.review),
    pull_request_review_id: comment.review.id,
    in_reply_to_id: comment.inReplyTo,
    path: comment.path,
    ...placeOf(pull, comment),
    ...bodyFields(comment.body, accept),
    created_at: comment.review.submittedAt,
    updated_at: comment.review.submittedAt,
    html_url: `${htmlUrl(pull.repository)}/pull/${pull.number}#discussion_r${comment.id}`,
  });
