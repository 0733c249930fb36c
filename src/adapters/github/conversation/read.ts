import type { Config } from '../../../domain/config/config.ts';
import type { Conversation, Where } from '../../../workflows/kit/state/conversation.ts';
import type { Client } from '../api/client.ts';
import { postsOn } from './posts.ts';
import { saysSomething, select } from './select.ts';
import { isLeftOut, type Judged, standingCheck, withPointedTo } from './standing.ts';

export interface Reading extends Where {
  issue: { body: string; user?: { login: string } | null | undefined; pull_request?: unknown };
  /** The go-ahead, which authorises the issue's text and what its author had written by then. Nothing later is read. */
  frozenAt?: number;
  keep(name: string, bytes: Buffer): Promise<unknown>;
}

/** For all of the maintainers' comments together. Each is more than GitHub lets one comment have. */
const [STORY_CHARS, LATER_CHARS] = [240_000, 80_000];

export async function readConversation(client: Client, reading: Reading, config: Config): Promise<Conversation> {
  const { number, issue, frozenAt, after = 0, thread } = reading;
  const judge = standingCheck(client, config);
  const all = await postsOn(client, number, Boolean(issue.pull_request));
  const judged = await judge(all.filter(({ at }) => at <= (frozenAt ?? at)));
  const isAuthorised = (post: Judged): boolean =>
    isLeftOut(post) && post.user !== null && post.user.login === issue.user?.login && post.editedAt <= (frozenAt ?? 0);
  const posts = withPointedTo(
    judged.map((post) => (isAuthorised(post) ? { ...post, standing: 'authorised' } : post)),
    issue.body,
  ).filter((post) => saysSomething(post) && ((post.id ?? Infinity) > after || post.standing === 'pointed-to'));
  const { comments, warnings } = select(number, posts, frozenAt === undefined ? LATER_CHARS : STORY_CHARS, thread);
  return { comments, images: [], warnings };
}
