import { section } from '../agents/section.ts';
import { environmentBuilder } from './role.ts';
import type { Work } from '../state/work.ts';
import { forkRole } from '../agents/fork-role.ts';
import { budgetFor, type WorkTools } from '../phase.ts';
import type { Builder } from './builder.ts';
import { establishEnvironment } from './establish.ts';
import { keptIn } from './kept.ts';

const builderFor =
  (tools: WorkTools, work: Work): Builder =>
  async ({ round, brief, preparation, extraTools }) => {
    const tree = await tools.repository.treeOf(tools.bench.base);
    const advice = section('advice', work.setupAdvice?.join('\n\n'));
    const { report } = await forkRole(tools, tools.bench, {
      role: environmentBuilder,
      label: `round-${round}`,
      tree,
      visible: tree,
      preparation,
      extraTools,
      brief: async () => [{ type: 'text', text: [advice, brief].filter(Boolean).join('\n\n') }],
      budget: budgetFor(tools, work),
    });
    return report;
  };

/** Gives the work a proved environment and its baseline, before any other role is paid. */
export async function prepareEnvironment<State extends Work>(tools: WorkTools, work: State): Promise<State> {
  const kept = keptIn(tools.store, tools.run.group);
  return { ...work, ...(await establishEnvironment(tools.bench, { kept, builder: builderFor(tools, work) })) };
}
