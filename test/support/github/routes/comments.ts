import type { Comment, Reaction } from '../issue.ts';
import { complete } from '../openapi.ts';
import { found, invalid, limitLength } from '../refusal.ts';
import { created, ok, page, type RepositoryCall, route } from '../route.ts';
import { commentJson, userJson } from '../shapes.ts';
import { issueOf, READ_EITHER, threadsOf, unlocked, WRITE_EITHER } from './issues.ts';

export type Text = { body: string };
type Emoji = { content: string };

export function textOf({ body: { body } }: RepositoryCall<Text>): string {
  if (!body.trim()) throw invalid('IssueComment', { field: 'body', message: 'Body cannot be blank' });
  limitLength('IssueComment', 'body', body);
  return body;
}

function commentOf(call: RepositoryCall) {
  const all = threadsOf(call).flatMap((issue) => issue.comments.map((comment) => ({ issue, comment })));
  return found(all.find(({ comment }) => comment.id === Number(call.params.comment_id)));
}

function react(reactions: Reaction[], { hub, bot, body: { content } }: RepositoryCall<Emoji>) {
  const earlier = reactions.find((each) => each.author === bot.as && each.content === content);
  const id = earlier?.id ?? hub.nextId();
  if (!earlier) reactions.push({ id, author: bot.as, content });
  return (earlier ? ok : created)(complete('reaction', { id, content, user: userJson(hub, bot.as) }));
}

export const commentRoutes = [
  route('GET /issues/{issue_number}/comments', READ_EITHER, (call) => {
    const issue = issueOf(call);
    const { since } = call.query;
    const comments = issue.comments.filter(({ updatedAt }) => !since || Date.parse(updatedAt) >= Date.parse(since));
    return page(call, comments, (comment) => commentJson(issue, comment, call.accept));
  }),
  route<Text>('POST /issues/{issue_number}/comments', WRITE_EITHER, (call) => {
    const issue = unlocked(issueOf(call));
    void issue.comment(textOf(call), call.bot);
    return created(commentJson(issue, issue.comments.at(-1) as Comment));
  }),
  route('GET /issues/comments/{comment_id}', READ_EITHER, (call) => {
    const { issue, comment } = commentOf(call);
    return ok(commentJson(issue, comment, call.accept));
  }),
  route<Text>('PATCH /issues/comments/{comment_id}', WRITE_EITHER, (call) => {
    const { issue, comment } = commentOf(call);
    void issue.editComment(comment, textOf(call), call.bot);
    return ok(commentJson(issue, comment));
  }),
  route('DELETE /issues/comments/{comment_id}', WRITE_EITHER, (call) => {
    const { issue, comment } = commentOf(call);
    void issue.deleteComment(comment, call.bot);
    return { status: 204 };
  }),
  route<Emoji>('POST /issues/{issue_number}/reactions', ['issues:write'], (call) =>
    react(unlocked(issueOf(call)).reactions, call),
  ),
  route<Emoji>('POST /issues/comments/{comment_id}/reactions', ['issues:write'], (call) => {
    const { issue, comment } = commentOf(call);
    unlocked(issue);
    return react(comment.reactions, call);
  }),
  route<Emoji>('POST /pulls/comments/{comment_id}/reactions', ['pull_requests:write'], (call) => {
    const all = call.repository.pulls.flatMap(({ reviewComments }) => reviewComments);
    const comment = found(all.find(({ id }) => id === Number(call.params.comment_id)));
    comment.reactions ??= [];
    return react(comment.reactions, call);
  }),
];
