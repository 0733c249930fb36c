import { Problem } from '../../domain/problem.ts';
import type { Step } from '../../engine/workflow.ts';
import type { Workspace } from '../../workspace/ports.ts';
import { type AnyPhase, type WorkContext, type Working, workContext, working } from '../kit/phase.ts';
import type { SingleStep } from './state.ts';

const wary = (workspace: Workspace): Workspace => ({
  sandboxed: workspace.sandboxed,
  provide: (tools, options) => workspace.provide(tools, options),
  checkout: (request) => workspace.checkout({ ...request, isUntrusted: true }),
});

/** A phase that checks out the change, which may be a stranger's. */
export const examining = <State extends SingleStep, Next extends Step<SingleStep, AnyPhase>>(
  perform: (context: WorkContext, step: State) => Promise<Next>,
): Working<State, Next> =>
  working(async (context, step: State) => {
    if (!step.isFork) return perform(context, step);
    // Workers can differ, so the one that runs the code is the one to ask.
    if (!context.host.workspace.sandboxed) {
      throw new Problem(
        'This pull request comes from a fork, and its code is never run without a sandbox. Ask the operator to unset `SPRINTWRIGHT_SANDBOX=none`.',
      );
    }
    const host = { ...context.host, workspace: wary(context.host.workspace) };
    return perform(workContext({ ...context, host }, step), step);
  });

export const ending = (step: SingleStep, report: string, isGood = true): Step<SingleStep, 'ended'> => ({
  to: 'ended',
  state: { ...step, report, outcome: isGood ? 'answered' : 'failed' },
});
