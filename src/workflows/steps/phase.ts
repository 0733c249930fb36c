import type { Step } from '../../engine/workflow.ts';
import { requireSandbox, wary } from '../kit/environment/untrusted.ts';
import { type AnyPhase, type WorkContext, type Working, workContext, working } from '../kit/phase.ts';
import type { SingleStep } from './state.ts';

/** A phase that checks out the change, which may be a stranger's. */
export const examining = <State extends SingleStep, Next extends Step<SingleStep, AnyPhase>>(
  perform: (context: WorkContext, step: State) => Promise<Next>,
): Working<State, Next> =>
  working(async (context, step: State) => {
    if (!step.isFork) return perform(context, step);
    requireSandbox(context.host.workspace);
    const host = { ...context.host, workspace: wary(context.host.workspace, step.base.commit) };
    return perform(workContext({ ...context, host }, step), step);
  });

export const ending = (step: SingleStep, report: string, isGood = true): Step<SingleStep, 'ended'> => ({
  to: 'ended',
  state: { ...step, report, outcome: isGood ? 'answered' : 'failed' },
});
