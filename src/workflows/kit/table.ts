import { z } from 'zod';
import type { WorkflowCommand } from '../../domain/commands/commands.ts';

const DynamicPhase = z.string().brand<'DynamicPhase'>();

/** A phase that is picked at run time, from a stored run or from the table. The engine refuses one that is not there. */
export type DynamicPhase = z.infer<typeof DynamicPhase>;
export const dynamic = (phase: string): DynamicPhase => DynamicPhase.parse(phase);

/** What a run's own definition says of its phases. */
export interface Table<State = unknown> {
  /** It runs beside the main run of its issue or pull request. */
  isStep: boolean;
  actorOf(state: State, phase: string): string | undefined;
  nextOf(state: State, phase: string): DynamicPhase;
  loopOf(state: State, phase: string): { back: DynamicPhase; limit: number } | undefined;
}

/** A slash command that starts a workflow. */
export interface CommandRow extends Omit<WorkflowCommand, 'name'> {
  /** For `/sprint help`: what follows its name, and what it does. */
  usage?: string;
  does: string;
  /** Whether it looks at a pull request's change. */
  change?: 'needed' | 'optional';
  evenIfClosed?: boolean;
  /** It is answered where it was written, beside any others, and never waits for a person. */
  isQuestion?: boolean;
  /** Its work closes the issue, so an open pull request that does so already is pointed out first. */
  closesIssue?: boolean;
  /** What of the issue is its Story. Unset: the issue's own text. */
  reads?: 'sub-issues too' | 'nothing';
  /** The refusal, when it needs words and neither the command nor the issue has any. */
  ifEmpty?: string;
}

export interface RegisteredCommand extends CommandRow {
  name: string;
  workflow: string;
  isStep: boolean;
}
