import { asWhole } from '../../engine/family.ts';
import type { Phase, Step } from '../../engine/workflow.ts';
import type { PhaseContext } from '../kit/host.ts';
import { runsOfTree } from '../kit/limits/budget.ts';
import { around } from '../kit/phase.ts';
import type { Sprint } from '../sprint/state.ts';
import { type SprintContext, work } from '../sprint/work.ts';
import type { Dev } from './state.ts';

export type DevPhase = Phase<Dev, PhaseContext>;

/** A sprint's step, in a run that holds more than a sprint. */
export const within = (before: Dev, step: Step<Sprint>): Step<Dev> => ({
  ...step,
  state: { dev: before.dev, ...step.state },
});

export const devWork = (
  perform: (context: SprintContext, state: Dev) => Promise<Step<Dev>>,
  isLightweight = false,
): DevPhase => work((context, state) => perform(context, state as Dev), isLightweight) as DevPhase;

/** For a phase that reports, or grants anew, what was spent. */
export const forWholeTree = (phase: DevPhase | undefined): DevPhase =>
  around(phase, async (perform, context, state) =>
    perform({ ...context, run: asWhole(context.run, await runsOfTree(context)) }, state),
  );
