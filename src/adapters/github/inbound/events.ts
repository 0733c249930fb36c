import { z } from 'zod';
import { Gone } from '../../../workflows/kit/state/source.ts';
import { Account, RepoRef } from '../repo-ref.ts';

const Issue = z.object({
  number: z.int(),
  title: z.string(),
  body: z
    .string()
    .nullish()
    .transform((body) => body ?? ''),
  user: Account.nullish(),
  state: z.string().optional(),
  labels: z.array(z.object({ name: z.string() }).nullable()).optional(),
  pull_request: z.object({ merged_at: z.string().nullish() }).nullish(),
});
export type Issue = z.infer<typeof Issue>;

const common = { id: z.string(), at: z.number() };
const byPerson = { ...common, place: RepoRef, sender: Account, issue: Issue };

/** What the webhook handler queues: the little of a delivery that a worker needs. */
export const Event = z.discriminatedUnion('kind', [
  z.object({ kind: z.literal('labeled'), ...byPerson, label: z.string() }),
  z.object({ kind: z.literal('comment'), ...byPerson, comment: z.object({ id: z.int(), body: z.string() }) }),
  /** A review was submitted, or one of its comments was made. */
  z.object({ kind: z.literal('review'), ...byPerson, review: z.int() }),
  z.object({ kind: z.literal('edited'), ...byPerson, bodyBefore: z.string().optional() }),
  z.object({
    kind: z.literal('closed'),
    ...common,
    place: RepoRef,
    issue: Issue.pick({ number: true }),
    gone: Gone.optional(),
    /** `repository` is `owner/name`. */
    movedTo: z.object({ repository: z.string(), issue: z.int() }).optional(),
  }),
  /** With neither `number` nor `branch`, it is for every pull request of ours. */
  z.object({
    kind: z.literal('pull-request'),
    ...common,
    place: RepoRef,
    number: z.int().optional(),
    branch: z.string().nullish(),
    isClosed: z.boolean().default(false),
    /** Who asked for changes, when it is about a review. */
    reviewer: Account.nullish(),
    /** What it says that it closes, when it was merged into a branch where GitHub ignores that. */
    leftOpen: z.object({ author: z.string().optional(), issues: z.array(z.int()) }).optional(),
  }),
  /** A pull request was opened, pushed to or given a `label`. */
  z.object({
    kind: z.literal('proposed'),
    ...byPerson,
    head: z.string(),
    isFork: z.boolean(),
    label: z.string().optional(),
  }),
  /** “Re-run” was pressed on the `check` of ours, or on all of them. */
  z.object({
    kind: z.literal('rerun'),
    ...common,
    place: RepoRef,
    sender: Account,
    head: z.string(),
    check: z.string().optional(),
  }),
  z.object({
    kind: z.literal('merge-group'),
    ...common,
    place: RepoRef,
    sender: Account,
    number: z.int(),
    head: z.string(),
    base: z.string(),
  }),
  z.object({
    kind: z.literal('uninstalled'),
    ...common,
    installation: z.int(),
    repositories: z.array(z.int()).optional(),
  }),
]);
export type Event = z.infer<typeof Event>;
export type EventOf<Kind extends Event['kind']> = Extract<Event, { kind: Kind }>;

/** A message's id says where it was written, so that it is answered there. */
export const commentMessageId = (issue: number, comment: number): string => `comment-${issue}-${comment}`;
export const reviewMessageId = (pull: number, review: number): string => `review-${pull}-${review}`;
/** `thread` is the id of the thread's first comment. */
export const lineMessageId = (pull: number, thread: number, comment: number): string =>
  `thread-${pull}-${thread}-${comment}`;

/** The issue or pull request of a message, and its review thread if it is in one. A label has no place. */
export function whereOf(messageId: string): { number: number; thread?: number } | undefined {
  const [, kind, number, thread] = /^(comment|review|thread)-(\d+)-(\d+)/.exec(messageId) ?? [];
  if (!number) return undefined;
  return { number: Number(number), ...(kind === 'thread' && { thread: Number(thread) }) };
}

/** How GitHub's link to a message ends. */
export const anchorOf = (messageId: string): string =>
  messageId
    .replace(/^comment-\d+-/, 'issuecomment-')
    .replace(/^review-\d+-/, 'pullrequestreview-')
    .replace(/^thread-\d+-\d+-/, 'discussion_r');
