import { around } from '../../kit/phase.ts';
import { known } from '../../kit/state/work.ts';
import { gather } from '../../kit/trees.ts';
import { visibleTree } from '../../sprint/held-out.ts';
import { salvage } from '../../sprint/salvage.ts';
import { type SprintContext, sprintContext } from '../../sprint/work.ts';
import { reportBug } from '../bug-report.ts';
import { type DevPhase, devWork } from '../phase.ts';
import { type Dev, withDev, withNotice } from '../state.ts';
import { faultNotice } from '../views/notices.ts';
import { withBuildersFiles } from './direct.ts';
import { takeIn } from './merge.ts';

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

/** The top pushes what its workstreams had done when they were stopped. */
export const leaveWithAll = (leave: DevPhase | undefined): DevPhase =>
  around(leave, async (perform, context, work) => {
    await gather(context, { commits: [work.base.commit], trees: [work.tree, work.testsTree] });
    return perform(context, await withArrived(sprintContext(context, work), work));
  });

export const leaveToParent = devWork(
  async (context, work) => ({ to: 'ended', state: await withArrived(context, await salvaged(context, work)) }),
  true,
);

export const handOffUnpushed = devWork(async (context, before) => {
  const { repository, gateContext } = context;
  const work = await salvaged(context, before);
  const changes = await repository.changes(gateContext.base, await visibleTree(repository, work));
  return { to: 'escalated', state: { ...work, changes, notPushed: 'Only the merged work is pushed.' } };
}, true);

/** A Handoff Document that is the machinery's own fault comes with a bug report. */
export const reportingBugs = (handOff: DevPhase | undefined): DevPhase =>
  around(handOff, async (perform, context, work) => {
    const { kind, phase, reason } = known(work, 'escalation');
    if (kind !== 'crashed' && !reason.startsWith('An unexpected error')) return perform(context, work);
    return perform(
      context,
      withNotice(work, faultNotice(phase, await reportBug(context, work, { step: phase, error: reason }))),
    );
  });
