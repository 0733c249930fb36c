import { z } from 'zod';
import { groupBy } from '../../../domain/group-by.ts';
import { cutMiddle } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import type { Remark } from '../../../workflows/kit/state/conversation.ts';
import type { Client } from '../api/client.ts';
import { orGone, Transferred } from '../api/refusals.ts';
import { Account } from '../repo-ref.ts';
import { commentPosts, type Post } from './posts.ts';
import type { Reference } from './references.ts';
import { gap, saysSomething, select } from './select.ts';
import { isLeftOut, type Judged } from './standing.ts';
import { excerpt } from './thread-code.ts';

const MAX_REFERENCES = 5;
const MAX_NAMED = 10;
/** For an issue's text, and again for its comments. */
const MAX_CHARS = 8000;

const Issue = z.object({
  title: z.string(),
  body: z.string().nullish(),
  body_html: z.string().nullish(),
  state: z.string(),
  comments: z.int(),
  user: Account.nullable(),
});
/** A folder is a list, and a file over 1 MB has the encoding `none`. */
const File = z.object({ encoding: z.literal('base64'), content: z.string() });

/** A remark, and its rendered text where that may have images. */
export interface Shown {
  remark: Remark;
  html?: string | undefined;
}

type Judge = (posts: Post[]) => Promise<Judged[]>;
type Found = Shown[] | { why: string };

async function issueAt(client: Client, judge: Judge, number: number, anchors: string[]): Promise<Found> {
  const reply = await client.octokit.issues
    .get({ ...client.repo, issue_number: number, mediaType: { format: 'full' } })
    .catch((error: unknown) => (error instanceof Transferred ? undefined : orGone(error)));
  if (!reply) return { why: 'this repository has no such issue' };
  const { title, body, body_html: html, state, comments: count, user } = Issue.parse(reply.data);
  const author = user?.login ?? 'a deleted account';
  const heading = `#${number} (${state}, by ${author}), which was referred to`;
  const text = cutMiddle(`${title}\n\n${visibleText(body ?? '')}`, MAX_CHARS);
  const posts = (count > 0 ? await judge(await commentPosts(client, number)) : [])
    .filter(saysSomething)
    .map(
      (post): Judged => (isLeftOut(post) && anchors.includes(post.anchor) ? { ...post, standing: 'pointed-to' } : post),
    );
  const linked = posts.filter(({ anchor }) => anchors.includes(anchor));
  const { comments, shown } = select(number, linked.length > 0 ? linked : posts, MAX_CHARS * 2);
  return [
    { remark: { author, kind: 'data', heading, body: text }, html: html ?? undefined },
    ...comments.map((remark) => ({
      // Even a maintainer was not speaking of this work there.
      remark: {
        ...remark,
        id: undefined,
        kind: remark.kind ?? 'data',
        heading: `On #${number}: ${remark.heading ?? ''}`,
      },
      html: remark.kind === 'ours' ? undefined : shown.get(remark)?.html,
    })),
  ];
}

async function codeAt(
  { octokit, repo }: Client,
  { label, ref, path, lines }: Extract<Reference, { kind: 'code' }>,
): Promise<Found> {
  const file = File.safeParse((await octokit.repos.getContent({ ...repo, path, ref }).catch(orGone))?.data).data;
  const text = file && Buffer.from(file.content, 'base64').toString();
  if (text === undefined || text.includes('\0')) return { why: 'no text file under 1 MB is there; use a permalink' };
  const [from, to] = lines ?? [1, Infinity];
  const code = text.replace(/\n$/, '').split(/\r?\n/);
  return [{ remark: excerpt(`${label} at ${ref}, which was referred to`, path, code.slice(from - 1, to), from) }];
}

/** Reads the first few, and names the rest. What they refer to in turn is not followed. */
export async function readReferences(
  client: Client,
  judge: Judge,
  references: Reference[],
): Promise<{ shown: Shown[]; warnings: string[] }> {
  const shown: Shown[] = [];
  const unread: string[] = [];
  let asked = 0;
  async function read(reference: Reference, anchors: string[]): Promise<Found> {
    if (reference.kind === 'elsewhere') return { why: 'it is in another repository' };
    if (++asked > MAX_REFERENCES) return { why: `only ${MAX_REFERENCES} are read` };
    return reference.kind === 'code' ? codeAt(client, reference) : issueAt(client, judge, reference.number, anchors);
  }
  const keyOf = (reference: Reference): string => `${reference.label} ${'ref' in reference ? reference.ref : ''}`;
  for (const [first, ...others] of groupBy(references, keyOf).values()) {
    const found = await read(
      first,
      [first, ...others].flatMap((each) => ('anchor' in each && each.anchor) || []),
    );
    if ('why' in found) unread.push(`${first.label} (${found.why})`);
    else shown.push(...found);
  }
  if (unread.length === 0) return { shown, warnings: [] };
  const more = unread.length > MAX_NAMED ? `, and ${unread.length - MAX_NAMED} more` : '';
  const warning = `Referred to, but not read: ${unread.slice(0, MAX_NAMED).join(', ')}${more}.`;
  return { shown: [...shown, { remark: gap(warning) }], warnings: [warning] };
}
