import { Problem } from '../../domain/problem.ts';
import type { Phase, Step } from '../../engine/workflow.ts';
import type { SingleStep } from './state.ts';
import type { Workspace } from '../../workspace/ports.ts';
import type { Tools } from '../kit/host.ts';
import { type WorkTools, working, workTools } from '../kit/phase.ts';

const wary = (workspace: Workspace): Workspace => ({
  sandboxed: workspace.sandboxed,
  provide: (tools, options) => workspace.provide(tools, options),
  tidy: () => workspace.tidy(),
  checkout: (request) => workspace.checkout({ ...request, isUntrusted: true }),
});

/** A phase that checks out the change, which may be a stranger's. */
export const examining = (
  perform: (tools: WorkTools, step: SingleStep) => Promise<Step<SingleStep>>,
): Phase<SingleStep, Tools> =>
  working<SingleStep>(async (tools, step) => {
    if (!step.isFork) return perform(tools, step);
    // Workers can differ, so the one that runs the code is the one to ask.
    if (!tools.host.workspace.sandboxed) {
      throw new Problem(
        'This pull request comes from a fork, and its code is never run without a sandbox. Ask the operator to unset `SPRINTWRIGHT_SANDBOX=none`.',
      );
    }
    const host = { ...tools.host, workspace: wary(tools.host.workspace) };
    return perform(workTools({ ...tools, host }, step), step);
  });

export const ending = (step: SingleStep, report: string, isGood = true): Step<SingleStep> => ({
  to: 'ended',
  state: { ...step, report, outcome: isGood ? 'answered' : 'failed' },
});
