import { code, prose } from '../../../markdown/markdown.ts';
import type { Replies } from '../../kit/agents/judgement.ts';
import type { Forge } from '../../kit/host.ts';
import type { Work } from '../../kit/state/work.ts';
import { blocks } from '../../kit/views/parts.ts';
import type { Thread } from './request.ts';

export const NOTHING_CHANGED = 'Nothing was changed.';

/** What code saw of a revision. */
export interface Revised {
  /** A sentence that says where the change is. */
  where: string;
  changes: Work['changes'];
}

export const inCommit = (commit: string): string => `The revision is ${commit}.`;

function seenOf({ path }: Thread, { where, changes }: Revised): string {
  if (!path) return where;
  const change = changes.find((each) => each.path === path);
  return change
    ? `${where} It changes ${code(path)} (+${change.added} −${change.removed}).`
    : `${where} It does not change ${code(path)}.`;
}

/** The roles' words for this thread alone, and what code saw of its file. `otherwise` stands in for missing words. */
export function threadAnswer(thread: Thread, replies: Replies, revised?: Revised, otherwise?: string): string {
  const own = new Set(replies.flatMap(({ comment, text }) => (thread.comments.includes(comment) ? text : [])));
  const words = own.size > 0 ? [...own].join('\n\n') : otherwise;
  return blocks(
    words ? prose(words) : 'No role answered this comment.',
    revised ? seenOf(thread, revised) : NOTHING_CHANGED,
  );
}

/** One reply in each thread. The `summary` is about a thread only where it is the only one, or nothing changed. */
export async function answerThreads(
  forge: Forge | undefined,
  pullRequest: number,
  { threads, replies, summary }: { threads: readonly Thread[]; replies: Replies; summary?: string | undefined },
  revised?: Revised,
): Promise<void> {
  for (const thread of threads) {
    const text = threadAnswer(thread, replies, revised, threads.length === 1 || !revised ? summary : undefined);
    await forge?.ensureReply(pullRequest, Math.max(...thread.comments), text);
  }
}

/** A later round's reply to a comment takes the place of an earlier round's. */
export const latestReplies = (earlier: Replies, later: Replies = []): Replies => [
  ...earlier.filter(({ comment }) => !later.some((reply) => reply.comment === comment)),
  ...later,
];
