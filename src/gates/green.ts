import { keepsBehaviour } from '../domain/contract.ts';
import { ranNoTests } from '../workspace/environment/test-results/failures.ts';
import { doubtsAboutDiff } from './diff-doubts.ts';
import { type Claim, testsIn, treesOf } from './proof/claim.ts';
import type { GateResult } from './proof/results.ts';
import { type NewTests, passesButForOldTests } from './red/new-tests.ts';
import { visibleTests } from './red/red.ts';
import { writtenTests } from './red/written-tests.ts';
import {
  type Command,
  howItFailed,
  inCheckout,
  limitAfter,
  type Run,
  runAlone,
  withRetry,
} from './runtime/commands.ts';
import { changedPaths, type GateContext, type Trees, testMatcher } from './runtime/context.ts';
import { type GateRun, runGate, Unmet } from './runtime/run-gate.ts';
import { failuresOf, namesOf } from './runtime/tally.ts';
import { requireOwnFailure, runNewTests } from './runtime/test-runs.ts';
import { code, codes, counted } from './runtime/words.ts';

/** How many times as long as the head the base must have been given, for its time-out to be a hang. */
const HANG_FACTOR = 3;

/** Red took a time-out for a failure. The base gets more time where the head shows that it had too little. */
async function confirmHang(gate: GateRun, claim: Claim, tests: NewTests, before: Trees, head: Run): Promise<void> {
  const { command } = tests;
  const hung = claim.red?.evidence.findLast(({ label, timedOut }) => label === command.label && timedOut);
  const needed = Math.max(head.durationMs, head.earlier?.durationMs ?? 0);
  if (!hung || needed * HANG_FACTOR <= hung.durationMs) return;
  const seconds = limitAfter(gate.context, needed);
  if (seconds * 1000 > hung.durationMs) {
    const longer = { ...command, label: `${command.label}, on the base with more time`, seconds };
    const again = gate.show(await runAlone(gate.context, before, longer));
    if (!again.timedOut) {
      gate.doubt(`The ${command.label} do not hang on the base: they are slow, and were judged with more time.`);
      return requireOwnFailure(gate, tests, again);
    }
    if (needed * HANG_FACTOR <= again.durationMs) return;
  }
  throw new Unmet(
    `The ${command.label} take ${counted(Math.ceil(needed / 1000), 'second')} with the change, so on the base they may be merely slow. Their time-out there is not red, and the tests are at fault.`,
  );
}

/** `before` is the same checkout without the implementation. */
export async function passesAfter(
  gate: GateRun,
  claim: Claim,
  command: Command,
  { before, after }: { before: Trees; after: Trees },
): Promise<Run> {
  const { context } = gate;
  const tests = { command, tree: before.tree, baseline: claim.baseline };
  const { run, holds } = await runNewTests(gate, after, tests);
  if (!holds) {
    const failing = namesOf(failuresOf(run));
    const names = failing.length ? ` Failing: ${codes(failing)}.` : '';
    throw new Unmet(`The ${command.label} do not pass: ${code(command.run)} ${howItFailed(run)}.${names}`);
  }
  await confirmHang(gate, claim, tests, before, run);
  if (run.earlier && !keepsBehaviour(claim.contract)) {
    // Red had one try, so the second try must be shown to need the change as well.
    const seconds = limitAfter(context, run.earlier.durationMs + run.durationMs);
    const onBase = await inCheckout(context, before, (shell) => withRetry(shell, { ...command, seconds }));
    if (onBase.passed || (await passesButForOldTests(context, tests, onBase))) {
      throw new Unmet(`The ${command.label} pass at a second try on the base too, so the tests are at fault.`);
    }
  }
  return run;
}

export function proveGreen(context: GateContext, claim: Claim): Promise<GateResult> {
  const { contract, plan, tree, testsTree } = claim;
  const tests = testsIn(plan);
  return runGate(context, 'green', async (gate) => {
    const written = await changedPaths(context, testsTree, tree);
    const touchedTests = plan ? written.filter(await testMatcher(context)) : [];
    if (touchedTests.length > 0) {
      const open = touchedTests.filter((path) => !tests?.heldOut.paths.includes(path));
      throw new Unmet(`Test files are not as the tester left them${open.length ? `: ${codes(open)}` : ''}.`);
    }
    const isTestersAlone = contract.type === 'test' && (await changedPaths(context, context.base, tree)).length > 0;
    if (written.length === 0 && !isTestersAlone) {
      throw new Unmet('The role that writes code changed nothing. Ignored and refused files do not count.');
    }
    gate.doubt(...(await doubtsAboutDiff(context, claim)));
    if (!tests) return 'The change is not empty. There are no new tests to run.';

    const before = { tree: (await treesOf(context, testsTree, plan)).visible };
    const after = { tree: (await treesOf(context, tree, plan)).visible };
    const run = await passesAfter(gate, claim, visibleTests(tests), { before, after });
    if (ranNoTests(run)) throw new Unmet(`${code(tests.command)} exits 0, but it ran no tests.`);
    // A command such as `a; b` has only its last part's exit code.
    const failed = await writtenTests(context, before.tree, failuresOf(run));
    if (failed.length > 0)
      throw new Unmet(`${code(tests.command)} exits 0 although tests fail: ${codes(namesOf(failed))}.`);
    return 'The visible tests pass, as the tester left them.';
  });
}
