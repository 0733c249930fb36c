import { execFileSync } from 'node:child_process';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { CheckRun } from './check-run.ts';
import { BareGit, GIT_ENV, type Identity, NO_COMMIT } from './git.ts';
import { PRE_RECEIVE_HOOK } from './git-http.ts';
import { type As, type Hub, MAINTAINER, timestamp } from './hub.ts';
import { Issue, type NewIssue } from './issue.ts';
import { type NewPull, Pull } from './pull.ts';
import { found } from './refusal.ts';
import type { RefUpdate, Rule } from './rules.ts';
import { pushJson, repositoryJson, userJson } from './shapes.ts';
import type { Status } from './status.ts';

export type Role = 'admin' | 'maintain' | 'write' | 'triage' | 'read';

/** Null deletes the path. */
export type Files = Record<
  string,
  string | Buffer | null | { content: string | Buffer; mode: '100755' | '120000' } | { sha: string; mode: '160000' }
>;

export interface NewRepository {
  owner?: string;
  name: string;
  files?: Files;
  /** Starts from a local repository's history; `files` are committed on top. */
  from?: { gitDir: string; commit?: string };
  defaultBranch?: string;
  /** Besides `maintainer` (write) and `visitor` (read). */
  collaborators?: Record<string, Role>;
}

const entriesOf = (files: Files) =>
  Object.entries(files).map(([path, file]) => {
    if (file === null) return { path, sha: null };
    return typeof file === 'string' || Buffer.isBuffer(file) ? { path, content: file } : { path, ...file };
  });

export class Repository {
  readonly hub: Hub;
  readonly id: number;
  installationId: number;
  owner: string;
  name: string;
  defaultBranch: string;
  /** Each redirects here, until another repository takes it. */
  readonly formerNames: string[] = [];
  /** The name that each renamed branch was given. */
  readonly renamedBranches = new Map<string, string>();
  readonly collaborators: Record<string, Role>;
  readonly gitDir: string;
  readonly git: BareGit;
  readonly createdAt = timestamp();
  readonly issues: Issue[] = [];
  readonly pulls: Pull[] = [];
  readonly checkRuns: CheckRun[] = [];
  readonly statuses: Status[] = [];
  /** LFS objects, by oid. */
  readonly lfs = new Map<string, Buffer>();
  rules: Rule[] = [];
  /** Any token can fetch it. */
  isPublic = false;
  /** False once it is taken out of the installation. */
  isInstalled = true;
  /** Whether an account has the key of a commit that was signed with git. */
  knowsSigningKeys = true;
  hasPullRequests = true;
  allowsDrafts = true;
  signsApiCommits = true;
  #pullsSeen = 0;

  constructor(hub: Hub, installationId: number, options: NewRepository & { owner: string }) {
    this.hub = hub;
    this.id = hub.nextId();
    this.installationId = installationId;
    this.owner = options.owner;
    this.name = options.name;
    this.defaultBranch = options.defaultBranch ?? 'main';
    this.collaborators = { [MAINTAINER]: 'write', visitor: 'read', ...options.collaborators };
    this.gitDir = join(hub.directory, `${this.id}.git`);
    this.git = new BareGit(this.gitDir);
    this.#initialise(options);
  }

  get fullName(): string {
    return `${this.owner}/${this.name}`;
  }

  get cloneUrl(): string {
    return `${this.hub.url}/${this.fullName}.git`;
  }

  rename(name: string): void {
    this.formerNames.push(this.fullName);
    this.name = name;
  }

  /** To an owner who has the App on all their repositories. */
  transfer(owner: string): void {
    this.formerNames.push(this.fullName);
    this.owner = owner;
    this.installationId = found(this.hub.app.installations.find((each) => each.owner === owner)).id;
  }

  /** Open pull requests follow their base, and one whose head it was is closed. GitHub documents no other webhook. */
  async renameBranch(from: string, to: string, { as = MAINTAINER }: As = {}): Promise<void> {
    this.git.run(['branch', '--move', from, to]);
    this.renamedBranches.set(from, to);
    if (this.defaultBranch === from) this.defaultBranch = to;
    const open = this.pulls.filter(({ state }) => state === 'open');
    for (const pull of open) if (pull.base === from) pull.base = to;
    await Promise.all(open.filter(({ head }) => head === from).map((pull) => pull.close({ as })));
  }

  async openIssue(options: NewIssue): Promise<Issue> {
    const issue = new Issue(this, options);
    this.issues.push(issue);
    await issue.announceOpening();
    return issue;
  }

  async openPull(options: NewPull): Promise<Pull> {
    const pull = new Pull(this, options);
    this.pulls.push(pull);
    await pull.announceOpening();
    return pull;
  }

  /** Waits for the first pull request that this has not yet returned. */
  nextPull(): Promise<Pull> {
    const index = this.#pullsSeen++;
    const comments = () => this.issues.flatMap((issue) => issue.comments.map(({ body }) => body)).join('\n---\n');
    return this.hub.until(
      () => this.pulls[index],
      () => `a pull request in ${this.fullName}. The comments so far:\n${comments()}`,
    );
  }

  /** A person's push. A new branch starts from the default branch. Resolves to the commit's hash. */
  async commit(
    branch: string,
    files: Files,
    { as = MAINTAINER, message = 'Change files' }: As & { message?: string } = {},
  ) {
    const parent = this.git.resolve(`refs/heads/${branch}`) ?? this.git.resolve('HEAD');
    const commit = this.#writeCommit(parent, files, message, as);
    await this.moveRef(`refs/heads/${branch}`, commit, as);
    return commit;
  }

  /** A person merges `from` into `branch`, and resolves any conflict with `files`. */
  async mergeInto(branch: string, from: string, files: Files = {}, { as = MAINTAINER }: As = {}): Promise<string> {
    const parents = [branch, from].map((name) => this.tip(`refs/heads/${name}`));
    const tree = this.git.writeTree(this.git.markedTree(parents), entriesOf(files));
    const commit = this.git.writeCommit({ tree, parents, message: `Merge ${from}\n`, author: this.identity(as) });
    await this.moveRef(`refs/heads/${branch}`, commit, as);
    return commit;
  }

  /** The App loses this repository, and keeps its owner's others. */
  removeApp(): Promise<void> {
    this.isInstalled = false;
    return this.hub.webhooks.emit('installation_repositories', {
      action: 'removed',
      installation: { id: this.installationId },
      repositories_added: [],
      repositories_removed: [{ id: this.id, name: this.name, full_name: this.fullName, private: true }],
      sender: userJson(this.hub, MAINTAINER),
    });
  }

  deleteBranch(branch: string, { as = MAINTAINER }: As = {}): Promise<void> {
    return this.moveRef(`refs/heads/${branch}`, NO_COMMIT, as);
  }

  file(ref: string, path: string): string | undefined {
    const blob = this.git.ask(['rev-parse', '--verify', `${ref}:${path}`]);
    return blob && this.git.bytes(['cat-file', 'blob', blob]).toString();
  }

  branches(): string[] {
    return this.git.lines(['for-each-ref', '--format=%(refname:lstrip=2)', 'refs/heads']);
  }

  /** An installation token for this repository alone, for tests that leave out the App's authentication. */
  token(): string {
    return this.hub.app.mint(this.installationId, undefined, [this.id]).value;
  }

  tip(ref: string): string {
    return this.git.resolve(ref) ?? NO_COMMIT;
  }

  identity(login: string): Identity {
    return { name: login, email: `${this.hub.userId(login)}+${login}@users.noreply.github.com` };
  }

  moveRef(ref: string, after: string, sender: string): Promise<void> {
    const before = this.tip(ref);
    this.git.run(['update-ref', ref, after]);
    return this.announcePush({ ref, before, after }, sender);
  }

  async announcePush(update: RefUpdate, sender: string): Promise<void> {
    if (update.before === update.after || !/^refs\/(heads|tags)\//.test(update.ref)) return;
    const followers = this.pulls.filter(({ state, head }) => state === 'open' && `refs/heads/${head}` === update.ref);
    await Promise.all([
      this.emit('push', sender, pushJson(this, update, sender)),
      ...followers.map((pull) => pull.follow(update, sender)),
    ]);
  }

  async emit(event: string, sender: string, fields: object): Promise<void> {
    if (!this.isInstalled || !this.hub.app.installations.some(({ id }) => id === this.installationId)) return;
    await this.hub.webhooks.emit(event, {
      ...fields,
      repository: repositoryJson(this),
      sender: userJson(this.hub, sender),
      installation: { id: this.installationId },
    });
  }

  #initialise({ from, files }: NewRepository): void {
    const ref = `refs/heads/${this.defaultBranch}`;
    this.git.run(['init', '--bare', '--template=', `--initial-branch=${this.defaultBranch}`]);
    this.git.run(['config', 'uploadpack.allowAnySHA1InWant', 'true']);
    this.git.run(['config', 'uploadpack.allowFilter', 'true']);
    this.git.run(['config', 'receive.hideRefs', 'refs/pull']);
    this.git.run(['config', 'receive.autogc', 'false']);
    mkdirSync(join(this.gitDir, 'hooks'));
    writeFileSync(join(this.gitDir, 'hooks/pre-receive'), PRE_RECEIVE_HOOK, { mode: 0o755 });
    if (from) {
      const commit = execFileSync('git', ['rev-parse', from.commit ?? 'HEAD'], { cwd: from.gitDir, env: GIT_ENV });
      this.git.run(['fetch', '--update-shallow', '--no-tags', from.gitDir, `${commit.toString().trim()}:${ref}`]);
    }
    if (files) this.git.run(['update-ref', ref, this.#writeCommit(this.git.resolve(ref), files, 'Start', MAINTAINER)]);
  }

  #writeCommit(parent: string | undefined, files: Files, message: string, author: string): string {
    const tree = this.git.writeTree(parent, entriesOf(files));
    const parents = parent ? [parent] : [];
    return this.git.writeCommit({ tree, parents, message: `${message}\n`, author: this.identity(author) });
  }
}
