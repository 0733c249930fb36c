import type { Phase, Step } from '../../engine/workflow.ts';
import { section } from '../kit/agents/section.ts';
import type { Role } from '../../agent/role.ts';
import type { Sprint } from './state.ts';
import { treeOf } from '../kit/state/work.ts';
import type { Forked } from '../kit/agents/fork-role.ts';
import type { Tools } from '../kit/host.ts';
import { type Task, type WorkTools, working, workTools } from '../kit/phase.ts';
import { gather } from '../kit/trees.ts';
import { openRequest, publicTree, visibleTree } from './held-out.ts';

export interface SprintTools extends WorkTools {
  /** The role gets the work without its held-out tests, unless it is on the tester's side. */
  fork<Report>(role: Role<Report>, task: Task<Report> & { seesHeldOut?: boolean }): Promise<Forked<Report>>;
}

export function sprintTools(tools: Tools, sprint: Sprint): SprintTools {
  const shared = workTools(tools, sprint);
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
      return shared.fork(role, { ...task, sections, visible, tree: task.seesHeldOut ? treeOf(sprint) : visible });
    },
  };
}

type Perform = (tools: SprintTools, sprint: Sprint) => Promise<Step<Sprint>>;

export const briefWork = (perform: Perform): Phase<Sprint, Tools> => work(perform, true);

export const work = (perform: Perform, isBrief = false): Phase<Sprint, Tools> =>
  working<Sprint>(
    async (tools, sprint) => {
      await gather(tools, { trees: [sprint.testsTree, sprint.draftTree] });
      return perform(sprintTools(tools, sprint), sprint);
    },
    { isBrief, shownOf: publicTree },
  );
