import { keepsBehaviour } from '../domain/contract.ts';
import { ranNoTests } from '../workspace/stacks/failures.ts';
import { type Bench, changedPaths, type Trees, testMatcher } from './bench.ts';
import { type Claim, testsIn, treesOf } from './claim.ts';
import { type Command, howItFailed, inCheckout, type Run, withRetry } from './commands.ts';
import { doubtsAboutDiff } from './diff-doubts.ts';
import type { GateResult } from './proof.ts';
import { visibleTests } from './red.ts';
import { failuresOf, namesOf } from './tally.ts';
import { runGate, type Trial, Unmet } from './trial.ts';
import { code, codes } from './words.ts';

/** `before` is the same checkout without the implementation. */
export async function passesAfter(
  trial: Trial,
  claim: Claim,
  command: Command,
  { before, after }: { before: Trees; after: Trees },
): Promise<Run> {
  const { bench } = trial;
  const run = trial.show(await inCheckout(bench, after, (shell) => withRetry(shell, command)));
  if (!run.passed) {
    const failing = namesOf(failuresOf(run));
    const names = failing.length ? ` Failing: ${codes(failing)}.` : '';
    throw new Unmet(`The ${command.label} do not pass: ${code(command.run)} ${howItFailed(run)}.${names}`);
  }
  if (run.earlier && !keepsBehaviour(claim.contract)) {
    // Red had one try, so the second try must be shown to need the change as well.
    const onBase = await inCheckout(bench, before, (shell) => withRetry(shell, command));
    if (onBase.passed) {
      throw new Unmet(`The ${command.label} pass at a second try on the base too, so the tests are at fault.`);
    }
  }
  return run;
}

export function proveGreen(bench: Bench, claim: Claim): Promise<GateResult> {
  const { contract, plan, tree, testsTree } = claim;
  const tests = testsIn(plan);
  return runGate(bench, 'green', async (trial) => {
    const written = await changedPaths(bench, testsTree, tree);
    const touchedTests = plan ? written.filter(await testMatcher(bench)) : [];
    if (touchedTests.length > 0) {
      const open = touchedTests.filter((path) => !tests?.heldOut.paths.includes(path));
      throw new Unmet(`Test files are not as the tester left them${open.length ? `: ${codes(open)}` : ''}.`);
    }
    const isTestersAlone = contract.type === 'test' && (await changedPaths(bench, bench.base, tree)).length > 0;
    if (written.length === 0 && !isTestersAlone) {
      throw new Unmet('The role that writes code changed nothing. Ignored and refused files do not count.');
    }
    trial.doubt(...(await doubtsAboutDiff(bench, claim)));
    if (!tests) return 'The change is not empty. There are no new tests to run.';

    const before = { tree: (await treesOf(bench, testsTree, plan)).visible };
    const after = { tree: (await treesOf(bench, tree, plan)).visible };
    const run = await passesAfter(trial, claim, visibleTests(tests), { before, after });
    if (ranNoTests(run)) throw new Unmet(`${code(tests.command)} exits 0, but it ran no tests.`);
    return 'The visible tests pass, as the tester left them.';
  });
}
