import { Problem } from '../../../domain/problem.ts';
import { slowIn } from '../../../gates/checks/baseline.ts';
import { type Bench, projectAt } from '../../../gates/runtime/context.ts';
import { inputsOf, proveEnvironment } from '../../../gates/environment.ts';
import { compare, numbersOf } from '../../../workspace/environment/toolchains/versions.ts';
import { type Established, tried } from './establish.ts';
import type { KeptEnvironments } from './kept.ts';

/** CI tests on several versions and we on one. Where new tests are skipped on ours, this moves to CI's newer ones. */
export async function withNewerTools(bench: Bench, kept: KeptEnvironments): Promise<Established | undefined> {
  const { tools } = (await projectAt(bench, bench.base)).preparation;
  const { used } = await bench.workspace.provide(tools, bench);
  const newer = tools.flatMap(({ name, version, isOptional }) => {
    const ours = used.find((tool) => tool.name === name);
    if (!ours || isOptional || name in (bench.config.tools ?? {})) return [];
    const isNewer = (other: string): boolean =>
      /^[\d.]+$/.test(other) && compare(numbersOf(other), numbersOf(ours.version), numbersOf(other).length) > 0;
    const versions = version.split('|').filter(isNewer);
    return versions.length > 0 ? [[name, versions.join('|')]] : [];
  });
  if (newer.length === 0) return undefined;
  const inputs = await inputsOf(bench);
  const recipe = { ...bench.recipe, tools: { ...bench.recipe?.tools, ...Object.fromEntries(newer) } };
  const baseline = await tried(bench, proveEnvironment({ ...bench, recipe }, (await kept.find(inputs))?.slow));
  if (baseline instanceof Problem) return undefined;
  await kept.keep({ inputs, recipe, slow: slowIn(baseline) });
  return { recipe, baseline };
}
