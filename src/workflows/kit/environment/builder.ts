import { stringify } from 'yaml';
import { z } from 'zod';
import { bash } from '../../../agent/tools/bash.ts';
import type { Tool } from '../../../agent/tools/tool.ts';
import { Recipe } from '../../../domain/config/recipe.ts';
import { testFilesAt } from '../../../gates/checks/dead-checks.ts';
import { summarise } from '../../../gates/proof/environment-summary.ts';
import { type GateContext, openCheckout, projectAt } from '../../../gates/runtime/context.ts';
import { chooseTools, toolsFrom } from '../../../workspace/environment/tools.ts';
import type { Preparation } from '../../../workspace/ports.ts';
import { section } from '../agents/describe.ts';
import { outline } from '../agents/repository-brief.ts';
import type { BuilderReport } from './role.ts';

export const BUILDER_ROUNDS = 3;

/** All that one round of the environment-builder is given. It holds nothing of the Story. */
export interface BuilderTask {
  round: number;
  brief: string;
  preparation: Preparation;
  extraTools: Tool[];
}

export type Builder = (task: BuilderTask) => Promise<BuilderReport>;

export interface Attempt {
  /** Why the environment does not hold. */
  fault: string;
  /** The found setup runs to its end. */
  isSetUp: boolean;
  refused?: Recipe;
}

const WithTools = bash.input.and(z.object({ tools: Recipe.shape.tools.unwrap() }));

function withTools(gateContext: GateContext, bare: Preparation): Tool<z.infer<typeof WithTools>> {
  return {
    name: 'with_tools',
    description:
      'Runs a command once in a fresh checkout that has these conda-forge packages as well, and on which no setup has run. Nothing is kept, so install and test in one command.',
    input: WithTools,
    async use({ tools, ...command }, context) {
      const preparation = { ...bare, tools: chooseTools(toolsFrom(tools, 'your call'), bare.tools) };
      const checkout = await openCheckout(gateContext, { tree: gateContext.base, preparation }, { isThrowaway: true });
      return bash.use(command, { ...context, checkout }).finally(() => checkout.close());
    },
  };
}

export async function taskForBuilder(gateContext: GateContext, round: number, attempt: Attempt): Promise<BuilderTask> {
  const { preparation } = await projectAt(gateContext, gateContext.base);
  const bare = { ...preparation, setup: [], services: [] };
  const { notRun, checks, ...found } = await summarise(gateContext, undefined);
  const commands = Object.entries(checks).map(([name, { base: _, ...check }]) => [name, check]);
  const fixed = Object.keys(Recipe.shape).filter(
    (key) => ['setup', 'checks', 'format', 'testPaths'].includes(key) && key in gateContext.config,
  );
  const state = attempt.isSetUp ? 'The found setup has run in your checkout.' : 'No setup has run in your checkout.';
  const parts = [
    section('files', outline(await gateContext.repository.listFiles(gateContext.base)), 20_000),
    section('found', stringify({ ...found, checks: Object.fromEntries(commands) }, { lineWidth: 0 })),
    section('recognised_test_files', outline(await testFilesAt(gateContext, gateContext.base)) || 'None.', 4000),
    section('steps_of_ci_not_taken_over', notRun.join('\n')),
    section('set_by_the_maintainers', fixed.length ? `You cannot change: ${fixed.join(', ')}.` : ''),
    section('your_last_recipe', attempt.refused && stringify(attempt.refused, { lineWidth: 0 })),
    section('fault', attempt.fault),
    `<task>\nReport a recipe under which this repository’s tests run. This is round ${round} of ${BUILDER_ROUNDS}. ${state}\n</task>`,
  ];
  return {
    round,
    brief: parts.filter(Boolean).join('\n\n'),
    preparation: attempt.isSetUp ? { ...preparation, services: [] } : bare,
    extraTools: [withTools(gateContext, bare)],
  };
}
