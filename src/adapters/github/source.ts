import { createHash } from 'node:crypto';
import { z } from 'zod';
import type { Config } from '../../domain/config/config.ts';
import { Problem } from '../../domain/problem.ts';
import { itemsOf, readStories, type StoryText, withoutTicks } from '../../domain/story/story.ts';
import type { Store } from '../../engine/ports.ts';
import { update } from '../../engine/update.ts';
import { IssueGone } from '../../workflows/kit/host.ts';
import type { Source, Undone } from '../../workflows/kit/state/source.ts';
import type { Client } from './api/client.ts';
import { imagesIn } from './api/images.ts';
import { isGone, NotInstalled, orGone, statusOf, Transferred } from './api/refusals.ts';
import { readConversation } from './conversation/read.ts';
import { maySteer } from './inbound/access.ts';
import type { EventOf, Issue } from './inbound/events.ts';
import { Account, groupOf } from './repo-ref.ts';

export interface SourceContext {
  client: Client;
  store: Store;
  /** The run whose blobs keep the images. */
  run: string;
}

export const RestIssue = z.object({
  number: z.int(),
  title: z.string(),
  body: z
    .string()
    .nullish()
    .transform((body) => body ?? ''),
  body_html: z.string().nullish(),
  state: z.string(),
  user: Account.nullable(),
  repository_url: z.string(),
  state_reason: z.string().nullish(),
  sub_issues_summary: z.object({ total: z.int(), completed: z.int() }).nullish(),
  pull_request: z.object({ merged_at: z.string().nullish() }).nullish(),
});
export type RestIssue = z.infer<typeof RestIssue>;

export const isDropped = ({ state, state_reason: reason, pull_request: pull }: RestIssue): boolean =>
  state === 'closed' && (pull ? !pull.merged_at : reason === 'not_planned' || reason === 'duplicate');

const REMEMBERED_EDITS = 20;
const REMEMBERED_TICKS = 500;

export const Edits = z
  .object({ byOtherAt: z.number(), byWriters: z.array(z.string()) })
  .default({ byOtherAt: 0, byWriters: [] });
const editsKey = ({ place }: Client, issue: number): string => `edits/${groupOf(place)}/${issue}`;

const Ticks = z.array(z.string()).default([]);
const ticksKey = ({ place }: Client, issue: number): string => `ticks/${groupOf(place)}/${issue}`;

function tickedIn(text: StoryText): string[] {
  try {
    return itemsOf(readStories(text)).flatMap(({ met, key }) => (met ? key : []));
  } catch (error) {
    if (error instanceof Problem) return [];
    throw error;
  }
}

/** An empty box alone does not say whether it was never ticked, or unticked. */
export async function noteTicks(client: Client, store: Store, issue: number, text: StoryText): Promise<void> {
  const ticked = tickedIn(text);
  if (ticked.length === 0) return;
  await update(store, ticksKey(client, issue), Ticks, (seen) =>
    [...new Set([...seen, ...ticked])].slice(-REMEMBERED_TICKS),
  );
}

const undoneIn = async (client: Client, store: Store, issue: RestIssue): Promise<Undone> => ({
  wasTicked: Ticks.parse((await store.read(ticksKey(client, issue.number)))?.value),
  isReopened: issue.state === 'open' && issue.state_reason === 'reopened',
});

/** Ticks aside, since we make those ourselves. */
const wordingOf = ({ title, body }: { title: string; body: string }): string =>
  createHash('sha256')
    .update(JSON.stringify([title, withoutTicks(body)]))
    .digest('hex');

export async function readIssue({ octokit, repo }: Client, issue: number): Promise<RestIssue> {
  const request = { ...repo, issue_number: issue, mediaType: { format: 'full' } };
  const { data } = await octokit.issues.get(request).catch((error: unknown) => {
    if (error instanceof Transferred) throw new IssueGone(issue, 'transferred');
    if (error instanceof NotInstalled || !isGone(error)) throw error;
    throw new IssueGone(issue, statusOf(error) === 410 ? 'deleted' : 'transferred or deleted');
  });
  return RestIssue.parse(data);
}

async function subIssuesOf(
  client: Client,
  store: Store,
  parent: RestIssue,
): Promise<Pick<Source, 'subIssues' | 'warnings'>> {
  const { octokit, repo } = client;
  const request = { ...repo, issue_number: parent.number, per_page: 100 };
  const found = await octokit
    .paginate('GET /repos/{owner}/{repo}/issues/{issue_number}/sub_issues', request)
    .catch(orGone);
  const all = z.array(RestIssue).parse(found ?? []);
  const own = all.filter(({ repository_url }) => repository_url === parent.repository_url);
  const subIssues = await Promise.all(
    own.map(async (issue) => {
      const { number, title, body, state } = issue;
      const undone = await undoneIn(client, store, issue);
      return { number, title, body, isClosed: state === 'closed', isDropped: isDropped(issue), ...undone };
    }),
  );
  const isPartial = all.some((issue) => !own.includes(issue) && issue.state === 'open');
  return { subIssues, warnings: isPartial ? ['Open sub-issues in other repositories are no part of this run.'] : [] };
}

/** `issue` is the text as the webhook gave it, which is what the person saw when they authorised it. */
export async function freeze(
  { client, store, run }: SourceContext,
  issue: Issue,
  at: number,
  config: Config,
  thread?: number,
): Promise<Source> {
  const now = await readIssue(client, issue.number);
  const keep = (name: string, bytes: Buffer): Promise<unknown> => store.putBlob(run, name, bytes);
  const { images, warnings } =
    now.body === issue.body
      ? await imagesIn(now.body_html ?? '', client.app.settings.apiUrl, keep)
      : {
          images: [],
          warnings: ['The issue was edited after the go-ahead. The earlier text is used, without its images.'],
        };
  const below = issue.pull_request ? { subIssues: [], warnings: [] } : await subIssuesOf(client, store, now);
  const known = below.subIssues.map(({ number }) => number);
  const said = await readConversation(
    client,
    { number: issue.number, issue, frozenAt: at, known, thread, keep },
    config,
  );
  return {
    issue: issue.number,
    ...(issue.pull_request && { isPull: true }),
    title: issue.title,
    body: issue.body,
    ...(await undoneIn(client, store, now)),
    frozenAt: at,
    comments: said.comments,
    subIssues: below.subIssues,
    images: [...images, ...said.images],
    warnings: [...warnings, ...said.warnings, ...below.warnings],
  };
}

/** The REST API does not say who edited an issue, so each edit is noted as its webhook comes. */
export async function noteEdit(client: Client, store: Store, event: EventOf<'edited'>, config: Config): Promise<void> {
  if (event.sender.login === (await client.app.login())) return;
  const { issue, bodyBefore = '' } = event;
  await noteTicks(client, store, issue.number, { title: issue.title, body: bodyBefore });
  const isByWriter = await maySteer(client, event.sender, config);
  await update(store, editsKey(client, event.issue.number), Edits, (edits) =>
    isByWriter
      ? { ...edits, byWriters: [...edits.byWriters, wordingOf(event.issue)].slice(-REMEMBERED_EDITS) }
      : { ...edits, byOtherAt: Math.max(edits.byOtherAt, event.at) },
  );
}

/** Text that differs is taken only when a writer is known to have left it so. A lost webhook therefore asks a person. */
export async function refreeze(context: SourceContext, source: Source, config: Config): Promise<Source | undefined> {
  const { client, store } = context;
  if (source.issue === null) return source;
  const issue = await readIssue(client, source.issue);
  const fresh = await freeze(context, issue, source.frozenAt, config);
  const pairs = [
    { number: source.issue, was: source, is: fresh },
    ...fresh.subIssues.map((is) => ({
      number: is.number,
      was: source.subIssues.find(({ number }) => number === is.number),
      is,
    })),
  ];
  for (const { number, was, is } of pairs) {
    const { byOtherAt, byWriters } = Edits.parse((await store.read(editsKey(client, number)))?.value);
    // A sub-issue that was added later was never authorised.
    if (!was) return undefined;
    const isSame = wordingOf(was) === wordingOf(is);
    if (
      byOtherAt > source.frozenAt ||
      (!isSame && (byOtherAt === source.frozenAt || !byWriters.includes(wordingOf(is))))
    )
      return undefined;
  }
  return fresh;
}
