import type { Service, SetupStep, Tool } from '../../ports.ts';
import type { DeclaredCheck } from '../declared.ts';

export interface CheckOutcome {
  fate: 'check';
  check: DeclaredCheck;
  /** Without its variables. */
  command: string;
  /** The same for commands that do the same work under other flags. */
  suite: string;
  /** Lower for the plainer, and the wider, of two commands with one `suite`. */
  weight: number;
  /** It reads what its job's tests wrote. */
  followsTests?: boolean;
}

export interface Refusal {
  fate: 'not run';
  /** Goes on from "it": `needs Docker`. */
  reason: string;
  /** What cannot run without it: the rest of its step, its job's later tests, or all the rest of its job. */
  stops?: 'step' | 'tests' | 'job';
  /** How well it explains why its job has no check left. */
  explains?: 'well' | 'nothing';
}

/** What becomes of a step, or of a part of one. */
export type Outcome =
  | CheckOutcome
  | Refusal
  | { fate: 'setup'; step: SetupStep; command: string }
  | { fate: 'tool'; tool: Tool; isToolchain?: boolean }
  | { fate: 'service'; service: Service }
  | { fate: 'formatter'; command: string }
  /** A whole sentence about a part that is not run. */
  | { fate: 'note'; text: string }
  /** `covered`: the stack's setup or another step does it. `skipped`: CI does not run it on a pull request. */
  | { fate: 'covered' | 'plumbing' | 'skipped'; nodeScripts?: 'run' | 'ignored' };

export interface StepFate {
  workflow: string;
  job: string;
  step: string;
  outcomes: Outcome[];
}

export interface JobFate {
  workflow: string;
  job: string;
  steps: StepFate[];
  /** Why none of it is run. */
  reason?: string;
  /** What is not run of its matrix. */
  otherEntries?: string;
}

export const refusal = (reason: string, stops?: Refusal['stops']): Refusal => ({ fate: 'not run', reason, stops });
export const mainCause = (reason: string, stops?: Refusal['stops']): Refusal => ({
  ...refusal(reason, stops),
  explains: 'well',
});
export const stopsTests = (outcome: Outcome): boolean =>
  outcome.fate === 'not run' && (outcome.stops === 'job' || outcome.stops === 'tests');
export const sideIssue = (reason: string): Refusal => ({ ...refusal(reason), explains: 'nothing' });

export const optionalTool = (name: string, version = '*'): Outcome => ({
  fate: 'tool',
  tool: { name, version, source: '', isOptional: true },
});

export const outcomesOf = (steps: Pick<StepFate, 'outcomes'>[]): Outcome[] => steps.flatMap(({ outcomes }) => outcomes);

export const checksOf = (steps: Pick<StepFate, 'outcomes'>[]): CheckOutcome[] =>
  outcomesOf(steps).filter((outcome) => outcome.fate === 'check');
