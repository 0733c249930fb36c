import { asWhole } from '../../engine/family.ts';
import type { Phase, Step } from '../../engine/workflow.ts';
import type { Dev } from './state.ts';
import type { Sprint } from '../sprint/state.ts';
import { runsOfTree } from '../kit/limits/budget.ts';
import type { Tools } from '../kit/host.ts';
import { around } from '../kit/phase.ts';
import { type SprintTools, work } from '../sprint/work.ts';

export type DevPhase = Phase<Dev, Tools>;

/** A sprint's step, in a run that holds more than a sprint. */
export const within = (before: Dev, step: Step<Sprint>): Step<Dev> => ({
  ...step,
  state: { dev: before.dev, ...step.state },
});

export const devWork = (perform: (tools: SprintTools, state: Dev) => Promise<Step<Dev>>, isBrief = false): DevPhase =>
  work((tools, state) => perform(tools, state as Dev), isBrief) as DevPhase;

/** For a phase that reports, or grants anew, what was spent. */
export const forWholeTree = (phase: DevPhase | undefined): DevPhase =>
  around(phase, async (perform, tools, state) =>
    perform({ ...tools, run: asWhole(tools.run, await runsOfTree(tools)) }, state),
  );
