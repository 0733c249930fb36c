import type { Config } from '../../../domain/config/config.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { type Conversation, NO_CONVERSATION, type Where } from '../../../workflows/kit/state/conversation.ts';
import { webUrlOf } from '../api/addresses.ts';
import type { Client } from '../api/client.ts';
import { imageSources, imagesIn, MAX_IMAGES } from '../api/images.ts';
import { postsOn } from './posts.ts';
import { referencesIn } from './references.ts';
import { readReferences, type Shown } from './referred.ts';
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

/** The newest images are read. Each remark says what became of its own. */
async function withImages(client: Client, shown: Shown[], keep: Reading['keep']): Promise<Conversation> {
  const all: Conversation = { comments: [], images: [], warnings: [] };
  let room = MAX_IMAGES;
  let lacking = 0;
  for (const { remark, html = '' } of shown.toReversed()) {
    const { length } = imageSources(html);
    const max = Math.min(length, room);
    const of = `what ${remark.author} wrote`;
    const read = max > 0 ? await imagesIn(html, client.app.settings.apiUrl, keep, { of, max }) : NO_CONVERSATION;
    room -= max;
    if (max === 0) lacking += length;
    const note = ` (images attached above, in the order of the comments: ${read.images.length} of its ${length})`;
    all.comments.unshift(length > 0 ? { ...remark, heading: remark.heading + note } : remark);
    all.images.unshift(...read.images);
    all.warnings.unshift(...read.warnings);
  }
  if (lacking > 0) all.warnings.push(`No role got ${counted(lacking, 'older image')}: only ${MAX_IMAGES} are read.`);
  return all;
}

export async function readConversation(client: Client, reading: Reading, config: Config): Promise<Conversation> {
  const { number, issue, frozenAt, after = 0, thread, known = [] } = reading;
  const judge = standingCheck(client, config);
  const all = await postsOn(client, number, Boolean(issue.pull_request));
  const judged = await judge(all.filter(({ at }) => at <= (frozenAt ?? at)));
  const isAuthorised = (post: Judged): boolean =>
    isLeftOut(post) && post.user !== null && post.user.login === issue.user?.login && post.editedAt <= (frozenAt ?? 0);
  const posts = withPointedTo(
    judged.map((post) => (isAuthorised(post) ? { ...post, standing: 'authorised' } : post)),
    issue.body,
  ).filter((post) => saysSomething(post) && ((post.id ?? Infinity) > after || post.standing === 'pointed-to'));
  const said = select(number, posts, frozenAt === undefined ? LATER_CHARS : STORY_CHARS, thread);

  const spoken = [...said.shown.keys()].flatMap(({ kind, body }) => (kind ? [] : body)).reverse();
  const { owner, repo } = client.repo;
  const references = [...(frozenAt === undefined ? [] : [issue.body]), ...spoken]
    .flatMap((text) => referencesIn(text, webUrlOf(client.app.settings.apiUrl), `${owner}/${repo}`))
    .filter((each) => each.kind !== 'issue' || ![number, ...known].includes(each.number));
  const referred = await readReferences(client, judge, references);

  const own = said.comments.map((remark) => ({
    remark,
    html: remark.kind === 'ours' ? undefined : said.shown.get(remark)?.html,
  }));
  const seen = await withImages(client, [...referred.shown, ...own], reading.keep);
  return { ...seen, warnings: [...said.warnings, ...referred.warnings, ...seen.warnings] };
}
