import { createHash } from 'node:crypto';
import { z } from 'zod';
import { messageOf } from '../../../domain/problem.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Store } from '../../../engine/ports.ts';
import { update } from '../../../engine/update.ts';
import { type CheckView, type CommentView, withPageLink } from '../../../workflows/kit/views/work.ts';
import { ESCALATED_LABEL, type LabelView, view } from '../../../workflows/view.ts';
import type { App } from '../api/app.ts';
import { ensureCheck } from '../api/checks.ts';
import type { Client } from '../api/client.ts';
import { createComment, editComment, findComment } from '../api/comments.ts';
import { isGone, isReadOnly, NotInstalled, orGone } from '../api/refusals.ts';
import { sayAt } from '../api/threads.ts';
import { whereOf } from '../inbound/events.ts';
import { Origin } from '../repo-ref.ts';
import { takeLiveEdit } from './live-edits.ts';

/** What GitHub was last told about one thing. An entry with no digest was begun, and may have taken effect. */
const Told = z.object({ id: z.int().optional(), digest: z.string().optional(), at: z.number() });
type Told = z.infer<typeof Told>;
export const Memory = z.record(z.string(), Told).default({});

/** The least time between two edits that only show progress. */
export const LIVE_EDIT_MS = 15_000;
/** A phase or step that is younger than this may be over in a moment, and is not worth an edit. */
const SETTLING_MS = 5000;

const digestOf = (value: unknown): string => createHash('sha256').update(JSON.stringify(value)).digest('base64url');

class Publisher {
  readonly #client: Client;
  readonly #issue: number;
  readonly #store: Store;
  readonly #key: string;
  #memory: z.infer<typeof Memory> = {};
  readonly #shut = new Set<number>();
  hasWritten = false;
  hasPutOff = false;

  constructor(client: Client, issue: number, store: Store, rootId: string) {
    this.#client = client;
    this.#issue = issue;
    this.#store = store;
    this.#key = `published/${rootId}`;
  }

  async recall(): Promise<void> {
    this.#memory = Memory.parse((await this.#store.read(this.#key))?.value);
  }

  /** One thing that is gone or locked must not keep the rest from being published. */
  async attempt(write: () => Promise<void>): Promise<void> {
    await write().catch((error: unknown) => {
      if (error instanceof NotInstalled || !(isGone(error) || isReadOnly(error))) throw error;
      this.#client.app.log.info({ key: this.#key, reason: messageOf(error) }, 'Something could not be published');
    });
  }

  /** `gist` is the body without what is not worth an edit by itself. */
  async comment(comment: CommentView, gist: string, movedAt: number): Promise<void> {
    const { key, body, answers, isLive } = withPageLink(comment, this.#client.app.settings.publicUrl);
    const where = whereOf(answers ?? '');
    // A reply in a review thread is written once, and never edited.
    if (where?.thread) return this.#tell(key, 'said', () => sayAt(this.#client, where, key, body));
    const issue = where?.number ?? comment.on ?? this.#issue;
    const digest = digestOf(gist);
    const told = this.#memory[key];
    if (told?.digest === digest || this.#shut.has(issue)) return;
    if (isLive && told?.id) {
      const isDue = Date.now() >= Math.max(told.at + LIVE_EDIT_MS, movedAt + SETTLING_MS);
      if (!isDue || !(await takeLiveEdit(this.#store, this.#client.place.installation))) {
        this.hasPutOff = true;
        return;
      }
    }
    // If this write is refused, the issue's other comments would be too.
    this.#shut.add(issue);
    await this.#write(issue, { ...comment, body }, digest);
    this.#shut.delete(issue);
    this.hasWritten = true;
  }

  async #write(issue: number, { key, body, answers, isShared }: CommentView, digest: string): Promise<void> {
    const { octokit, repo } = this.#client;
    const told = this.#memory[key];
    const known = told?.id ?? (told || isShared ? await findComment(this.#client, issue, key) : undefined);
    const edited = known && (await editComment(this.#client, known, key, body, told?.at));
    if (edited) return this.#remember(key, () => ({ id: known, digest }));

    await this.#remember(key, (now) => (now?.id === known ? {} : { id: now?.id }));
    const id = await createComment(this.#client, issue, key, body, answers !== undefined).catch(
      async (error: unknown) => {
        // It may have taken effect beside another worker's, so the next try must look at the issue.
        await this.#remember(key, () => ({}));
        throw error;
      },
    );
    await this.#remember(key, (now) => (now?.id && now.id !== id ? now : { id, digest }));
    // A worker that had lost its lock made the same comment meanwhile.
    if (this.#memory[key]?.id !== id) await octokit.issues.deleteComment({ ...repo, comment_id: id }).catch(orGone);
  }

  async label({ name, isOn, issue = this.#issue }: LabelView): Promise<void> {
    const key = `label/${issue}/${name}`;
    if (name === ESCALATED_LABEL && !isOn && !this.#memory[key]) return;
    const { octokit, repo } = this.#client;
    await this.#tell(key, isOn, async () => {
      if (isOn) await octokit.issues.addLabels({ ...repo, issue_number: issue, labels: [name] });
      else await octokit.issues.removeLabel({ ...repo, issue_number: issue, name }).catch(orGone);
    });
  }

  /** A check that was running on a head which has since been replaced would otherwise run for ever. */
  async checks(checks: CheckView[]): Promise<void> {
    for (const check of checks)
      await this.#tell(`check/${check.head}`, check.conclusion && check, () => ensureCheck(this.#client, check));
    for (const [key, { digest }] of Object.entries(this.#memory)) {
      const head = /^check\/(.*)/.exec(key)?.[1];
      if (!head || (digest && digest !== digestOf(null)) || checks.some((check) => check.head === head)) continue;
      const replaced = {
        head,
        title: 'Replaced',
        summary: 'A later commit carries the result.',
        text: '',
        untested: [],
      };
      await this.#tell(key, 'replaced', () => ensureCheck(this.#client, { ...replaced, conclusion: 'cancelled' }));
    }
  }

  async #tell(key: string, value: unknown, write: () => Promise<void>): Promise<void> {
    if (this.#memory[key]?.digest === digestOf(value)) return;
    await this.#remember(key, () => ({}));
    await write();
    await this.#remember(key, () => ({ digest: digestOf(value) }));
    this.hasWritten = true;
  }

  async #remember(key: string, change: (told: Told | undefined) => Omit<Told, 'at'>): Promise<void> {
    this.#memory = await update(this.#store, this.#key, Memory, (memory) => ({
      ...memory,
      [key]: { ...change(memory[key]), at: Date.now() },
    }));
  }
}

/** Makes GitHub match a run's view. True when an edit was put off, to be merged with later ones. */
export async function publish(
  app: App,
  engine: Pick<Engine, 'family' | 'store'>,
  rootId: string,
  signal: AbortSignal,
): Promise<boolean> {
  const root = (await engine.family(rootId))[0];
  if (!root) return false;
  const origin = Origin.parse(root.origin);
  const client = app.clientFor(origin);
  // Sleeping here would hold a job that other installations can use.
  if (client.pauseMs > LIVE_EDIT_MS) return true;
  try {
    return await client.persist(async () => {
      // Going round again mends a write that was stale by the time it arrived.
      for (;;) {
        const family = await engine.family(rootId);
        const { comments, labels, checks } = view(family);
        // Each push to the base wakes every open pull request, and adds a moment to its time and nothing else.
        const gists = view(family.map((run) => ({ ...run, workedMs: 0 }))).comments;
        const movedAt = Math.max(...family.map(({ enteredAt, activity }) => activity?.since ?? enteredAt));
        const publisher = new Publisher(client, origin.issue, engine.store, rootId);
        await publisher.recall();
        // Labels go first, so that whoever acts on a comment finds them as it implies.
        for (const label of labels) await publisher.attempt(() => publisher.label(label));
        await publisher.attempt(() => publisher.checks(checks));
        for (const [index, comment] of comments.entries())
          await publisher.attempt(() => publisher.comment(comment, gists[index]?.body ?? comment.body, movedAt));
        if (!publisher.hasWritten) return publisher.hasPutOff;
      }
    }, signal);
  } catch (error) {
    if (!(error instanceof NotInstalled)) throw error;
    app.log.info({ run: rootId }, 'The App was removed, so nothing is published');
    return false;
  }
}
