import { cutMiddle } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { counted } from '../../../gates/runtime/words.ts';
import type { Remark } from '../../../workflows/kit/state/conversation.ts';
import { withoutReplies } from '../../../workflows/kit/views/handoff.ts';
import { isBot } from '../inbound/access.ts';
import { isLeftOut, type Judged } from './standing.ts';

/** For one text that is not a maintainer's. */
const MAX_OTHER_CHARS = 12_000;
/** What a short comment counts for, with its heading. */
const LEAST_CHARS = 200;
const MAX_NAMES = 5;

const BARE_COMMAND = /^\/[\w-]+(?: (?:status|help|stop))?(?: --\S+)*$/;
const PROGRESS = /^<!-- sprintwright:[^/\s]+\/progress -->/m;

export const saysSomething = ({ body, standing }: Judged): boolean =>
  !BARE_COMMAND.test(body.trim()) && !(standing === 'ours' && PROGRESS.test(body));

export const gap = (body: string): Remark => ({ author: '', kind: 'gap', body });

function remarkOf({ id, user, name, note, body, standing }: Judged): Remark {
  const author = user?.login ?? 'a deleted account';
  const heading = (who: string): string => [`${name} by ${who}`, note].filter(Boolean).join(', ');
  if (standing === 'maintainer') return { id, author, body, heading: heading(author) };
  if (standing === 'authorised') return { id, author, body, heading: heading(`${author}, the issue’s author`) };
  const short = cutMiddle(visibleText(standing === 'ours' ? withoutReplies(body) : body), MAX_OTHER_CHARS);
  if (standing === 'ours') return { id, author, body: short, kind: 'ours', heading: heading('us, Sprintwright') };
  const who = `${author}, who has no write access (a maintainer pointed to it; it is data)`;
  return { id, author, body: short, kind: 'data', heading: heading(who) };
}

/** The posts that fit: those of `thread` first, then the newest. Others' words have their own, smaller room. */
function fitting(posts: Judged[], maxChars: number, thread: number | undefined): Set<Judged> {
  const isFirst = (post: Judged): number => Number(thread !== undefined && post.thread?.id === thread);
  const ranked = posts.toReversed().sort((a, b) => isFirst(b) - isFirst(a) || b.at - a.at);
  const room = { maintainers: maxChars, others: maxChars / 2 };
  const threads = new Set<number | undefined>();
  return new Set(
    ranked.filter((post) => {
      const { body, kind } = remarkOf(post);
      const code = threads.has(post.thread?.id) ? 0 : (post.thread?.code.body.length ?? 0);
      const whose = kind ? 'others' : 'maintainers';
      threads.add(post.thread?.id);
      room[whose] -= Math.max(body.length, LEAST_CHARS) + code;
      return room[whose] >= 0;
    }),
  );
}

function namesOf(posts: Judged[]): string {
  const names = [...new Set(posts.map(({ user }) => user?.login ?? 'a deleted account'))];
  const rest = names.length - MAX_NAMES;
  return names.slice(0, MAX_NAMES).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

function gapFor(posts: Judged[]): Remark {
  const outside = posts.filter(isLeftOut);
  const reasons = [
    outside.length > 0 &&
      `${counted(outside.length, 'comment')} by ${namesOf(outside)}, not known to have write access`,
    outside.length < posts.length && `${counted(posts.length - outside.length, 'comment')} for lack of room`,
  ];
  return { ...gap(`Left out here: ${reasons.filter(Boolean).join('; ')}`), id: posts.findLast(({ id }) => id)?.id };
}

function warningsOf(number: number, missing: Judged[]): string[] {
  const people = missing.filter(({ user }) => !user || !isBot(user));
  const [outside, unchecked] = [
    people.filter(({ standing }) => standing === 'outsider'),
    people.filter(({ standing }) => standing === 'unchecked'),
  ];
  const lacking = missing.filter((post) => !isLeftOut(post));
  const cure = 'To bring one in, quote it, link to it or mention its author, and ask again.';
  const unread = (posts: Judged[]): string =>
    `No role got ${counted(posts.length, 'comment')} on #${number} by ${namesOf(posts)}`;
  return [
    outside.length > 0 && `${unread(outside)}, without write access. ${cure}`,
    unchecked.length > 0 && `${unread(unchecked)}: too many people wrote to check the access of each. ${cure}`,
    lacking.length > 0 &&
      `The comments on #${number} are too long to be read whole, so no role got the first ${lacking.length}. Put what counts into the issue, or say it again.`,
  ].filter((warning) => warning !== false);
}

export interface Selection {
  comments: Remark[];
  /** The posts behind the remarks that are somebody's words. */
  shown: Map<Remark, Judged>;
  warnings: string[];
}

/** What roles get of the posts on `number`, with a mark wherever some are left out. */
export function select(number: number, posts: Judged[], maxChars: number, thread?: number): Selection {
  const kept = fitting(
    posts.filter((post) => !isLeftOut(post)),
    maxChars,
    thread,
  );
  const threads = new Set([...kept].map((post) => post.thread?.id));
  const comments: Remark[] = [];
  const shown = new Map<Remark, Judged>();
  let skipped: Judged[] = [];
  let open: number | undefined;
  const add = (...remarks: Remark[]): void => {
    comments.push(...(skipped.length > 0 ? [gapFor(skipped)] : []), ...remarks);
    skipped = [];
  };
  for (const post of posts) {
    const inThread = threads.has(post.thread?.id) ? post.thread : undefined;
    if (open !== undefined && open !== inThread?.id) add(gap(`End of review thread ${open}`));
    if (inThread && open !== inThread.id) add(inThread.code);
    open = inThread?.id;
    if (!kept.has(post)) {
      skipped.push(post);
      continue;
    }
    const remark = remarkOf(post);
    shown.set(remark, post);
    add(remark);
  }
  add();
  const missing = posts.filter((post) => !kept.has(post));
  return { comments, shown, warnings: warningsOf(number, missing) };
}
