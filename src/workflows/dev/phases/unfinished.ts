import { createHash } from 'node:crypto';
import { messageOf } from '../../../domain/problem.ts';
import { redact } from '../../../domain/secrets.ts';
import { asWhole } from '../../../engine/family.ts';
import type { Step } from '../../../engine/workflow.ts';
import type { PhaseContext } from '../../kit/host.ts';
import { runsOfTree } from '../../kit/limits/budget.ts';
import { around, type Working } from '../../kit/phase.ts';
import type { With } from '../../kit/state/work.ts';
import { gather } from '../../kit/trees.ts';
import { visibleTree } from '../../sprint/held-out.ts';
import { type SprintContext, sprintContext, sprintPhase } from '../../sprint/phase.ts';
import { leave, salvage } from '../../sprint/phases/hand-off.ts';
import { type Dev, taskOf, withDev, withNotice } from '../state.ts';
import { bugIssue, type Fault, faultNotice, filedBug, unfiledBug } from '../views/reports.ts';
import { withBuildersFiles } from './direct.ts';
import { takeIn } from './merge.ts';

/** Numbers, ids and quoted values differ between two cases of one cause. */
const causeOf = ({ step, error }: Fault): string =>
  createHash('sha256')
    .update(`${step} ${error.replace(/"[^"\n]*"|'[^'\n]*'|\S*\d\S*/g, '')}`)
    .digest('hex');

/** Files a fault of the machinery where `bugReports` says. Gives Markdown: the issue's address, or the report to paste. */
export async function reportBug({ host: { forge }, signal }: PhaseContext, work: Dev, fault: Fault): Promise<string> {
  const repository = work.config.bugReports;
  const issue = bugIssue(work, { ...fault, error: await redact(fault.error) }, await redact(taskOf(work)));
  if (!forge || !repository) return unfiledBug(issue);
  try {
    return filedBug((await forge.ensureIssue({ ...issue, repository, key: causeOf(fault), labels: ['bug'] })).url);
  } catch (error) {
    signal.throwIfAborted();
    return unfiledBug(issue, messageOf(error));
  }
}

/** On the way out nobody resolves a conflict, so its markers stay for a person to see. */
async function withArrived(context: SprintContext, before: Dev): Promise<Dev> {
  let work = withDev(before, { arrived: [] });
  for (const theirs of before.dev.arrived) ({ work } = await takeIn(context, work, theirs));
  return work;
}

async function salvaged(context: SprintContext, before: Dev): Promise<Dev> {
  const work = await withBuildersFiles(context, before);
  return { ...work, ...(work.contract && (await salvage(context, work))) };
}

/** For a phase that reports, or grants anew, what was spent. */
export const forWholeTree = <State, Next extends Step<unknown>>(phase: Working<State, Next>): Working<State, Next> =>
  around(phase, async (context, state: State) =>
    phase.perform({ ...context, run: asWhole(context.run, await runsOfTree(context)) }, state),
  );

/** The top pushes what its workstreams had done when they were stopped. */
export const leaveWithAll = around(leave, async (context, work: Dev) => {
  await gather(context, { commits: [work.base.commit], trees: [work.tree, work.testsTree] });
  return forWholeTree(leave).perform(context, await withArrived(sprintContext(context, work), work));
});

export const leaveToParent = sprintPhase(
  async (context, work: Dev) => ({ to: 'ended', state: await withArrived(context, await salvaged(context, work)) }),
  true,
);

export const handOffUnpushed = sprintPhase(async (context, before: Dev) => {
  const { repository, gateContext } = context;
  const work = await salvaged(context, before);
  const changes = await repository.changes(gateContext.base, await visibleTree(repository, work));
  return { to: 'escalated', state: { ...work, changes, notPushed: 'Only the merged work is pushed.' } };
}, true);

type Escalated = With<Dev, 'escalation'>;

/** A Handoff Document that is the machinery's own fault comes with a bug report. */
export const reportingBugs = <Next extends Step<unknown>>(
  handOff: Working<Escalated, Next>,
): Working<Escalated, Next> =>
  around(handOff, async (context, work: Escalated) => {
    const { kind, phase, reason, isUnexpected } = work.escalation;
    if (kind !== 'crashed' && !isUnexpected) return handOff.perform(context, work);
    const bug = await reportBug(context, work, { step: phase, error: reason });
    return handOff.perform(context, withNotice(work, faultNotice(phase, bug)));
  });
