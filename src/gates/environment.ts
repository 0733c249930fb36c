import { CONFIG_PATH } from '../domain/config/config.ts';
import type { Recipe } from '../domain/config/recipe.ts';
import { matcher } from '../domain/globs.ts';
import { Problem } from '../domain/problem.ts';
import { digest } from '../workspace/checkout/folders.ts';
import { isDoc, SETUP_INPUTS, TEST_SUPPORT } from '../workspace/environment/stacks/kit/paths.ts';
import { cannotFail } from './checks/base-scripts.ts';
import {
  type BaseCheck,
  type Baseline,
  gaveVerdict,
  measureBaseline,
  requireTestsRun,
  runsTests,
  standingOf,
} from './checks/baseline.ts';
import { testFilesAt } from './checks/dead-checks.ts';
import { commandOf } from './checks/order.ts';
import { inCheckout } from './runtime/commands.ts';
import { type GateContext, projectAt, testMatcher } from './runtime/context.ts';
import { compare } from './runtime/tally.ts';
import { code, codes } from './runtime/words.ts';

const DATA = /\.(txt|json|ya?ml|toml|xml|csv|tsv|lock|html?|css|svg|png|jpe?g|gif|webp|ico|pdf)$/i;
/** No language takes this for a program. */
const NOT_A_PROGRAM = ') ] } this file is broken on purpose, so its tests must fail " { [ (\n';

const isSupport = matcher([...SETUP_INPUTS, ...TEST_SUPPORT]);
const isInput = matcher([...SETUP_INPUTS, ...TEST_SUPPORT, CONFIG_PATH, '.github/workflows', '.devcontainer', '.*']);
const isCode = (path: string): boolean => !isDoc(path) && !DATA.test(path) && !/(^|\/)\./.test(path);

export const namesTests = ({ checks }: Baseline): boolean =>
  checks.some((check) => check.isTest && gaveVerdict(check) && check.passedTests + check.failedTests !== '');

/** The same for every base on which the same recipe should hold. */
export async function inputsOf({ repository, base }: GateContext): Promise<string> {
  const entries = [...(await repository.entries(base))];
  const inputs = entries.filter(([path]) => isInput(path) && !/^\.(agent-core|crucible)\//.test(path));
  return digest(inputs.map(([path, { id }]) => [path, id]));
}

/** Brings the tools, sets the base up and runs its checks. Throws a `Problem` unless its tests start and run. */
export async function proveEnvironment(context: GateContext, knownSlow: string[] = []): Promise<Baseline> {
  const baseline = await measureBaseline(context, knownSlow);
  requireTestsRun(context, baseline);
  return baseline;
}

/** Whether there may be tests although no check runs any: there are test files, or code of an unknown stack. */
export async function mayHideTests(context: GateContext): Promise<boolean> {
  const sources = (await context.repository.listFiles(context.base)).filter(isCode);
  const { stacks } = await projectAt(context, context.base);
  return sources.some(await testMatcher(context)) || (stacks.length === 0 && sources.length > 0);
}

async function noticesBrokenTests(context: GateContext, checks: BaseCheck[], testFiles: string[]): Promise<boolean> {
  const { repository, base } = context;
  const tree = await repository.withFiles(base, Object.fromEntries(testFiles.map((path) => [path, NOT_A_PROGRAM])));
  context.onStep?.('Checking that the tests can fail');
  return inCheckout(context, { tree, visible: base }, async (shell) => {
    for (const check of checks.slice(0, checks.findLastIndex(({ isTest }) => isTest) + 1)) {
      const run = await shell(commandOf(check));
      const isWorse = !gaveVerdict(check) || compare(run, check) === 'worse';
      if (check.isTest && !run.passed && !run.timedOut && isWorse) return true;
    }
    return false;
  });
}

/** Proves a recipe that nobody has vouched for: its tests run, and fail when their files are broken. */
export async function proveRecipe(unproved: GateContext, recipe: Recipe): Promise<Baseline> {
  const context = { ...unproved, recipe };
  const idle = Object.entries(recipe.checks ?? {}).filter(([, { run }]) => cannotFail(run));
  if (idle.length > 0) {
    throw new Problem(
      `${codes(idle.map(([name]) => name))} cannot fail. Give a command whose exit code is its result.`,
    );
  }
  const testFiles = (await testFilesAt(context, context.base)).filter((path) => !isSupport(path));
  const sources = (await context.repository.listFiles(context.base)).filter((path) => isCode(path) && !isSupport(path));
  if (recipe.testPaths && sources.every(await testMatcher(context))) {
    throw new Problem('With these `testPaths` every source file is a test. Name the tests alone.');
  }
  const baseline = await proveEnvironment(context);
  if (context.config.checks) return baseline;
  if (!runsTests(baseline))
    throw new Problem('The recipe runs no test. Give a check named `test` that runs the suite.');
  const alive = baseline.checks.filter((check) => gaveVerdict(check) || (check.isTest && standingOf(check) === 'slow'));
  const tests = alive.filter(({ isTest }) => isTest);
  if (testFiles.length === 0 && !recipe.checks) return baseline;
  if (testFiles.length === 0) throw new Problem('No file counts as a test. Name the test files under `testPaths`.');
  if (await noticesBrokenTests(context, alive, testFiles)) return baseline;
  throw new Problem(
    `${code(tests[0]?.run ?? '')} gives the same result when every test file is broken, so it runs no test or cannot fail. Give a command that builds and runs the tests, ends by itself, and exits with an error when one fails.`,
  );
}
