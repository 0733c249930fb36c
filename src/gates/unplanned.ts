import { whyItFailed } from '../workspace/environment/test-results/failures.ts';
import { type Baseline, measureBaseline, requireTestsRun } from './checks/baseline.ts';
import { proveChecks } from './checks/checks.ts';
import { commandOf, isBuild } from './checks/order.ts';
import { planChecks } from './checks/plan.ts';
import type { GateResult } from './proof/results.ts';
import { howItFailed, inCheckout, type Run, withRetry } from './runtime/commands.ts';
import { type GateContext, testMatcher } from './runtime/context.ts';
import { runGate, Unmet } from './runtime/run-gate.ts';
import { compare, namesOf, newFailuresIn, type Tally } from './runtime/tally.ts';
import { refuseSkips } from './runtime/test-runs.ts';
import { code, codes } from './runtime/words.ts';

/** What the run shows of the tests, when it fails because of them. */
function failureIn(run: Run, before: Tally | undefined): string | undefined {
  const verdict = compare(run, before);
  const why = run.passed ? undefined : whyItFailed(run);
  if (verdict === 'unknown') throw new Unmet(`${code(run.command)} fails on the base anyway, and names no tests.`);
  if (verdict !== 'worse' || why === 'no-tests') return undefined;
  if (why === 'timeout' || why === 'missing-command')
    throw new Unmet(`${code(run.command)} ${howItFailed(run)} on the base, which shows nothing.`);
  const failing = namesOf(newFailuresIn(run, before));
  const how = why === 'compile-error' ? ' The failure is a compile error, not a failed assertion.' : '';
  return `The change’s tests fail on the base${failing.length > 0 ? `: ${codes(failing)}` : ''}.${how}`;
}

/** Runs the test checks on the base, with the change's test files and nothing else of it. */
function proveTestsFail(context: GateContext, tree: string, baseline: Baseline): Promise<GateResult> {
  const { repository, base } = context;
  return runGate(context, 'red', async (gate) => {
    const isTest = await testMatcher(context);
    const changed = (await repository.changes(base, tree)).filter(({ path }) => isTest(path));
    if (changed.every(({ status }) => status === 'deleted'))
      throw new Unmet('The change adds no test file and alters none, so nothing shows that it is needed.');
    const paths = changed.map(({ path }) => path);
    const testsTree = await repository.overlay(base, tree, paths);
    const { planned } = await planChecks(context, { tree: testsTree, baseline }, (one) => one.isTest || isBuild(one));
    const last = planned.findLastIndex(({ check }) => check.isTest);
    if (last < 0) throw new Unmet('The base has no `test` check to run the new tests.');

    const failure = await inCheckout(context, { tree: testsTree }, async (shell) => {
      // Tests may need what an earlier check builds.
      for (const { check, before } of planned.slice(0, last + 1)) {
        const run = await withRetry(shell, commandOf(check), (first) => compare(first, before) !== 'worse');
        const found = check.isTest && failureIn(gate.show(run), before);
        if (found) return found;
        if (check.isTest) await refuseSkips(gate, { command: commandOf(check), tree: testsTree, baseline }, run);
      }
      return undefined;
    });
    if (failure) return failure;
    throw new Unmet(
      `The tests in ${codes(paths)} make no check fail on the base, so they do not show that the change is needed.`,
    );
  });
}

/** The gates that apply to a change that has no contract and no tester. */
export async function proveUnplanned(context: GateContext, tree: string): Promise<GateResult[]> {
  const baseline = await measureBaseline(context);
  requireTestsRun(context, baseline);
  const { result } = await proveChecks(context, { tree, baseline, plan: undefined, testsTree: context.base });
  return [result, await proveTestsFail(context, tree, baseline)];
}
