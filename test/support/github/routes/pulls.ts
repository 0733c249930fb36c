import { complete } from '../openapi.ts';
import { type NewPull, type NewReview, Pull, type Review, type ReviewComment } from '../pull.ts';
import { pullJson, reviewCommentJson, reviewJson, simplePullJson } from '../pull-shapes.ts';
import { found, limitLength, Refusal } from '../refusal.ts';
import { created, ok, page, type RepositoryCall, route } from '../route.ts';
import { type Text, textOf } from './comments.ts';
import { type IssueFields, inListOrder, unlocked, update } from './issues.ts';

type SentComment = { path: string; line?: number; start_line?: number };

const READ = ['pull_requests:read'];
const WRITE = ['pull_requests:write'];

const pullOf = ({ repository, params }: RepositoryCall): Pull =>
  found(repository.pulls.find(({ number }) => number === Number(params.pull_number)));

const reviewOf = (call: RepositoryCall): Review =>
  found(pullOf(call).reviews.find(({ id }) => id === Number(call.params.review_id)));

function list(call: RepositoryCall) {
  const { head, base } = call.query;
  const pulls = inListOrder(call.repository.pulls, call)
    // GitHub ignores a head that is not `owner:branch`.
    .filter((pull) => !head?.includes(':') || head === `${call.repository.owner}:${pull.head}`)
    .filter((pull) => !base || pull.base === base);
  return page(call, pulls, simplePullJson);
}

function create({ repository, body, bot }: RepositoryCall<NewPull>) {
  const head = body.head.replace(`${repository.owner}:`, '');
  const pull = new Pull(repository, { ...body, title: body.title ?? '', head, author: bot.as });
  repository.pulls.push(pull);
  void pull.announceOpening();
  return created(pullJson(pull));
}

function get(call: RepositoryCall) {
  const pull = pullOf(call);
  if (pull.state === 'closed' || pull.undecidedReads-- > 0) return ok(pullJson(pull));
  return ok(pullJson(pull, call.repository.git.mergedTree(pull.baseSha, pull.headSha) !== undefined));
}

function requestReviewers(call: RepositoryCall<{ reviewers?: string[]; team_reviewers?: string[] }>) {
  const pull = pullOf(call);
  const { reviewers = [], team_reviewers: teams = [] } = call.body;
  if (!reviewers.every((login) => login in call.repository.collaborators)) {
    throw new Refusal(422, 'Reviews may only be requested from collaborators.');
  }
  // https://github.com/github/docs/issues/35057
  if (teams.length > 0 && !call.token.permissions.members) {
    throw new Refusal(422, "Validation Failed: Could not resolve to a node with the global id of 'T_team'.");
  }
  pull.requestedReviewers.push(...reviewers.filter((login) => !pull.requestedReviewers.includes(login)));
  pull.requestedTeams.push(...teams.filter((team) => !pull.requestedTeams.includes(team)));
  return created(simplePullJson(pull));
}

function linesShown(patch: string): number[] {
  let next = 0;
  return patch.split('\n').flatMap((line) => {
    if (line.startsWith('@@')) next = Number(/\+(\d+)/.exec(line)?.[1]);
    return /^[ +]/.test(line) ? [next++] : [];
  });
}

function createReview(call: RepositoryCall<Pick<NewReview, 'body' | 'comments'> & { event?: string }>) {
  const pull = pullOf(call);
  const { event = '', body, comments } = call.body;
  const state = { APPROVE: 'approved', REQUEST_CHANGES: 'changes_requested', COMMENT: 'commented' }[event] ?? 'pending';
  limitLength('PullRequestReview', 'body', body);
  if (pull.author === call.bot.as && ['APPROVE', 'REQUEST_CHANGES'].includes(event)) {
    throw new Refusal(422, 'Can not approve or request changes on your own pull request');
  }
  const files = pull.files();
  for (const { path, line = 0, start_line: start = line } of (comments ?? []) as SentComment[]) {
    const hunks = (files.find(({ filename }) => filename === path)?.patch ?? '').split(/^(?=@@)/m).map(linesShown);
    const hunk = hunks.find((lines) => lines.includes(line));
    if (hunk?.includes(start)) continue;
    const rule = hunk ? 'start line must be part of the same hunk as the line' : 'line must be part of the diff';
    throw new Refusal(422, `Unprocessable Entity: "Pull request review thread ${rule}"`);
  }
  void pull.review({ state, body, comments, ...call.bot });
  return ok(reviewJson(pull, pull.reviews.at(-1) as Review));
}

/** A reply is a review of its own, with its own webhook. */
function reply(call: RepositoryCall<Text>) {
  const pull = unlocked(pullOf(call));
  const parent = found(pull.reviewComments.find(({ id }) => id === Number(call.params.comment_id)));
  if (parent.inReplyTo) throw new Refusal(422, 'Replies to replies are not supported');
  const comment = {
    path: parent.path,
    line: parent.line,
    body: textOf(call),
    inReplyTo: parent.id,
  };
  void pull.review({ state: 'commented', comments: [comment], ...call.bot });
  return created(reviewCommentJson(pull, pull.reviewComments.at(-1) as ReviewComment));
}

export const pullRoutes = [
  route('GET /pulls', READ, list),
  route('POST /pulls', WRITE, create),
  route('GET /pulls/{pull_number}', [...READ, 'contents:read'], get),
  route<IssueFields & { base?: string }>('PATCH /pulls/{pull_number}', WRITE, (call) => {
    const pull = pullOf(call);
    pull.base = call.body.base ?? pull.base;
    update(pull, call);
    return ok(pullJson(pull));
  }),
  route('GET /pulls/{pull_number}/files', READ, (call) =>
    page(call, pullOf(call).files(), (file) => complete('diff-entry', file)),
  ),
  route('POST /pulls/{pull_number}/requested_reviewers', WRITE, requestReviewers),
  route('GET /pulls/{pull_number}/reviews', READ, (call) =>
    page(call, pullOf(call).reviews, (review) => reviewJson(pullOf(call), review, call.accept)),
  ),
  route('POST /pulls/{pull_number}/reviews', WRITE, createReview),
  route('GET /pulls/{pull_number}/reviews/{review_id}', READ, (call) => ok(reviewJson(pullOf(call), reviewOf(call)))),
  route('GET /pulls/{pull_number}/reviews/{review_id}/comments', READ, (call) => {
    const review = reviewOf(call);
    const comments = pullOf(call).reviewComments.filter((comment) => comment.review === review);
    return page(call, comments, (comment) => reviewCommentJson(pullOf(call), comment, 'review-comment'));
  }),
  route('GET /pulls/{pull_number}/comments', READ, (call) =>
    page(call, pullOf(call).reviewComments, (comment) =>
      reviewCommentJson(pullOf(call), comment, undefined, call.accept),
    ),
  ),
  route('POST /pulls/{pull_number}/comments/{comment_id}/replies', WRITE, reply),
];
