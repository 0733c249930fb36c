import { Problem } from '../../../domain/problem.ts';
import { runsTests } from '../../../gates/checks/baseline.ts';
import { inputsOf } from '../../../gates/environment.ts';
import { openCheckout } from '../../../gates/runtime/context.ts';
import { runsSample } from '../../../gates/suite/sample.ts';
import { section } from '../agents/describe.ts';
import { forkRole } from '../agents/fork-role.ts';
import { budgetFor, type WorkContext } from '../phase.ts';
import type { Work } from '../state/work.ts';
import type { Builder } from './builder.ts';
import { type Established, establishEnvironment, tried } from './establish.ts';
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

/** Whether measuring the base would take long, and the environment is known to work without that. */
export async function canMeasureLater(context: WorkContext, work: Work): Promise<boolean> {
  const { gateContext } = context;
  const known = await keptFor(context, work).find(await inputsOf(gateContext));
  if (!known) return (await tried(gateContext, runsSample(gateContext))) === true;
  if (!known.isLong) return false;
  // Tools or set-up can fail on this worker although they once worked.
  const checkout = await tried(
    gateContext,
    openCheckout(gateContext, { tree: gateContext.base }, { isThrowaway: true }),
  );
  if (checkout instanceof Problem) return false;
  await checkout.close();
  return true;
}

/** Measures the base while a `role` works, unless that is done. The environment-builder waits for the role to end. */
export async function measureDuring<State extends Work, Result>(
  context: WorkContext,
  work: State,
  role: Promise<Result>,
): Promise<{ result: Result; work: State }> {
  if (work.baseline) return { result: await role, work };
  const needless = new AbortController();
  const gateContext = { ...context.gateContext, signal: AbortSignal.any([context.signal, needless.signal]) };
  const measuring = tried(gateContext, establishEnvironment(gateContext, { kept: keptFor(context, work) }));
  role.catch(() => needless.abort());
  await Promise.allSettled([role, measuring]);
  const [result, found] = [await role, await measuring];
  const isProved = !(found instanceof Problem) && runsTests(found.baseline);
  return { result, work: isProved ? { ...work, ...found } : await prepareEnvironment(context, work) };
}
