import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { LINE_BREAK } from '../../../domain/text/markdown-blocks.ts';
import { isMarked } from '../../../markdown/own-lines.ts';
import { markerOf, outgoing, outgoingOver } from '../publish/outgoing.ts';
import { Account } from '../repo-ref.ts';
import type { Client } from './client.ts';
import { orGone, orReadOnly } from './refusals.ts';

const Comment = z.object({
  id: z.int(),
  body: z.string().default(''),
  user: Account.nullable(),
  created_at: z.string(),
  updated_at: z.string(),
});
export type Comment = z.infer<typeof Comment>;

export async function commentsOn({ octokit, repo }: Client, issue: number): Promise<Comment[]> {
  return z
    .array(Comment)
    .parse(await octokit.paginate(octokit.issues.listComments, { ...repo, issue_number: issue, per_page: 100 }));
}

export const markedBody = (key: string, body: string): Promise<string> => outgoing(`${body}\n\n${markerOf(key)}`);

/** Anyone can copy a marker, so the author counts too. */
export const hasMarker = (
  { user, body }: { user: Account | null; body?: string | null | undefined },
  login: string,
  key: string,
): boolean => user?.login === login && (body ?? '').split(LINE_BREAK).some((line) => line.trimEnd() === markerOf(key));

/** Copies that two workers made at once are deleted. */
export async function findComment(client: Client, issue: number, key: string): Promise<number | undefined> {
  const login = await client.app.login();
  const [first, ...copies] = (await commentsOn(client, issue)).filter((comment) => hasMarker(comment, login, key));
  for (const { id } of copies)
    await client.octokit.issues.deleteComment({ ...client.repo, comment_id: id }).catch(orGone);
  return first?.id;
}

/** `isFinal` says that it is never written again, so that our lines need no mark. */
export async function createComment(
  client: Client,
  issue: number,
  key: string,
  body: string,
  isFinal = true,
): Promise<number> {
  const reply = await client.octokit.issues.createComment({
    ...client.repo,
    issue_number: issue,
    body: await (isFinal ? markedBody(key, body) : outgoingOver(`${body}\n\n${markerOf(key)}`)),
  });
  return Comment.parse(reply.data).id;
}

/** Keeps what people have added to it since `writtenAt`, when we last wrote it. False when it is gone. */
export async function editComment(
  { octokit, repo }: Client,
  id: number,
  key: string,
  ours: string,
  writtenAt = 0,
): Promise<boolean> {
  const comment = { ...repo, comment_id: id };
  const found = await octokit.issues.getComment(comment).catch(orGone);
  if (!found) return false;
  const { body: now, updated_at: editedAt } = Comment.parse(found.data);
  const current = isMarked(now) || Date.parse(editedAt) > writtenAt ? now : undefined;
  const body = await outgoingOver(`${ours}\n\n${markerOf(key)}`, { current }).catch((error: unknown) => {
    // One that people have filled up is left to them.
    if (!(error instanceof Problem)) throw error;
  });
  return !body || (await octokit.issues.updateComment({ ...comment, body }).catch(orGone)) !== undefined;
}

/** For what is said outside any run. */
export async function sayOnce(client: Client, issue: number, key: string, body: string): Promise<void> {
  if (!(await findComment(client, issue, key))) await createComment(client, issue, key, body).catch(orReadOnly);
}

/** For what may be added to later. */
export async function ensureComment(client: Client, issue: number, key: string, body: string): Promise<void> {
  const id = await findComment(client, issue, key);
  const write = id ? editComment(client, id, key, body) : createComment(client, issue, key, body, false);
  await write.catch(orReadOnly);
}
