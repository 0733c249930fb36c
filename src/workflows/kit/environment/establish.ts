import { ForkFailure } from '../../../agent/failure.ts';
import { CONFIG_PATH } from '../../../domain/config/config.ts';
import type { Recipe } from '../../../domain/config/recipe.ts';
import { Problem } from '../../../domain/problem.ts';
import { oneLine } from '../../../domain/text/text.ts';
import { type Baseline, DeadTests, runsTests, slowIn, standingOf } from '../../../gates/checks/baseline.ts';
import { inputsOf, mayHideTests, namesTests, proveEnvironment, proveRecipe } from '../../../gates/environment.ts';
import { type GateContext, projectAt } from '../../../gates/runtime/context.ts';
import { isLong } from '../../../gates/suite/part.ts';
import { SetupFailure } from '../../../workspace/checkout/setup-failure.ts';
import { compare, numbersOf } from '../../../workspace/environment/toolchains/versions.ts';
import { type Attempt, BUILDER_ROUNDS, type Builder, taskForBuilder } from './builder.ts';
import type { KeptEnvironments } from './kept.ts';

export interface Established {
  recipe: Recipe;
  baseline: Baseline;
}

type Found = Established & { isBuilt?: boolean };

const NO_TEST_CHECK = 'No command that runs this repository’s tests was found.';

const hasLongSuite = (gateContext: GateContext, { checks }: Baseline): boolean =>
  checks.some(({ isTest, evidence }) => isTest && isLong(gateContext, evidence.durationMs));

/** A `Problem` as a value. An interruption is thrown on. */
export async function tried<T>(gateContext: GateContext, work: Promise<T>): Promise<T | Problem> {
  try {
    return await work;
  } catch (error) {
    if (error instanceof Problem && !gateContext.signal?.aborted) return error;
    throw error;
  }
}

/** What a person configured is theirs to mend, and so are a tool that cannot be had and an install that hangs. */
function isMendable({ config }: GateContext, fault: Problem): boolean {
  if (fault instanceof DeadTests) return !config.checks;
  if (!(fault instanceof SetupFailure) || fault.result.timedOut) return false;
  const services = Object.values(config.services).flatMap(({ run, ready }) => [run, ready]);
  return ![...(config.setup ?? []), ...services].includes(fault.command);
}

/** CI's test command may need what only CI has, or name no test, where the stack's own does well. That takes no model. */
async function withDefaultTests(gateContext: GateContext): Promise<Found | undefined> {
  const found = (await projectAt(gateContext, gateContext.base)).checks;
  const defaults = (await projectAt({ ...gateContext, ignoresDeclared: true }, gateContext.base)).checks;
  const untried = defaults.filter(({ isTest, run }) => isTest && !found.some((check) => check.run.includes(run)));
  if (untried.length === 0 || gateContext.config.checks) return undefined;
  const recipe = {
    checks: Object.fromEntries(untried.map(({ name, isTest: _, ...check }) => [`default ${name}`, check])),
  };
  const baseline = await tried(gateContext, proveEnvironment({ ...gateContext, recipe }));
  return baseline instanceof Problem || !namesTests(baseline) ? undefined : { recipe, baseline, isBuilt: true };
}

/** Our flag that names the tests can itself break a suite, such as one that reads its own command line. */
async function withoutOurFlags(gateContext: GateContext, { checks }: Baseline): Promise<Found | undefined> {
  const { unnamed, scopes } = await projectAt(gateContext, gateContext.base);
  const test = checks.find(({ name }) => name === 'test');
  if (!test || !unnamed.test || standingOf(test) !== 'fails' || test.failedTests !== '') return undefined;
  const recipe = { checks: { test: { run: unnamed.test, cwd: test.cwd, paths: scopes.test } } };
  const baseline = await tried(gateContext, proveEnvironment({ ...gateContext, recipe }));
  const holds = !(baseline instanceof Problem) && baseline.checks.some(({ name, passed }) => name === 'test' && passed);
  return holds ? { recipe, baseline, isBuilt: true } : undefined;
}

/** `untested` is the baseline of a repository in which all went well but no test check was found. */
async function build(gateContext: GateContext, builder: Builder, first: Attempt, untested?: Baseline): Promise<Found> {
  let attempt = first;
  for (let round = 1; ; round++) {
    gateContext.onStep?.(`The environment-builder is at work, round ${round} of ${BUILDER_ROUNDS}`);
    const {
      summary: _,
      no_tests: noTests,
      ...recipe
    } = await builder(await taskForBuilder(gateContext, round, attempt));
    if (noTests && untested && !untested.hasTestFiles) {
      return { recipe: {}, baseline: untested, isBuilt: true };
    }
    const baseline = await tried(gateContext, proveRecipe(gateContext, recipe));
    if (!(baseline instanceof Problem)) return { recipe, baseline, isBuilt: true };
    if (round === BUILDER_ROUNDS) {
      throw new Problem(
        `The environment-builder found no recipe that holds in ${BUILDER_ROUNDS} rounds. Give \`tools\`, \`setup\` and \`checks\` in \`${CONFIG_PATH}\`.\n\nWith its last one: ${baseline.message}`,
      );
    }
    const fault = `At first: ${first.fault}\n\nWith your last recipe: ${baseline.message}`;
    attempt = { ...first, fault, refused: recipe };
  }
}

/** Work can go on where no test is known to exist, so a builder that breaks down does not stop it there. */
async function lookForTests(gateContext: GateContext, builder: Builder, baseline: Baseline): Promise<Found> {
  try {
    return await build(gateContext, builder, { fault: NO_TEST_CHECK, isSetUp: true }, baseline);
  } catch (error) {
    if (!(error instanceof ForkFailure) || error.kind !== 'failed' || baseline.hasTestFiles) throw error;
    const warnings = [...baseline.warnings, `${NO_TEST_CHECK} ${oneLine(error.message)}`];
    return { recipe: {}, baseline: { ...baseline, warnings } };
  }
}

async function findEnvironment(gateContext: GateContext, builder: Builder | undefined): Promise<Found> {
  const found = await tried(gateContext, proveEnvironment(gateContext));
  if (!(found instanceof Problem)) {
    const plain = await withoutOurFlags(gateContext, found);
    if (plain) return plain;
    const isSlow = slowIn(found).length > 0;
    const named = runsTests(found) && !namesTests(found) && !isSlow && (await withDefaultTests(gateContext));
    if (named) return named;
    const isOpen = !runsTests(found) && !gateContext.config.checks && (await mayHideTests(gateContext));
    return builder && isOpen ? lookForTests(gateContext, builder, found) : { recipe: {}, baseline: found };
  }
  if (!isMendable(gateContext, found)) throw found;
  const mended = found instanceof DeadTests && (await withDefaultTests(gateContext));
  if (mended) return mended;
  if (!builder) throw found;
  return build(gateContext, builder, { fault: found.message, isSetUp: found instanceof DeadTests }).catch(
    (error: unknown) => {
      if (error instanceof ForkFailure) {
        error.message = `${found.message}\n\nThe environment-builder could not mend this: ${error.message}`;
      }
      throw error;
    },
  );
}

/** Finds the base's environment, proves it, and keeps it. Without a `builder` no model is called. */
export async function establishEnvironment(
  given: GateContext,
  { kept, builder }: { kept: KeptEnvironments; builder?: Builder | undefined },
): Promise<Established> {
  const gateContext = { ...given, recipe: undefined, optionalTools: undefined, ignoresDeclared: false };
  const inputs = await inputsOf(gateContext);
  const known = await kept.find(inputs);
  if (known) {
    const baseline = await tried(gateContext, proveEnvironment({ ...gateContext, recipe: known.recipe }, known.slow));
    // A repository that had no tests may have got its first.
    const holds = !(baseline instanceof Problem) && (runsTests(baseline) || !baseline.hasTestFiles);
    if (holds) {
      const [slow, isLong] = [slowIn(baseline), hasLongSuite(gateContext, baseline)];
      if (slow.length > known.slow.length || isLong !== !!known.isLong) await kept.keep({ ...known, slow, isLong });
      return { recipe: known.recipe, baseline };
    }
  }
  const { recipe, baseline, isBuilt } = await findEnvironment(gateContext, builder);
  const [slow, isLong] = [slowIn(baseline), hasLongSuite(gateContext, baseline)];
  // What code finds at once is found as quickly the next time.
  if (isBuilt || known || slow.length > 0 || isLong) await kept.keep({ inputs, recipe, slow, isLong });
  return { recipe, baseline };
}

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
