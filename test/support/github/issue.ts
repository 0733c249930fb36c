import { type As, MAINTAINER, timestamp } from './hub.ts';
import { invalid, limitLength } from './refusal.ts';
import type { Repository } from './repository.ts';
import { commentJson, issueJson, labelJson, repositoryJson } from './shapes.ts';

export interface NewIssue {
  title: string;
  body?: string | null;
  author?: string;
  labels?: string[];
}

export interface Reaction {
  id: number;
  author: string;
  content: string;
}

export interface Comment {
  id: number;
  /** Null for an account that was deleted. */
  author: string | null;
  body: string;
  reactions: Reaction[];
  createdAt: string;
  updatedAt: string;
}

const MAX_TITLE = 256;

/** Each action changes the state at once, and resolves when its webhook has been delivered. */
export class Issue {
  readonly repository: Repository;
  readonly id: number;
  readonly number: number;
  readonly author: string;
  readonly createdAt = timestamp();
  readonly reactions: Reaction[] = [];
  readonly subIssues: Issue[] = [];
  readonly blockedBy: Issue[] = [];
  title: string;
  body: string | null;
  labels: string[];
  comments: Comment[] = [];
  state: 'open' | 'closed' = 'open';
  stateReason: string | null = null;
  closedBy: string | null = null;
  closedAt: string | null = null;
  updatedAt = this.createdAt;
  /** People with write access can still comment, and an App cannot. */
  locked = false;
  deleted = false;
  transferredTo: Issue | undefined;
  readonly #seen = new Set<Comment>();

  constructor(repository: Repository, { title, body, author = MAINTAINER, labels = [] }: NewIssue) {
    limitLength('Issue', 'title', title, MAX_TITLE);
    limitLength('Issue', 'body', body);
    if (!title.trim()) throw invalid('Issue', { field: 'title', code: 'missing_field' });
    this.repository = repository;
    this.id = repository.hub.nextId();
    this.number = repository.issues.length + repository.pulls.length + 1;
    this.title = title;
    this.body = body || null;
    this.author = author;
    this.labels = [...labels];
  }

  async label(name: string, { as = MAINTAINER }: As = {}): Promise<void> {
    if (this.labelNamed(name)) return;
    this.labels = [...this.labels, name];
    await this.announce('labeled', as, { label: labelJson(name) });
  }

  async unlabel(name: string, { as = MAINTAINER }: As = {}): Promise<void> {
    const label = this.labelNamed(name);
    if (!label) return;
    this.labels = this.labels.filter((each) => each !== label);
    await this.announce('unlabeled', as, { label: labelJson(label) });
  }

  async comment(body: string, { as = MAINTAINER }: As = {}): Promise<Comment> {
    const now = timestamp();
    const comment = {
      id: this.repository.hub.nextId(),
      author: as,
      body,
      reactions: [],
      createdAt: now,
      updatedAt: now,
    };
    this.comments.push(comment);
    await this.#announceComment('created', comment, as);
    return comment;
  }

  editComment(comment: Comment, body: string, { as = comment.author ?? MAINTAINER }: As = {}): Promise<void> {
    const changes = { body: { from: comment.body } };
    Object.assign(comment, { body, updatedAt: timestamp() });
    return this.#announceComment('edited', comment, as, { changes });
  }

  deleteComment(comment: Comment, { as = MAINTAINER }: As = {}): Promise<void> {
    this.comments = this.comments.filter((each) => each !== comment);
    return this.#announceComment('deleted', comment, as);
  }

  async edit(text: { title?: string; body?: string | null }, { as = MAINTAINER }: As = {}): Promise<void> {
    const { title = this.title, body = this.body } = text;
    const changes = {
      ...(title !== this.title && { title: { from: this.title } }),
      ...(body !== this.body && { body: { from: this.body ?? '' } }),
    };
    Object.assign(this, { title, body });
    if (changes.title || changes.body) await this.announce('edited', as, { changes });
  }

  /** GitHub's form saves every line end as CRLF. */
  editInBrowser(change: (body: string) => string, as?: As): Promise<void> {
    return this.edit({ body: change(this.body ?? '').replace(/\r?\n/g, '\r\n') }, as);
  }

  async close({ as = MAINTAINER, reason = 'completed' }: As & { reason?: string } = {}): Promise<void> {
    if (this.state === 'closed') return;
    Object.assign(this, { state: 'closed', stateReason: reason, closedBy: as, closedAt: timestamp() });
    await this.announce('closed', as);
  }

  delete({ as = MAINTAINER }: As = {}): Promise<void> {
    this.deleted = true;
    return this.announce('deleted', as);
  }

  /** Gives the issue as it is in `repository`, with its comments and a number of its own. */
  async transfer(repository: Repository, { as = MAINTAINER }: As = {}): Promise<Issue> {
    const moved = new Issue(repository, { title: this.title, body: this.body, author: this.author });
    moved.comments = [...this.comments];
    repository.issues.push(moved);
    this.transferredTo = moved;
    const changes = { new_issue: issueJson(moved), new_repository: repositoryJson(repository) };
    await this.announce('transferred', as, { changes });
    return moved;
  }

  async reopen({ as = MAINTAINER }: As = {}): Promise<void> {
    if (this.state === 'open') return;
    Object.assign(this, { state: 'open', stateReason: 'reopened', closedBy: null, closedAt: null });
    await this.announce('reopened', as);
  }

  /** Waits for a comment by the App that this has not yet returned and that matches, now or after an edit. */
  async nextComment(match: string | RegExp = ''): Promise<string> {
    const { hub } = this.repository;
    const matches = (body: string) => (typeof match === 'string' ? body.includes(match) : match.test(body));
    const comment = await hub.until(
      () => this.comments.find((each) => each.author === hub.app.login && !this.#seen.has(each) && matches(each.body)),
      () => `a comment with "${match}" on #${this.number}:\n${this.comments.map(({ body }) => body).join('\n---\n')}`,
    );
    this.#seen.add(comment);
    return comment.body;
  }

  labelNamed(name: string): string | undefined {
    return this.labels.find((label) => label.toLowerCase() === name.toLowerCase());
  }

  async announceOpening(): Promise<void> {
    await Promise.all([
      this.announce('opened', this.author),
      ...this.labels.map((name) => this.announce('labeled', this.author, { label: labelJson(name) })),
    ]);
  }

  protected announce(action: string, sender: string, fields: object = {}): Promise<void> {
    this.updatedAt = timestamp();
    return this.repository.emit('issues', sender, { action, issue: issueJson(this), ...fields });
  }

  #announceComment(action: string, comment: Comment, sender: string, fields: object = {}): Promise<void> {
    this.updatedAt = timestamp();
    const subject = { issue: issueJson(this), comment: commentJson(this, comment) };
    return this.repository.emit('issue_comment', sender, { action, ...subject, ...fields });
  }
}
