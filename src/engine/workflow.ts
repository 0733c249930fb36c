import type { ZodType } from 'zod';
import type { Message, Run } from './run.ts';

export interface Step<State, To extends string = string> {
  to: To;
  state: State;
  /** The runs to start, when `to` is a phase that joins. */
  children?: { workflow: string; state: unknown }[];
}

/** What a run does about a message. It may answer it, move, keep it for later, or several of these. */
export interface MessageResult<State, To extends string = string> {
  answer?: string;
  step?: Step<State, To>;
  keep?: boolean;
}

export type Failure = { kind: 'threw'; error: unknown } | { kind: 'crashed'; times: number };

export type Phase<State, Context> =
  /** Lightweight work calls no model and runs no tests, so it need not queue behind work that does. */
  | { kind: 'work'; isLightweight?: boolean; perform(context: Context, state: State): Promise<Step<State>> }
  | {
      kind: 'wait';
      onMessage(state: State, message: Message, run: Run): MessageResult<State> | undefined;
      /** A reply serves all the runs of a family for which it has the same topic. */
      topicOf?(state: State, message: Message): string | undefined;
    }
  | {
      kind: 'join';
      joined(state: State, children: unknown[]): Step<State>;
      /** Such a message is for every child, and for the run itself once they have ended. */
      shares?(message: Message): boolean;
      /** The body of a message to share, when a child's end is news for the others. */
      newsOf?(child: unknown): unknown;
    }
  | { kind: 'end' };

export interface Workflow<State = unknown, Context = unknown> {
  name: string;
  state: ZodType<State>;
  first: string;
  phases: Record<string, Phase<State, Context>>;
  /** Entry n takes a stored run from version n + 1 to n + 2. */
  migrations: readonly ((run: Run) => Run)[];
  /** Gets the messages that no waiting phase took. */
  onMessage(state: State, message: Message, run: Run): MessageResult<State>;
  fail(state: State, phase: string, failure: Failure): Step<State>;
}

export const versionOf = (workflow: Pick<Workflow, 'migrations'>): number => workflow.migrations.length + 1;
