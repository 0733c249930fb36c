import { z } from 'zod';
import { Arguments, type Command } from '../../../domain/commands/commands.ts';
import { Conversation } from './conversation.ts';

/** A request for a revision, and the id of the message that made it. */
export const Ask = z.object({ text: z.string(), message: z.string() });
export type Ask = z.infer<typeof Ask>;

/** What a command asked for. */
export const Request = Arguments.extend({
  /** Unset: `/generate`. */
  workflow: z.object({ name: z.string() }).optional(),
  dryRun: z.boolean().default(false),
  /** In a local run: the checked-out change is a stranger's. */
  isFork: z.boolean().optional(),
  /** By `doctor --sprint`. It waits for no approval, and leaves nothing that could be merged unasked. */
  isCheckup: z.boolean().optional(),
  /** For `/revise` on a person's pull request. */
  asks: z.array(Ask).optional(),
  /** Of a question: the id of its message, and the first comment of its review thread. */
  askedIn: z.object({ message: z.string(), thread: z.int().optional() }).optional(),
  /** What a merge queue would merge, what that is on top of, and the checks to report it as. */
  mergeGroup: z.object({ head: z.string(), base: z.string(), checks: z.array(z.string()) }).optional(),
});
export type Request = z.infer<typeof Request>;

/** What a Story's run starts with. */
export function startOf(
  command: Extract<Command, { name: 'generate' | 'workflow' }>,
  askedIn?: Request['askedIn'],
): {
  request: Request;
  advice: string[];
} {
  const workflow = command.name === 'workflow' ? { name: command.workflow } : undefined;
  return { request: Request.parse({ ...command, workflow, askedIn }), advice: command.advice ? [command.advice] : [] };
}

/** The signs that a person wants done again what a ticket says is done. */
const Undone = z.object({
  /** The keys of the items whose boxes have been seen ticked. */
  wasTicked: z.array(z.string()).optional(),
  isReopened: z.boolean().optional(),
});
export type Undone = z.infer<typeof Undone>;

export const SubIssue = Undone.extend({
  number: z.int(),
  title: z.string(),
  body: z.string(),
  isClosed: z.boolean(),
  /** Closed without being done. */
  isDropped: z.boolean().optional(),
});

/** How an issue left its repository. Where we may not see it now, GitHub does not say which. */
export const Gone = z.enum(['transferred', 'deleted', 'transferred or deleted']);
export type Gone = z.infer<typeof Gone>;

/** The issue or Story file, frozen as it stood when it was authorised. */
export const Source = Undone.extend({
  issue: z.int().nullable(),
  /** `issue` is a pull request. */
  isPull: z.boolean().optional(),
  /** A Story file's place in the repository, when it has one. */
  path: z.string().optional(),
  /** Where a Story file is that is outside the repository. */
  outsidePath: z.string().optional(),
  title: z.string(),
  body: z.string(),
  frozenAt: z.number(),
  comments: Conversation.shape.comments,
  subIssues: z.array(SubIssue),
  /** Names of blobs of the Story's run. */
  images: z.array(z.string()),
  warnings: z.array(z.string()),
});
export type Source = z.infer<typeof Source>;
