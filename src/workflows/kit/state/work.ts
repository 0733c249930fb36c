import { z } from 'zod';
import { Config } from '../../../domain/config/config.ts';
import { Recipe } from '../../../domain/config/recipe.ts';
import { Contract } from '../../../domain/contract.ts';
import { Convention } from '../../../domain/conventions/convention.ts';
import { Story } from '../../../domain/story/story.ts';
import { Verdict } from '../../../domain/verdict.ts';
import { Baseline } from '../../../gates/checks/baseline.ts';
import { Evidence } from '../../../gates/proof/results.ts';
import type { Table } from '../table.ts';
import { Conversation } from './conversation.ts';
import { Gone, Request, Source } from './source.ts';

export const Escalation = z.object({
  /** Counts a run's Handoff Documents, so that each is a comment of its own. */
  number: z.int(),
  kind: z.enum(['rounds', 'blocked', 'budget', 'failed', 'crashed', 'drift', 'secrets', 'dependency', 'degraded']),
  phase: z.string(),
  round: z.int(),
  reason: z.string(),
  /** Where `/escalate retry` goes on. */
  retryAt: z.string(),
  /** Only a person's commit can help, so another try is not offered. */
  needsPush: z.boolean().optional(),
  /** The error was none that we foresaw, so it may be a fault of ours. */
  isUnexpected: z.boolean().optional(),
});
export type Escalation = z.infer<typeof Escalation>;

export const escalateReplies = (replies: Record<string, unknown>): string[] =>
  Object.entries(replies).flatMap(([reply, applies]) => (applies ? `/escalate ${reply}` : []));

export const list = <Item extends z.ZodType>(item: Item): z.ZodDefault<z.ZodArray<Item>> => z.array(item).default([]);

/** The Story that the work serves, with `met` as tickets and boxes have it. */
export const Assignment = Story.extend({
  id: z.string(),
  /** The issue that this Story is, or is a part of. */
  issue: z.int().nullable(),
  isPull: Source.shape.isPull,
  /** Nothing else of that issue is unfinished. */
  isLast: z.boolean(),
  specReference: z.string().nullable(),
  /** Its identity, where it is in a file. */
  keys: z.array(z.string()).optional(),
  /** The keys of that issue's items that are met although no tick shows it. */
  metUnticked: z.array(z.string()).optional(),
  finishedTickets: z.array(z.string()),
  comments: Source.shape.comments,
  images: Source.shape.images,
});
export type Assignment = z.infer<typeof Assignment>;

export const Round = Verdict.extend({
  phase: z.string(),
  round: z.int(),
  /** In merged work, the same for the rounds of one workstream. */
  stream: z.string().optional(),
  /** The run's visit that gave it. */
  visit: z.int().optional(),
});
export type Round = z.infer<typeof Round>;

/** Where a failed phase sends the work back to, and the failure that escalates instead. */
export const Loop = z.object({ back: z.string(), limit: z.int() });
export type Loop = z.infer<typeof Loop>;

export const Question = z.object({
  text: z.string(),
  /** The answer that `/sprint approve` gives. */
  recommended: z.string().optional(),
  /** Where the work goes on after `/sprint answer`, and after `/sprint approve` unless `approved` says otherwise. */
  back: z.string(),
  approved: z.string().optional(),
});
export type Question = z.infer<typeof Question>;

/** What the run of every workflow holds, and all that their shared parts know of it. */
export const Work = z.object({
  request: Request,
  story: Assignment,
  config: Config,
  base: z.object({ branch: z.string(), commit: z.string() }),
  /** Set for work on a person's pull request, which left its base branch at `start`. */
  onHead: z.object({ start: z.string(), isFork: z.boolean() }).optional(),
  warnings: list(z.string()),
  ids: z.object({ ticket: z.string(), sprint: z.string() }).optional(),
  /** Set with the baseline. */
  recipe: Recipe.optional(),
  baseline: Baseline.optional(),
  /** Set once it is agreed. */
  contract: Contract.optional(),
  branch: z.string().optional(),

  /** The base with all work so far, held-out tests included and records left out. */
  tree: z.string().optional(),
  summary: z.string().optional(),
  /** The model that wrote the code, or until there is any, the contract. */
  model: z.string().optional(),
  dropped: list(z.object({ role: z.string(), path: z.string(), reason: z.string() })),
  /** What the acceptance-tester looked at, as names of the run's blobs. */
  screenshots: list(z.string()),
  /** Signs that the work is going stale. */
  signs: list(z.string()),
  sandboxed: z.boolean().default(true),

  history: list(Round),
  failures: z.record(z.string(), z.int()).default({}),
  /** The verdict that sent the work back, for the role that takes it up. */
  feedback: Round.extend({
    evidence: list(Evidence),
    alarm: z.enum(['drift', 'secrets']).optional(),
    loop: Loop.optional(),
  }).optional(),
  /** Why a person was asked, for the phase that goes on with their answer. */
  asked: list(z.object({ phase: z.string(), text: z.string() })),
  advice: list(z.string()),
  /** What of the advice is about the environment. The builder gets no other, since that may tell of the Story. */
  setupAdvice: z.array(z.string()).optional(),
  /** What has been said since the Story was frozen. Every role gets it. */
  conversation: Conversation.optional(),
  /** A person has spoken, so the next phase that may call a role reads the conversation first. */
  hasUnread: z.boolean().optional(),
  /** How many notes there were when it was read. */
  notesRead: z.int().optional(),
  question: Question.optional(),
  answered: list(z.object({ question: z.string(), answer: z.string() })),
  /** How often a spent budget was granted again. */
  grants: z.int().default(0),
  spentAtGrant: z.object({ usd: z.number(), minutes: z.number() }).optional(),
  escalation: Escalation.optional(),
  escalations: z.int().default(0),

  /** The branch's head as we last wrote or took it up. */
  pushed: z.string().optional(),
  /** Files beside our records that a person changed on the branch, which our commits must keep. */
  theirRecords: z.array(z.string()).optional(),
  /** The keys of the lessons and notes in our last push. */
  pushedLessons: z.array(z.string()).optional(),
  /** Those that were on the branch when a person edited its lessons. We never write them again. */
  theirLessons: z.array(z.string()).optional(),
  /** Unfinished work as it was last handed off, and why it is not on the branch, when it is not. */
  changes: list(z.object({ path: z.string(), added: z.int(), removed: z.int() })),
  notPushed: z.string().optional(),
  /** The pull request's body, or the answer. */
  report: z.string().optional(),
  /** The body that the pull request still has, while a new one is on its way. */
  earlierReport: z.string().optional(),
  /** What the repository's checks said when they refused a title or a commit message. */
  statedRules: Convention.optional(),
  /** The pull request is not fit to merge as it is. */
  isDraft: z.boolean().optional(),
  pullRequest: z.object({ number: z.int(), url: z.string() }).optional(),
  /** Why it was stopped, when its issue is no longer there. */
  gone: Gone.optional(),
  /** How it ends, once that is known. */
  outcome: z
    .enum([
      'dry-run',
      'no-contract',
      'proposed',
      'answered',
      'merged',
      'closed',
      'skipped',
      'aborted',
      'stopped',
      'failed',
    ])
    .optional(),
});
export type Work = z.infer<typeof Work>;

/** A Story file with no id goes by its title alone. */
export const storyName = ({ id, title }: Pick<Assignment, 'id' | 'title'>): string =>
  id === title ? title : `${id}: ${title}`;

export type CommonPhase = 'hand-off' | 'escalated' | 'retry' | 'question' | 'leave' | 'ended';

/** The kit also gives these names a meaning, where a workflow has them. */
type KitPhase = CommonPhase | 'prepare' | 'contract' | 'red-test' | 'open-pull' | 'resume';

/** Compares a name that was stored as text with a workflow's own, so that a slip is a type error. */
export const isPhase = <Name extends string = KitPhase>(
  name: string | undefined,
  ...phases: NoInfer<Name>[]
): boolean => phases.some((phase) => phase === name);

export const roundsOf = ({ history }: Work, phase: string): number =>
  history.filter((round) => round.phase === phase).length;

/** The body that we last gave the pull request. */
export const describedAs = (work: Work): string | undefined => work.pullRequest && (work.earlierReport ?? work.report);

export const treeOf = (work: Work): string => work.tree ?? work.base.commit;

/** The command that asked for the work. */
export const commandOf = ({ request }: Pick<Work, 'request'>): string => `/${request.workflow?.name ?? 'generate'}`;

/** The commands that answer what any work is waiting for. */
export function workReplies({ question }: Work, phase: string, table?: Table): string[] {
  if (isPhase(phase, 'question')) return ['/sprint answer', ...(question?.recommended ? ['/sprint approve'] : [])];
  return isPhase(phase, 'escalated') ? escalateReplies({ retry: true, skip: !table?.isStep, abort: true }) : [];
}

/** By role: the model that gave its second opinion, and why, when that was a stand-in. */
export const Opinions = z
  .record(z.string(), z.object({ model: z.string(), standsInFor: z.string().nullish() }))
  .default({});
export type Opinions = z.infer<typeof Opinions>;

/** Work that can be committed: it has a title, a ticket and a branch. */
export type Pushable = With<Work, 'contract' | 'ids' | 'branch'>;

/** A state in which these optional fields are set. */
export type With<State, Key extends keyof State> = State & { [Field in Key]-?: NonNullable<State[Field]> };

const isSet = (value: unknown): boolean => value !== undefined && value !== null;

export const has = <State, Key extends keyof State>(state: State, ...keys: readonly Key[]): state is With<State, Key> =>
  keys.every((key) => isSet(state[key]));

export function requireFields<State, Key extends keyof State>(state: State, keys: readonly Key[]): With<State, Key> {
  const missing = keys.filter((key) => !isSet(state[key]));
  if (has(state, ...keys)) return state;
  throw new Error(`The run has no ${missing.join(' or ')} yet`);
}
