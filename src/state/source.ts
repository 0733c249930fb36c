import { z } from 'zod';
import { type Command, isStep, WorkflowName } from '../domain/commands.ts';
import { Tier } from '../domain/tier.ts';

/** What a command asked for. */
export const Request = z.object({
  /** Unset: `/generate`. */
  workflow: z.object({ name: WorkflowName, text: z.string() }).optional(),
  target: z.object({ kind: z.enum(['story', 'ticket']), id: z.string() }).optional(),
  dryRun: z.boolean(),
  forceTier: Tier.optional(),
  base: z.string().optional(),
  budgetUsd: z.number().optional(),
});
export type Request = z.infer<typeof Request>;

export function requestOf(command: Extract<Command, { name: 'generate' | 'workflow' }>): Request {
  if (command.name === 'generate') return Request.parse(command);
  return { workflow: { name: command.workflow, text: command.text }, dryRun: false };
}

/** How an issue left its repository. Where we may not see it now, GitHub does not say which. */
export const Gone = z.enum(['transferred', 'deleted', 'transferred or deleted']);
export type Gone = z.infer<typeof Gone>;

export const SubIssue = z.object({ number: z.int(), title: z.string(), body: z.string(), isClosed: z.boolean() });

/** The issue or Story file, frozen as it stood when it was authorised. */
export const Source = z.object({
  issue: z.int().nullable(),
  /** `issue` is a pull request. */
  isPull: z.boolean().optional(),
  /** A Story file's place in the repository, when it has one. */
  path: z.string().optional(),
  title: z.string(),
  body: z.string(),
  frozenAt: z.number(),
  comments: z.array(z.object({ author: z.string(), body: z.string() })),
  subIssues: z.array(SubIssue),
  /** Names of blobs of the Story's run. */
  images: z.array(z.string()),
  warnings: z.array(z.string()),
});
export type Source = z.infer<typeof Source>;

export const isStepRequest = ({ workflow }: Request): boolean => isStep(workflow?.name);
