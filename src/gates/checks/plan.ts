import { posix } from 'node:path';
import { matcher } from '../../domain/globs.ts';
import { SetupFailure } from '../../workspace/checkout/setup-failure.ts';
import { type Check, isSameCheck } from '../../workspace/environment/checks.ts';
import { isRunnerConfig, namedLike, SETUP_INPUTS } from '../../workspace/environment/stacks/kit/paths.ts';
import type { Preparation } from '../../workspace/ports.ts';
import { changedPaths, type GateContext, projectAt, projectFor } from '../runtime/context.ts';
import { affectedTests, narrowCommand } from '../runtime/test-command.ts';
import { code, counted } from '../runtime/words.ts';
import { scriptsBehind } from './base-scripts.ts';
import { type BaseCheck, type Baseline, baseCheckOf, gaveVerdict, runOnBase, standingOf } from './baseline.ts';
import { isUnder, testFilesAt } from './dead-checks.ts';
import { inOrder, isBuild } from './order.ts';

export const isLintConfig: (path: string) => boolean = namedLike([
  '{.eslintrc,.eslintrc.*,.eslintignore,eslint.config.*,biome.json,biome.jsonc,tsconfig.json,.prettierignore}',
  '{ruff.toml,.ruff.toml,.flake8,mypy.ini,.mypy.ini,.golangci.*,clippy.toml,.clippy.toml,checkstyle.xml}',
]);
const isSetupInput = matcher(SETUP_INPUTS);

export interface Planned {
  check: Check;
  /** Absent for a check that the base does not have, which must then pass. */
  before?: BaseCheck;
  /** It runs a part of a slow suite, and `before` ran those of its files that the base has. */
  isNarrowed?: boolean;
}

export interface CheckPlan {
  /** In the order in which they run. */
  planned: Planned[];
  /** The base's checks that gave a verdict, those that the change removes among them. */
  onBase: BaseCheck[];
  /** What the base is set up with for this change. */
  preparation: Preparation;
  notProved: string[];
}

/** Runs `wanted` on the base, after those `known` builds that they may need. */
async function measure(
  context: GateContext,
  wanted: Check[],
  known: BaseCheck[],
  preparation: Preparation,
): Promise<BaseCheck[]> {
  if (wanted.length === 0) return [];
  const mayNeedBuild = wanted.some((check) => check.isTest || isBuild(check));
  const builds = known.filter((check) => mayNeedBuild && isBuild(check) && gaveVerdict(check));
  try {
    const runs = await runOnBase(context, [...builds, ...wanted], preparation);
    return await Promise.all(
      runs.filter(({ check }) => wanted.includes(check)).map((ran) => baseCheckOf(context, ran)),
    );
  } catch (error) {
    // The change may be what mends that package's setup. Its checks then count as new, and must pass.
    if (error instanceof SetupFailure) return [];
    throw error;
  }
}

/** The base's version of `check`, whose command or name the change may have altered. */
function counterpart(check: Check, checks: Check[], onBase: BaseCheck[]): BaseCheck | undefined {
  const isTaken = (before: Check): boolean => checks.some((other) => isSameCheck(other, before));
  return (
    onBase.find((before) => isSameCheck(check, before)) ??
    onBase.find((before) => before.name === check.name && !isTaken(before))
  );
}

async function mayRevive(context: GateContext, tree: string, check: Check, changed: string[]): Promise<boolean> {
  const scripts = await scriptsBehind(context, tree, check);
  const isCalled = (path: string): boolean => scripts.some((text) => text.includes(posix.relative(check.cwd, path)));
  const decides = [isSetupInput, isRunnerConfig, isLintConfig, isCalled];
  if (changed.some((path) => decides.some((matches) => matches(path)))) return true;
  const hasTests = async (at: string): Promise<boolean> =>
    (await testFilesAt(context, at)).some((path) => isUnder(check, path));
  return check.isTest && !(await hasTests(context.base)) && hasTests(tree);
}

/** Puts in place of a slow suite the tests that the change can affect. */
async function planNarrowed(
  context: GateContext,
  tree: string,
  plan: CheckPlan,
  slow: Check & { why: string },
): Promise<void> {
  const { why } = slow;
  const files = (await affectedTests(context, tree)).filter((path) => isUnder(slow, path));
  const old = await context.repository.entries(context.base);
  const checkOf = async (at: string, paths: string[]): Promise<Check[]> => {
    const run = await narrowCommand(context, at, paths);
    return run ? [{ name: slow.name, run, cwd: '.', isTest: true }] : [];
  };
  const [check] = await checkOf(tree, files);
  const leaveOut = (reason: string): void =>
    void plan.notProved.push(`The check ${code(slow.name)} was not run. ${why} ${reason}`);
  if (!check) return leaveOut('No test that the change can affect could be singled out.');
  if (!plan.planned.some((other) => isSameCheck(other.check, check))) {
    const onBase = files.filter((path) => old.has(path));
    const [before] = await measure(context, await checkOf(context.base, onBase), plan.onBase, plan.preparation);
    if (before && standingOf(before) === 'slow') return leaveOut('Nor do the tests that the change can affect.');
    plan.planned.push({ check, before, isNarrowed: true });
    if (before && gaveVerdict(before)) plan.onBase.push(before);
  }
  plan.notProved.push(
    `The check ${code(slow.name)} ran only the tests that the change can affect, in ${counted(files.length, 'file')}. ${why} A regression in any other test would not be seen.`,
  );
}

/** Which of `tree`'s checks are worth running, and what each is compared with. */
export async function planChecks(
  context: GateContext,
  { tree, baseline }: { tree: string; baseline: Baseline },
  isWanted: (check: Check) => boolean = () => true,
): Promise<CheckPlan> {
  const changed = await changedPaths(context, context.base, tree);
  const { checks: baseChecks, preparation } = await projectFor(context, context.base, changed);
  const files = await context.repository.listFiles(tree);
  const isThere = (check: Check): boolean => !!context.config.checks || files.some((path) => isUnder(check, path));
  const needed = baseChecks.filter((check) => isWanted(check) && isThere(check));
  const known = needed.flatMap((check) => {
    const before = baseline.checks.find((other) => isSameCheck(check, other));
    return before ? [{ ...before, ...check }] : [];
  });
  // The baseline lacks the checks of any other package that the change touches.
  const lacking = needed.filter((check) => !known.some((other) => isSameCheck(check, other)));
  const measured = [...known, ...(await measure(context, lacking, known, preparation))];
  const all = inOrder(needed).flatMap((check) => measured.find((other) => isSameCheck(check, other)) ?? []);

  const plan: CheckPlan = { planned: [], onBase: all.filter(gaveVerdict), preparation, notProved: [] };
  const checks = inOrder((await projectAt(context, tree)).checks).filter(isWanted);
  for (const check of checks) {
    const before = counterpart(check, checks, all);
    const why = before?.why ?? '';
    if (!before || gaveVerdict(before)) plan.planned.push({ check, before });
    else if (standingOf(before) === 'slow') {
      if (check.isTest) await planNarrowed(context, tree, plan, { ...check, why });
      else plan.notProved.push(`The check ${code(check.name)} was not run. ${why}`);
    } else if (!isSameCheck(check, before) || (await mayRevive(context, tree, check, changed))) {
      plan.planned.push({ check, before });
    } else plan.notProved.push(`The check ${code(check.name)} cannot run on the base, so it shows nothing. ${why}`);
  }
  return plan;
}
