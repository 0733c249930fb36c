import { addCheckRun, type CheckRun } from './check-run.ts';
import { NO_COMMIT, WEB_FLOW } from './git.ts';
import { type As, MAINTAINER, timestamp } from './hub.ts';
import { Issue, type NewIssue, type Reaction } from './issue.ts';
import { pullJson, reviewCommentJson, reviewJson } from './pull-shapes.ts';
import { found, invalid } from './refusal.ts';
import type { Repository } from './repository.ts';
import type { RefUpdate } from './rules.ts';

export interface NewPull extends NewIssue {
  head: string;
  base?: string;
  draft?: boolean;
  /** `head` moves to the author's fork, and is then only under `refs/pull/`. */
  isFork?: boolean;
}

export interface Review {
  id: number;
  /** Null for an account that was deleted. */
  author: string | null;
  state: string;
  body: string | null;
  commit: string;
  submittedAt: string;
}

export interface ReviewComment {
  id: number;
  review: Review;
  path: string;
  line?: number;
  /** The first line of a range that ends at `line`. */
  startLine?: number;
  body: string;
  inReplyTo?: number;
  reactions?: Reaction[];
}

export interface NewReview extends As {
  /** `approved`, `changes_requested` or `commented`, in either letter case. */
  state: string;
  body?: string | null;
  comments?: Pick<ReviewComment, 'path' | 'line' | 'startLine' | 'body' | 'inReplyTo'>[];
}

const CLOSING_KEYWORD = /\b(?:close[sd]?|fix(?:e[sd])?|resolve[sd]?):? +#(\d+)/gi;

function vet(repository: Repository, head: string, base: string, draft: boolean): void {
  const refuse = (message: string) => invalid('PullRequest', { message });
  for (const [field, branch] of Object.entries({ base, head })) {
    if (!repository.branches().includes(branch)) throw invalid('PullRequest', { field, code: 'invalid' });
  }
  if (repository.pulls.some((pull) => pull.state === 'open' && pull.head === head && pull.base === base)) {
    throw refuse(`A pull request already exists for ${repository.owner}:${head}.`);
  }
  if (repository.git.isAncestor(`refs/heads/${head}`, `refs/heads/${base}`)) {
    throw refuse(`No commits between ${base} and ${head}`);
  }
  if (draft && !repository.allowsDrafts) throw refuse('Draft pull requests are not supported in this repository.');
}

export class Pull extends Issue {
  readonly head: string;
  readonly draft: boolean;
  readonly isFork: boolean;
  readonly reviews: Review[] = [];
  readonly reviewComments: ReviewComment[] = [];
  readonly requestedReviewers: string[] = [];
  readonly requestedTeams: string[] = [];
  base: string;
  headSha = NO_COMMIT;
  mergeCommit: string | null = null;
  /** How many more reads are told `mergeable: null`, as they are while GitHub works it out. */
  undecidedReads = 0;

  constructor(repository: Repository, options: NewPull) {
    const { head, base = repository.defaultBranch, draft = false } = options;
    vet(repository, head, base, draft);
    super(repository, options);
    this.head = head;
    this.base = base;
    this.draft = draft;
    this.isFork = options.isFork ?? false;
    this.#moveHead(repository.tip(`refs/heads/${head}`));
    if (this.isFork) repository.git.run(['update-ref', '-d', `refs/heads/${head}`]);
  }

  get merged(): boolean {
    return this.mergeCommit !== null;
  }

  get baseSha(): string {
    return this.repository.tip(`refs/heads/${this.base}`);
  }

  /** What "Files changed" shows: the head against the commit where it left the base. */
  files(): { filename: string; patch: string }[] {
    const { git } = this.repository;
    const range = `${this.baseSha}...${this.headSha}`;
    const names = git.run(['diff', '--name-only', '--no-renames', '-z', range]).split('\0').filter(Boolean);
    return names.map((filename) => {
      const diff = git.run(['--literal-pathspecs', 'diff', range, '--', filename]);
      return { filename, patch: /^@@[\s\S]*/m.exec(diff)?.[0] ?? '' };
    });
  }

  async merge({ method = 'merge', as = MAINTAINER }: As & { method?: 'merge' | 'squash' } = {}): Promise<string> {
    const { repository, baseSha, headSha } = this;
    const tree = repository.git.mergedTree(baseSha, headSha);
    if (this.state === 'closed' || !tree) throw new Error(`#${this.number} is closed, or conflicts with its base`);
    const shape =
      method === 'merge'
        ? { parents: [baseSha, headSha], message: `Merge pull request #${this.number} from ${this.head}\n` }
        : { parents: [baseSha], message: `${this.title} (#${this.number})\n\n${this.body ?? ''}\n` };
    const author = repository.identity(as);
    const commit = repository.git.writeCommit({ tree, ...shape, author, committer: WEB_FLOW, signed: true });
    this.mergeCommit = commit;
    await Promise.all([
      repository.moveRef(`refs/heads/${this.base}`, commit, as),
      this.close({ as }),
      ...this.#issuesItCloses().map((issue) => issue.close({ as })),
    ]);
    return commit;
  }

  async review({ state, body = null, comments = [], as = MAINTAINER }: NewReview): Promise<Review> {
    const { hub } = this.repository;
    const details = { author: as, state: state.toUpperCase(), body, commit: this.headSha, submittedAt: timestamp() };
    const review = { id: hub.nextId(), ...details };
    this.reviews.push(review);
    this.reviewComments.push(...comments.map((comment) => ({ id: hub.nextId(), review, ...comment })));
    await this.repository.emit('pull_request_review', as, {
      action: 'submitted',
      // Webhooks give the state in lower case and an absent body as null; the REST API does neither.
      review: { ...reviewJson(this, review), state: state.toLowerCase(), body },
      pull_request: pullJson(this),
    });
    for (const comment of this.reviewComments.filter((each) => each.review === review)) {
      const fields = { action: 'created', comment: reviewCommentJson(this, comment), pull_request: pullJson(this) };
      await this.repository.emit('pull_request_review_comment', as, fields);
    }
    return review;
  }

  /** "Add single comment", or a reply in a thread. Each is a review of its own. */
  async commentOnLine(comment: NonNullable<NewReview['comments']>[number], as: As = {}): Promise<ReviewComment> {
    const review = await this.review({ state: 'commented', comments: [comment], ...as });
    return found(this.reviewComments.find((each) => each.review === review));
  }

  /** Waits for a reply by the App in this comment's thread. */
  async replyTo({ id, inReplyTo = id }: ReviewComment, match = ''): Promise<string> {
    const { hub } = this.repository;
    const isIt = (each: ReviewComment) =>
      each.inReplyTo === inReplyTo && each.id > id && each.review.author === hub.app.login && each.body.includes(match);
    const said = () => [...this.comments, ...this.reviewComments].map(({ body }) => body).join('\n---\n');
    const reply = await hub.until(
      () => this.reviewComments.find(isIt),
      () => `a reply with "${match}":\n${said()}`,
    );
    return reply.body;
  }

  retarget(base: string, { as = MAINTAINER }: As = {}): Promise<void> {
    const changes = { base: { ref: { from: this.base }, sha: { from: this.baseSha } } };
    this.base = base;
    return this.announce('edited', as, { changes });
  }

  /** A GitHub Actions job that fails on the head. */
  failCheck({ name = 'ci', log = '' } = {}): Promise<CheckRun> {
    return this.#finishJob(name, 'failure', log);
  }

  passCheck({ name = 'ci', log = '' } = {}): Promise<CheckRun> {
    return this.#finishJob(name, 'success', log);
  }

  follow({ before, after }: RefUpdate, sender: string): Promise<void> {
    if (after === NO_COMMIT) return this.close({ as: sender });
    this.#moveHead(after);
    return this.announce('synchronize', sender, { before, after });
  }

  protected override announce(action: string, sender: string, fields: object = {}): Promise<void> {
    this.updatedAt = timestamp();
    const subject = { number: this.number, pull_request: pullJson(this) };
    return this.repository.emit('pull_request', sender, { action, ...subject, ...fields });
  }

  #moveHead(commit: string): void {
    this.headSha = commit;
    this.repository.git.run(['update-ref', `refs/pull/${this.number}/head`, commit]);
  }

  #issuesItCloses(): Issue[] {
    if (this.base !== this.repository.defaultBranch) return [];
    const numbers = [...(this.body ?? '').matchAll(CLOSING_KEYWORD)].map(([, number]) => Number(number));
    return this.repository.issues.filter(({ number }) => numbers.includes(number));
  }

  async #finishJob(name: string, conclusion: string, log: string): Promise<CheckRun> {
    const { run, delivered } = addCheckRun(this.repository, { name, head_sha: this.headSha, conclusion }, log);
    await delivered;
    return run;
  }
}
