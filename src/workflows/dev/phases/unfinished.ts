import { type Dev, withDev, withNotice } from '../state.ts';
import { known } from '../../kit/state/work.ts';
import { faultNotice } from '../views/notices.ts';
import { around } from '../../kit/phase.ts';
import { visibleTree } from '../../sprint/held-out.ts';
import { salvage } from '../../sprint/salvage.ts';
import { type SprintTools, sprintTools } from '../../sprint/work.ts';
import { gather } from '../../kit/trees.ts';
import { reportBug } from '../bug-report.ts';
import { takeIn } from './merge.ts';
import { type DevPhase, devWork } from '../phase.ts';

/** On the way out nobody resolves a conflict, so its markers stay for a person to see. */
async function withArrived(tools: SprintTools, before: Dev): Promise<Dev> {
  let work = withDev(before, { arrived: [] });
  for (const theirs of before.dev.arrived) ({ work } = await takeIn(tools, work, theirs));
  return work;
}

const salvaged = async (tools: SprintTools, work: Dev): Promise<Dev> => ({
  ...work,
  ...(work.contract && (await salvage(tools, work))),
});

/** The top pushes what its workstreams had done when they were stopped. */
export const leaveWithAll = (leave: DevPhase | undefined): DevPhase =>
  around(leave, async (perform, tools, work) => {
    await gather(tools, { commits: [work.base.commit], trees: [work.tree, work.testsTree] });
    return perform(tools, await withArrived(sprintTools(tools, work), work));
  });

export const leaveToParent = devWork(
  async (tools, work) => ({ to: 'ended', state: await withArrived(tools, await salvaged(tools, work)) }),
  true,
);

export const handOffUnpushed = devWork(async (tools, before) => {
  const { repository, bench } = tools;
  const work = await salvaged(tools, before);
  const changes = await repository.changes(bench.base, await visibleTree(repository, work));
  return { to: 'escalated', state: { ...work, changes, notPushed: 'Only the merged work is pushed.' } };
}, true);

/** A Handoff Document that is the machinery's own fault comes with a bug report. */
export const reportingBugs = (handOff: DevPhase | undefined): DevPhase =>
  around(handOff, async (perform, tools, work) => {
    const { kind, phase, reason } = known(work, 'escalation');
    if (kind !== 'crashed' && !reason.startsWith('An unexpected error')) return perform(tools, work);
    return perform(
      tools,
      withNotice(work, faultNotice(phase, await reportBug(tools, work, { step: phase, error: reason }))),
    );
  });
