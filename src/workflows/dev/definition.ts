import { spell } from '../../domain/commands/commands.ts';
import type { Phase, Workflow } from '../../engine/workflow.ts';
import { framed, messageHandler } from '../kit/frame.ts';
import type { PhaseContext } from '../kit/host.ts';
import { bodyOf, isCommand } from '../kit/messages.ts';
import { toVersion2 } from '../kit/migrations.ts';
import { around } from '../kit/phase.ts';
import { known } from '../kit/state/work.ts';
import { sprintWorkflow } from '../sprint/definition.ts';
import type { Sprint } from '../sprint/state.ts';
import { sprintReplies } from '../sprint/state.ts';
import { type DevPhase, forWholeTree, within } from './phase.ts';
import { classify, directly } from './phases/classify.ts';
import { inquire, operate } from './phases/direct.ts';
import { dispatch, finished, workstreams } from './phases/dispatch.ts';
import { goalReview } from './phases/goal.ts';
import { merge, verifyMerge } from './phases/merge.ts';
import { handOffUnpushed, leaveToParent, leaveWithAll, reportingBugs } from './phases/unfinished.ts';
import { analyzer, investigator } from './roles/inquirers.ts';
import { Dev, isTop, withDev } from './state.ts';
import { workstreamSkipped, workstreamStatus } from './views/dev.ts';

// A sprint's phases pass on the fields that they do not know of.
const sprint = sprintWorkflow as unknown as Workflow<Dev, PhaseContext>;
const frame = framed({ name: 'frame', state: Dev, first: 'ended', phases: {} });

/** A new contract sets the work aside, a merge included. A budget is the whole tree's, so one reply grants it to all. */
function asking(phase: Phase<Sprint, PhaseContext> | undefined): DevPhase {
  if (phase?.kind !== 'wait') throw new Error('Only a phase that waits can ask');
  return {
    kind: 'wait',
    topicOf({ escalation }, message) {
      const body = bodyOf(message);
      return escalation?.kind === 'budget' && isCommand(body) && spell(body) === '/escalate retry'
        ? 'budget'
        : undefined;
    },
    onMessage(work, message, run) {
      const heard = phase.onMessage(work, message, run);
      if (!heard?.step) return heard && { ...heard, step: undefined };
      const isAfresh = !('dev' in heard.step.state);
      const kept = isAfresh ? withDev(work, { isMerging: false, arrived: [], review: undefined }) : work;
      const isLeftOut = !isTop(work) && heard.step.state.outcome === 'skipped';
      return { answer: isLeftOut ? workstreamSkipped(work) : heard.answer, step: within(kept, heard.step) };
    },
  };
}

/** Both the top and a workstream can split their task, and merge and prove what comes back. */
const splitting: Record<string, DevPhase> = {
  ...sprint.phases,
  classify,
  dispatch,
  workstreams,
  merge,
  'verify-local': verifyMerge('verify-local'),
  'verify-test': verifyMerge('verify-test'),
  approval: asking(sprintWorkflow.phases.approval),
  escalated: asking(sprintWorkflow.phases.escalated),
};

const top = framed<Dev>({
  name: 'dev',
  migrations: [toVersion2],
  state: Dev,
  first: 'classify',
  onMessage: sprint.onMessage,
  phases: {
    ...splitting,
    'goal-review': goalReview,
    // After a new contract or a person's push, the sprint's own course leads here.
    'untested-hunks': around(sprint.phases['untested-hunks'], async (perform, context, work) =>
      work.dev.review?.ruling === 'ACHIEVED' ? perform(context, work) : { to: 'goal-review', state: work },
    ),
    ship: forWholeTree(sprint.phases.ship),
    retry: forWholeTree(sprint.phases.retry),
    'hand-off': reportingBugs(forWholeTree(sprint.phases['hand-off'])),
    leave: leaveWithAll(forWholeTree(sprint.phases.leave)),
  },
});

const SHIPPING = ['identify', 'ship', 'open-pull', 'in-review', 'inspect', 'reprove', 'resume'];

/** It ends with its tree where a sprint would ship, and its base never moves. */
const workstream = framed<Dev>({
  name: 'workstream',
  migrations: [toVersion2],
  state: Dev,
  first: 'classify',
  onMessage: messageHandler<Dev>(workstreamStatus, sprintReplies),
  phases: {
    ...Object.fromEntries(Object.entries(splitting).filter(([name]) => !SHIPPING.includes(name))),
    classify: around(classify, async (perform, context, work) =>
      work.dev.isWhole ? directly(work, known(work.dev, 'kind')) : perform(context, work),
    ),
    // The ticket's branch may exist, as the top's. That is no obstacle to a workstream, which never pushes.
    tier: around(sprint.phases.tier, async (perform, context, work) => {
      const step = await perform(context, { ...work, pushed: work.base.commit });
      return { ...step, state: { ...step.state, pushed: undefined } };
    }),
    analyze: inquire(analyzer, 'Answer the question that is the Story’s task.'),
    investigate: inquire(investigator, 'Find out what the Story’s task asks.'),
    operate,
    'untested-hunks': { kind: 'work', isLightweight: true, perform: async (_context, work) => finished(work) },
    retry: forWholeTree(frame.phases.retry),
    'hand-off': reportingBugs(handOffUnpushed),
    leave: leaveToParent,
  },
});

export const devWorkflows: Workflow<unknown, PhaseContext>[] = [top, workstream];
