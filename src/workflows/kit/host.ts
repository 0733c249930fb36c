import type { Model } from '../../agent/model/model.ts';
import type { Prices } from '../../agent/model/prices.ts';
import type { CheckReport } from '../../domain/ci-failures.ts';
import type { Config } from '../../domain/config/config.ts';
import { Problem } from '../../domain/problem.ts';
import type { Store } from '../../engine/ports.ts';
import type { Activity, Run } from '../../engine/run.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import type { Workspace } from '../../workspace/ports.ts';
import type { Conversation, Where } from './state/conversation.ts';
import type { Gone, Source } from './state/source.ts';
import type { RegisteredCommand, Table } from './table.ts';

/** It ends the work, since nobody can answer a Handoff Document there. */
export class IssueGone extends Problem {
  readonly status = 410;
  readonly how: Gone;

  constructor(issue: number, how: Gone) {
    super(`Issue #${issue} was ${how}.`);
    this.how = how;
  }
}

export interface Branches {
  defaultBranch: string;
  heads: Map<string, string>;
}

export interface Pushed {
  /** What the branch now has, which may be a signed copy with the same tree. */
  head: string;
  warning?: string;
}

/** Where a run's repository lives: on GitHub, or in a local folder. */
export interface Host {
  repository: Repository;
  workspace: Workspace;
  /** Who commits. */
  author: { name: string; email: string };
  /** Fetches, and says what is there. */
  branches(): Promise<Branches>;
  push(commit: string, branch: string): Promise<Pushed>;
  /** What was said on an issue or pull request. To have it in the briefs of some work, set its `hasUnread`. */
  conversation(where: Where, config: Config): Promise<Conversation>;
  /** Missing for a local repository, which has no issues or pull requests. */
  forge?: Forge;
}

export interface PullRequestDraft {
  branch: string;
  head: string;
  base: string;
  /** The open pull request that this revises. Its labels and reviewers are then left as people have them. */
  revises?: number;
  /** The issue whose edits it follows. */
  issue?: number | undefined;
  /** A person has asked again, so one that was closed with this very commit does not count. */
  mustBeOpen?: boolean;
  title: string;
  body: string;
  /** What we wrote last, by which our lines are told from people's in a description that has no mark. */
  earlierBody?: string | undefined;
  settings: Config['pullRequest'];
}

export interface Review {
  id: string;
  /** False for remarks, which wait for someone to ask for a revision. */
  asksForChanges: boolean;
  body: string;
  /** The id that it has as a message, if it holds a command. */
  message?: string;
  /** `thread` is the id of the thread's first comment. */
  comments: { id: number; message?: string; thread?: number; path: string; line: number | null; body: string }[];
}

/** A check run or a commit status of the repository's CI. */
export interface FailedCheck {
  id: string;
  name: string;
  /** It waits for a person to do something on its own page. */
  needsAction: boolean;
  report(): Promise<CheckReport>;
}

export interface PullRequestNews {
  state: 'open' | 'closed' | 'merged';
  /** GitHub's own idea of it, which can lag behind the branch. */
  head: string;
  base: string;
  /** The issues that its description said it closes, once it is no longer open. */
  closes?: number[];
  /** The reviews that stand, of those who may steer. */
  reviews: Review[];
  title: string;
  /** No person has changed the title. */
  isOwnTitle: boolean;
  failedChecks: FailedCheck[];
}

/** A pull request, or the local branch that stands for one. */
export interface ProposedChange {
  head: string;
  /** Its own branch. */
  branch?: string;
  /** The branch that it would be merged into. */
  base: string;
  /** It comes from another repository, so its code is a stranger's. */
  isForeign: boolean;
  /** False for a person's pull request, whatever records it carries. */
  mayBeOurs: boolean;
}

export interface FoundIssue {
  number: number;
  isClosed: boolean;
  /** Closed as not planned or as a duplicate, or a pull request that was closed without a merge. */
  isDropped: boolean;
  hasOpenSubIssues: boolean;
  title: string;
  body: string;
}

/** Its texts are Markdown already. */
export interface ReviewDraft {
  key: string;
  head: string;
  body: string;
  comments: { path: string; startLine?: number; line: number; body: string }[];
}

export interface IssueDraft {
  /** `owner/name`. Unset: the run's own. */
  repository?: string | undefined;
  key: string;
  title: string;
  /** Markdown. */
  body: string;
  labels: string[];
}

export interface Forge {
  /** The name that a branch has now, if it was only renamed. */
  nameOfBranch(branch: string): Promise<string | undefined>;
  /** Throws `IssueGone`, as does all else that reads the issue. */
  requireIssue(issue: number): Promise<void>;
  /** Throws a `Problem` when a rule would refuse the branch. */
  checkRules(branch: string): Promise<void>;
  /**
   * The issue that has this `#number` or `owner/name#number`, or all whose titles this Story id leads.
   * One that was transferred, or whose repository was renamed, is found only with `followsMoves`.
   */
  findIssues(reference: string, options?: { followsMoves: boolean }): Promise<FoundIssue[]>;
  /** Undoes the closing that the merge of this pull request brings. */
  reopen(issue: number, pullRequest: number): Promise<void>;
  /** The open pull requests whose descriptions say that they close the issue. */
  pullsClosing(issue: number): Promise<number[]>;
  /** The unfinished issues that GitHub's own dependencies name. */
  blockersOf(issue: number): Promise<string[]>;
  /** The issue as it now stands, or nothing when someone without write access has edited it. */
  refreeze(source: Source, config: Config): Promise<Source | undefined>;
  tick(issue: number, storyId: string, items: string[]): Promise<void>;
  ensurePullRequest(draft: PullRequestDraft): Promise<{ number: number; url: string; warnings: string[] }>;
  readPullRequest(number: number, config: Config): Promise<PullRequestNews>;
  /** The names of the checks that fail on a commit. */
  failingOn(commit: string): Promise<string[]>;
  /** One comment for each key, which is edited when its Markdown changes. */
  ensureComment(issue: number, key: string, body: string): Promise<void>;
  /** Brings its head into the mirror, from another repository too. */
  fetchPullRequest(number: number): Promise<ProposedChange>;
  ensureReply(pullRequest: number, comment: number, text: string): Promise<void>;
  /** Once for each key: where the `message` was written, or else on the issue or pull request. */
  sayOnce(number: number, key: string, text: string, message?: string): Promise<void>;
  /** Once for each key, and never an approval. A comment on a line outside the diff goes into the body. */
  ensureReview(pullRequest: number, review: ReviewDraft): Promise<void>;
  /** Once for each key. Throws a `Problem` where the App is not installed. */
  ensureIssue(issue: IssueDraft): Promise<{ number: number; url: string }>;
}

export interface Services {
  model: Model;
  prices: Prices;
  /** The operator's limits on what a repository may configure. */
  ceilings: Partial<Config['budget']>;
  /** The most that a run, with those below it, may keep in the store. */
  storeBytes: number;
  /** Where a person can open one of a run's blobs, when the App has a public address. */
  linkTo?(runId: string, blobName: string): string | undefined;
}

/** What a working phase is given. */
export interface PhaseContext extends Services {
  host: Host;
  store: Store;
  run: Run;
  table: Table;
  commands: readonly RegisteredCommand[];
  signal: AbortSignal;
  /** Counts usage on the run, even if the phase later fails or is stopped. */
  tally(key: string, counts: Record<string, number>): Promise<void>;
  /** Shows people the step in hand, until the next one or the phase's end. */
  noteActivity(activity: Activity): Promise<void>;
}
