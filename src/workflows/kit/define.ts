import type { ZodType } from 'zod';
import type { Role } from '../../agent/role.ts';
import type { Message, Run } from '../../engine/run.ts';
import type { Failure, MessageResult, Phase, Step, Workflow } from '../../engine/workflow.ts';
import type { PhaseContext } from './host.ts';
import type { Joining, Waiting, Working } from './phase.ts';
import { requireFields, type With } from './state/work.ts';
import { type CommandRow, type DynamicPhase, dynamic, type RegisteredCommand, type Table } from './table.ts';
import type { Shown, WorkView } from './views/work.ts';

type ByState<State, Value> = Value | ((state: State, phase: string) => Value);

/** One phase. `Result` is the state that it hands on. */
interface Row<State, Result, Name extends string, Needs extends keyof State, To extends string> {
  run:
    | Working<With<State, Needs>, Step<Result, To>>
    | Waiting<State, Result, To>
    | Joining<State, Step<Result, To>>
    | { kind: 'end' };
  /** The optional fields that earlier phases have set. They are checked once, before its work begins. */
  needs?: readonly Needs[];
  /** The phases that it names itself. Any phase may also escalate, which leads to `hand-off`. */
  to?: readonly Name[];
  /** Where `routeVerdict` sends a pass, and where it sends a failure until there have been `limit` of them. */
  next?: ByState<State, Name>;
  back?: ByState<State, Name>;
  limit?: number;
  /** Who acts in it: one role, or else an `actor` in words. */
  role?: Role;
  actor?: ByState<State, string>;
}

type Listed<Own, Key extends string> = Own extends Record<Key, readonly (infer Item extends string)[]> ? Item : never;

/** Holds each row's function to the row's own `needs` and `to`, and those to the table's names. */
type Checked<State, Result, Rows> = {
  [Name in keyof Rows]: Row<
    State,
    Result,
    keyof Rows & string,
    Listed<Rows[Name], 'needs'> & keyof State,
    Listed<Rows[Name], 'to'> | (keyof Rows & 'hand-off') | DynamicPhase
  > &
    (Rows[Name] extends { back: unknown } ? { limit: number } : unknown);
};

interface Parts<State, Result, Name extends string> {
  first: Name;
  /** Gets the messages that no waiting phase took. */
  onMessage: (state: State, message: Message, run: Run<Name>, table: Table) => MessageResult<Result, Name>;
  fail: (state: State, phase: Name, failure: Failure) => Step<Result, Name>;
  /** Missing when another run speaks for it. */
  view?: (shown: Shown<State, Name>) => WorkView;
}

interface Definition<State, Kept, Rows> extends Pick<Workflow, 'name' | 'migrations'> {
  state: ZodType<State>;
  /** By the name after the slash. */
  commands?: Record<string, CommandRow>;
  isStep?: boolean;
  /** Its own fields, which the phases that it borrows from another workflow do not know of. */
  keeps?: readonly Kept[];
  phases: Rows;
}

export interface DefinedWorkflow<State = unknown> extends Workflow<State, PhaseContext>, Table<State> {
  commands: RegisteredCommand[];
  view(run: Run, descendants: Run[]): WorkView | undefined;
}

export function defineWorkflow<
  State extends object,
  const Rows extends Record<string, Row<State, Omit<State, Kept>, string, keyof State, string>>,
  Kept extends keyof State = never,
>(
  definition: Definition<State, Kept, Rows> &
    NoInfer<Parts<State, Omit<State, Kept>, keyof Rows & string> & { phases: Checked<State, Omit<State, Kept>, Rows> }>,
): DefinedWorkflow<State> {
  type Result = Omit<State, Kept>;
  const { name, state: schema, migrations, first, commands = {}, isStep = false, keeps = [] } = definition;
  type AnyRow = Row<State, Result, string, keyof State, string>;
  const rows: Record<string, AnyRow> = definition.phases;

  const isOwn = (phase: string): phase is keyof Rows & string => phase in rows;
  function own(phase: string): keyof Rows & string {
    if (isOwn(phase)) return phase;
    throw new Error(`The ${name} workflow has no phase ${phase}`);
  }
  const pick = (value: ByState<State, string> | undefined, state: State, phase: string): string | undefined =>
    typeof value === 'function' ? value(state, phase) : value;

  const table: Table<State> = {
    isStep,
    actorOf: (state, phase) => pick(rows[phase]?.actor, state, phase) ?? rows[phase]?.role?.name,
    nextOf(state, phase) {
      const next = pick(rows[phase]?.next, state, phase);
      if (!next) throw new Error(`The phase ${phase} of the ${name} workflow has no \`next\``);
      return dynamic(next);
    },
    loopOf(state, phase) {
      const [back, limit] = [pick(rows[phase]?.back, state, phase), rows[phase]?.limit];
      return back && limit ? { back: dynamic(back), limit } : undefined;
    },
  };

  const whole = (before: State, step: Step<Result>): Step<State> => ({
    ...step,
    state: schema.parse({ ...Object.fromEntries(keeps.map((key) => [key, before[key]])), ...step.state }),
  });
  const wholeResult = (before: State, { step, ...result }: MessageResult<Result>): MessageResult<State> =>
    step ? { ...result, step: whole(before, step) } : result;

  function phaseOf({ run: phase, needs = [] }: AnyRow): Phase<State, PhaseContext> {
    switch (phase.kind) {
      case 'work':
        return {
          ...phase,
          perform: async (context, state) => whole(state, await phase.perform(context, requireFields(state, needs))),
        };
      case 'wait':
        return {
          ...phase,
          onMessage(state, message, run) {
            const result = phase.onMessage(state, message, run, table);
            return result && wholeResult(state, result);
          },
        };
      case 'join':
        return { ...phase, joined: (state, children) => whole(state, phase.joined(state, children)) };
      case 'end':
        return phase;
    }
  }

  const named = (run: Run): Run<keyof Rows & string> => ({ ...run, phase: own(run.phase) });
  return {
    ...table,
    ...{ name, state: schema, migrations, first },
    commands: Object.entries(commands).map(([command, row]) => ({ ...row, name: command, workflow: name, isStep })),
    phases: Object.fromEntries(Object.entries(rows).map(([phase, row]) => [phase, phaseOf(row)])),
    onMessage: (state, message, run) => wholeResult(state, definition.onMessage(state, message, named(run), table)),
    fail: (state, phase, failure) => whole(state, definition.fail(state, own(phase), failure)),
    view: (run, descendants) =>
      definition.view?.({ run: named(run), state: schema.parse(run.state), table, descendants }),
  };
}
