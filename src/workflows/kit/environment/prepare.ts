import { section } from '../agents/describe.ts';
import { forkRole } from '../agents/fork-role.ts';
import { budgetFor, type WorkContext } from '../phase.ts';
import type { Work } from '../state/work.ts';
import type { Builder } from './builder.ts';
import { type Established, establishEnvironment } from './establish.ts';
import { type KeptEnvironments, keptIn } from './kept.ts';
import { environmentBuilder } from './role.ts';

const builderFor =
  (context: WorkContext, work: Work): Builder =>
  async ({ round, brief, preparation, extraTools }) => {
    const tree = await context.repository.treeOf(context.gateContext.base);
    const advice = section('advice', work.setupAdvice?.join('\n\n'));
    const { report } = await forkRole(context, context.gateContext, {
      role: environmentBuilder,
      label: `round-${round}`,
      tree,
      visible: tree,
      preparation,
      extraTools,
      brief: async () => [{ type: 'text', text: [advice, brief].filter(Boolean).join('\n\n') }],
      budget: budgetFor(context, work),
    });
    return report;
  };

/** What was found from a fork's files is never kept, since later work would run it with the operator's secrets. */
export function keptFor({ store, run }: WorkContext, { onHead }: Work): KeptEnvironments {
  const kept = keptIn(store, run.group);
  return onHead?.isFork ? { ...kept, keep: async () => {} } : kept;
}

/** Gives the work a proved environment and its baseline, before any other role is paid. */
export async function prepareEnvironment<State extends Work>(
  context: WorkContext,
  work: State,
): Promise<State & Established> {
  const kept = keptFor(context, work);
  return {
    ...work,
    ...(await establishEnvironment(context.gateContext, { kept, builder: builderFor(context, work) })),
  };
}
