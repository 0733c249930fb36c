import { Problem } from '../../../domain/problem.ts';
import { slowIn } from '../../../gates/checks/baseline.ts';
import { inputsOf, proveEnvironment } from '../../../gates/environment.ts';
import { type GateContext, projectAt } from '../../../gates/runtime/context.ts';
import { compare, numbersOf } from '../../../workspace/environment/toolchains/versions.ts';
import { type Established, tried } from './establish.ts';
import type { KeptEnvironments } from './kept.ts';

/** CI tests on several versions and we on one. Where new tests are skipped on ours, this moves to CI's newer ones. */
export async function withNewerTools(
  gateContext: GateContext,
  kept: KeptEnvironments,
): Promise<Established | undefined> {
  const { tools } = (await projectAt(gateContext, gateContext.base)).preparation;
  const { used } = await gateContext.workspace.provide(tools, gateContext);
  const newer = tools.flatMap(({ name, version, isOptional }) => {
    const ours = used.find((tool) => tool.name === name);
    if (!ours || isOptional || name in (gateContext.config.tools ?? {})) return [];
    const isNewer = (other: string): boolean =>
      /^[\d.]+$/.test(other) && compare(numbersOf(other), numbersOf(ours.version), numbersOf(other).length) > 0;
    const versions = version.split('|').filter(isNewer);
    return versions.length > 0 ? [[name, versions.join('|')]] : [];
  });
  if (newer.length === 0) return undefined;
  const inputs = await inputsOf(gateContext);
  const recipe = { ...gateContext.recipe, tools: { ...gateContext.recipe?.tools, ...Object.fromEntries(newer) } };
  const baseline = await tried(
    gateContext,
    proveEnvironment({ ...gateContext, recipe }, (await kept.find(inputs))?.slow),
  );
  if (baseline instanceof Problem) return undefined;
  await kept.keep({ inputs, recipe, slow: slowIn(baseline) });
  return { recipe, baseline };
}
