import type { Role } from '../../agent/role.ts';
import type { Step } from '../../engine/workflow.ts';
import type { Forked } from '../kit/agents/fork-role.ts';
import { section } from '../kit/agents/section.ts';
import type { PhaseContext } from '../kit/host.ts';
import type { AnyPhase, Working } from '../kit/phase.ts';
import { type Task, type WorkContext, workContext, working } from '../kit/phase.ts';
import { treeOf } from '../kit/state/work.ts';
import { gather } from '../kit/trees.ts';
import { openRequest, publicTree, visibleTree } from './held-out.ts';
import type { Sprint } from './state.ts';

export interface SprintContext extends WorkContext {
  /** The role gets the work without its held-out tests, unless it is on the tester's side. */
  fork<Report>(role: Role<Report>, task: Task<Report> & { seesHeldOut?: boolean }): Promise<Forked<Report>>;
}

export function sprintContext(context: PhaseContext, sprint: Sprint): SprintContext {
  const shared = workContext(context, sprint);
  return {
    ...shared,
    async fork(role, task) {
      const visible = await visibleTree(shared.repository, sprint);
      const research = task.withStory && sprint.chain?.research?.summary;
      const sections = [
        section('research_report', research),
        section(
          'follow_up',
          task.seesHeldOut ? sprint.followUp?.request : await openRequest(shared.repository, sprint),
        ),
        ...(task.sections ?? []),
      ];
      // It may say how to work, which a contract does not.
      const withRequest = !sprint.request.workflow || (sprint.chain && !role.hasNoCheckout);
      const tree = task.seesHeldOut ? treeOf(sprint) : visible;
      return shared.fork(role, { ...task, withRequest, sections, visible, tree });
    },
  };
}

export const sprintPhase = <State extends Sprint, Next extends Step<Sprint, AnyPhase>>(
  perform: (context: SprintContext, sprint: State) => Promise<Next>,
  isLightweight = false,
): Working<State, Next> =>
  working(
    async (context, sprint: State): Promise<Next> => {
      await gather(context, { trees: [sprint.testsTree, sprint.draftTree] });
      return perform(sprintContext(context, sprint), sprint);
    },
    { isLightweight, shownOf: publicTree },
  );

export const lightweightPhase: typeof sprintPhase = (perform) => sprintPhase(perform, true);
