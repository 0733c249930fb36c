import type { Role } from '../../agent/role.ts';
import type { Step } from '../../engine/workflow.ts';
import { section } from '../kit/agents/describe.ts';
import type { Forked } from '../kit/agents/fork-role.ts';
import type { PhaseContext } from '../kit/host.ts';
import { escalate, type Result, record, routeVerdict } from '../kit/loop.ts';
import { type AnyPhase, type Task, type WorkContext, type Working, workContext, working } from '../kit/phase.ts';
import { treeOf } from '../kit/state/work.ts';
import { type DynamicPhase, dynamic, type Table } from '../kit/table.ts';
import { gather } from '../kit/trees.ts';
import { earlierWork } from './earlier-work.ts';
import { conversationCensor, openRequest, publicTree, visibleTree } from './held-out.ts';
import { codePhase, phaseOrderOf } from './phase-order.ts';
import { describeChanges, withoutUndoing } from './revision/their-changes.ts';
import { type Sprint, type SprintPhase, withTestsSeen } from './state.ts';

export interface SprintContext extends WorkContext {
  /** The role gets the work without its held-out tests, unless it is on the tester's side. */
  fork<Report>(role: Role<Report>, task: Task<Report> & { seesHeldOut?: boolean }): Promise<Forked<Report>>;
}

export function sprintContext(context: PhaseContext, sprint: Sprint): SprintContext {
  const shared = workContext(context, sprint);
  return {
    ...shared,
    async fork(role, task) {
      const given = sprint.isCodeKept && task.seesHeldOut ? { ...sprint, tree: sprint.testsTree } : sprint;
      const visible = await visibleTree(shared.repository, given);
      const research = task.withStory && sprint.chain?.research?.summary;
      const sections = [
        section('research_report', research),
        section(
          'follow_up',
          task.seesHeldOut ? sprint.followUp?.request : await openRequest(shared.repository, sprint),
        ),
        section('changes_by_people', describeChanges(sprint.theirChanges)),
        ...(await earlierWork(shared, sprint, role, task.seesHeldOut === true)),
        ...(task.sections ?? []),
      ];
      // It may say how to work, which a contract does not.
      const withRequest = !sprint.request.workflow || (sprint.chain && !role.hasNoCheckout);
      const tree = task.seesHeldOut ? treeOf(given) : visible;
      const censor = task.seesHeldOut ? undefined : await conversationCensor(shared, sprint);
      const result = await shared.fork(role, { ...task, censor, withRequest, sections, visible, tree });
      return { ...result, ...withoutUndoing(result, role, sprint.theirChanges, sprint.followUp?.wish) };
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

/** A step whose phase depends on the table, the tier or the chain. */
export type Routed<State = Sprint> = Step<State, DynamicPhase | 'hand-off'>;

export const toPhase = <State>(phase: SprintPhase, state: State): Step<State, DynamicPhase> => ({
  to: dynamic(phase),
  state,
});

/** To the first phase after the contract. */
export const beginWork = (sprint: Sprint): Step<Sprint, DynamicPhase> =>
  toPhase(phaseOrderOf(sprint)[0] ?? 'tier', sprint);

export function route(context: { table: Table }, sprint: Sprint, phase: SprintPhase, result: Result): Routed {
  const step = routeVerdict(context, sprint, phase, result);
  // Also on the way in, since a fork that fails hands back no state.
  return [phase, step.to].includes(codePhase(sprint)) ? { ...step, state: withTestsSeen(step.state) } : step;
}

/** For failures that no further round may try to work around. */
export function escalateAtOnce(
  { table }: { table: Table },
  before: Sprint,
  phase: SprintPhase,
  kind: 'drift' | 'secrets',
  result: Result,
): Routed {
  const { work: sprint, round } = record(before, phase, result);
  const loop = table.loopOf(sprint, phase);
  const state = { ...sprint, feedback: { ...round, evidence: [], alarm: kind, loop } };
  const retryAt = loop?.back ?? phase;
  return escalate(state, { kind, phase, round: round.round, reason: result.summary, retryAt });
}
