import type { z } from 'zod';
import { mentionsAnyone } from '../../../domain/commands/commands.ts';
import { readCommand } from '../../../workflows/commands.ts';
import type { App } from '../api/app.ts';
import { isFailure } from '../api/failed-checks.ts';
import { asksForChanges } from '../api/reviews.ts';
import type { RepoRef } from '../repo-ref.ts';
import { isBot } from './access.ts';
import { commentMessageId, Event, reviewMessageId } from './events.ts';

interface Delivered {
  installation?: { id: number } | null;
  repository: { id: number; name: string; clone_url: string; owner: { login?: string } | null };
}

const repoRefOf = ({ installation, repository }: Delivered): RepoRef => ({
  installation: installation?.id ?? 0,
  id: repository.id,
  owner: repository.owner?.login ?? '',
  repo: repository.name,
  cloneUrl: repository.clone_url,
});

const closedBy = (body: string): number[] =>
  [...body.matchAll(/^Closes #(\d{1,9})\b/gm)].map(([, issue]) => Number(issue));

/** Probot has checked the signature. Handlers only queue, and GitHub is told of a failure so that it can be redelivered. */
export function listen({ probot, settings, log }: App, enqueue: (event: Event) => Promise<void>): void {
  const queue = async (event: { kind: Event['kind']; id: string } & Record<string, unknown>): Promise<void> => {
    const parsed = Event.parse({ at: Date.now(), ...event });
    await enqueue(parsed).catch((error: unknown) => {
      log.error({ err: error }, 'A webhook could not be queued. It is asked for again later');
      // This message goes into the reply.
      throw new Error('The queue is unavailable');
    });
  };
  const { webhooks } = probot;
  const wake = (id: string, payload: Delivered, which: Partial<z.input<typeof Event>>): Promise<void> =>
    queue({ ...which, kind: 'pull-request', id, place: repoRefOf(payload) });

  webhooks.on(['issues.labeled', 'issues.edited'], ({ id, payload }) => {
    const { issue, sender, action } = payload;
    const label = action === 'labeled' ? (payload.label?.name ?? '') : undefined;
    const bodyBefore = action === 'edited' ? payload.changes.body?.from : undefined;
    return queue({
      kind: action,
      id,
      at: Date.parse(issue.updated_at),
      place: repoRefOf(payload),
      sender,
      issue,
      label,
      bodyBefore,
    });
  });
  webhooks.on(['issues.closed', 'issues.deleted', 'issues.transferred'], ({ id, payload }) => {
    const gone = payload.action === 'closed' ? undefined : payload.action;
    const to = payload.action === 'transferred' ? payload.changes : undefined;
    const movedTo = to && { repository: to.new_repository.full_name, issue: to.new_issue.number };
    return queue({ kind: 'closed', id, place: repoRefOf(payload), issue: payload.issue, gone, movedTo });
  });
  webhooks.on('issue_comment.created', async ({ payload }) => {
    const { issue, comment, sender } = payload;
    // A person's plain words may answer a question. That, and whom a mention names, is for the worker to find out.
    if (isBot(sender) && !readCommand(comment.body) && !mentionsAnyone(comment.body)) return;
    const id = commentMessageId(issue.number, comment.id);
    await queue({
      kind: 'comment',
      id,
      at: Date.parse(comment.created_at),
      place: repoRefOf(payload),
      sender,
      issue,
      comment,
    });
  });
  webhooks.on(['pull_request.closed', 'pull_request.synchronize'], ({ id, payload }) => {
    const { number, merged, base, body, user } = payload.pull_request;
    const isIgnored = merged && base.ref !== payload.repository.default_branch;
    const leftOpen = isIgnored ? { author: user?.login, issues: closedBy(body ?? '') } : undefined;
    return wake(id, payload, { number, isClosed: payload.action === 'closed', leftOpen });
  });
  webhooks.on(
    ['pull_request.opened', 'pull_request.reopened', 'pull_request.synchronize', 'pull_request.labeled'],
    ({ id, payload }) => {
      const { pull_request: pull, sender, repository } = payload;
      return queue({
        ...{ kind: 'proposed', id: `${id}-proposed`, place: repoRefOf(payload), sender },
        issue: { ...pull, pull_request: { merged_at: pull.merged_at } },
        head: pull.head.sha,
        isFork: pull.head.repo?.id !== repository.id,
        label: payload.action === 'labeled' ? (payload.label?.name ?? '') : undefined,
      });
    },
  );
  webhooks.on('pull_request.edited', async ({ id, payload }) => {
    if (payload.changes?.base) await wake(id, payload, { number: payload.pull_request.number });
  });
  webhooks.on('pull_request_review.submitted', async ({ id, payload }) => {
    const { review, pull_request: pull } = payload;
    if (asksForChanges(review)) await wake(id, payload, { number: pull.number, reviewer: review.user });
  });
  webhooks.on(['pull_request_review.submitted', 'pull_request_review_comment.created'], async ({ payload }) => {
    const { pull_request: pull, sender } = payload;
    const review = payload.action === 'submitted' ? payload.review.id : payload.comment.pull_request_review_id;
    if (!review) return;
    const issue = { ...pull, pull_request: { merged_at: pull.merged_at } };
    const id = reviewMessageId(pull.number, review);
    await queue({ kind: 'review', id, place: repoRefOf(payload), sender, issue, review });
  });
  webhooks.on('check_run.completed', async ({ id, payload }) => {
    const { app, conclusion, check_suite: suite } = payload.check_run;
    if (isFailure(conclusion) && app?.id !== settings.appId) await wake(id, payload, { branch: suite?.head_branch });
  });
  webhooks.on(['check_run.rerequested', 'check_suite.rerequested'], async ({ id, payload }) => {
    const { app, head_sha: head } = 'check_run' in payload ? payload.check_run : payload.check_suite;
    const check = 'check_run' in payload ? payload.check_run.name : undefined;
    if (app?.id === settings.appId)
      await queue({ kind: 'rerun', id, place: repoRefOf(payload), sender: payload.sender, head, check });
  });
  webhooks.on('merge_group.checks_requested', async ({ payload }) => {
    const { head_sha: head, base_sha: base, head_ref: ref } = payload.merge_group;
    // Only the name of the group's branch tells its pull request.
    const number = Number(/\/pr-(\d+)-\w+$/.exec(ref)?.[1]);
    const { repository, installation, sender } = payload;
    const place = repository && repoRefOf({ repository, installation });
    if (number && place) await queue({ kind: 'merge-group', id: `queue-${head}`, place, sender, number, head, base });
  });
  webhooks.on('status', async ({ id, payload }) => {
    if (!isFailure(payload.state)) return;
    // GitHub lists at most ten of the branches that have the commit, so unless it is just one, all are woken.
    const [only, ...others] = payload.branches;
    await wake(id, payload, { branch: others.length === 0 ? only?.name : undefined });
  });
  webhooks.on('push', async ({ id, payload }) => {
    const branch = /^refs\/heads\/(.*)/.exec(payload.ref)?.[1];
    // The default branch may have been renamed since a pull request was last read.
    if (branch) await wake(id, payload, branch === payload.repository.default_branch ? {} : { branch });
  });
  webhooks.on('installation.deleted', ({ id, payload }) =>
    queue({ kind: 'uninstalled', id, installation: payload.installation.id }),
  );
  webhooks.on('installation_repositories.removed', ({ id, payload }) => {
    const repositories = payload.repositories_removed.map((repository) => repository.id);
    return queue({ kind: 'uninstalled', id, installation: payload.installation.id, repositories });
  });
}
