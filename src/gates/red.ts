import { type Contract, keepsBehaviour } from '../domain/contract.ts';
import { oneLine } from '../domain/text.ts';
import { ranNoTests, whyItFailed } from '../workspace/stacks/failures.ts';
import type { Bench, Trees } from './bench.ts';
import { testsIn, treesOf } from './claim.ts';
import { type Command, howItFailed, inCheckout, withRetry } from './commands.ts';
import { execCriteria } from './criteria.ts';
import { faultsOf, mayHaveNoTests } from './plan.ts';
import type { GateResult, TestPlan, Tests } from './proof.ts';
import { runGate, type Trial, Unmet } from './trial.ts';
import { code } from './words.ts';

export const visibleTests = ({ command }: Tests): Command => ({ label: 'visible tests', run: command });
export const heldOutTests = ({ heldOut }: Tests): Command => ({ label: 'held-out tests', run: heldOut.command });

const NO_TESTS = 'found no tests to run. Check its paths and the names of the tests.';

/** Returns whether the failure is one to compile. */
export async function failsBefore(trial: Trial, trees: Trees, command: Command): Promise<boolean> {
  const run = trial.show(await inCheckout(trial.bench, trees, (shell) => shell(command)));
  const subject = `The command of the ${command.label}, ${code(command.run)},`;
  if (run.passed && ranNoTests(run)) throw new Unmet(`${subject} ${NO_TESTS}`);
  if (run.passed) throw new Unmet(`${subject} already passes on the base. Write tests that only the change can pass.`);
  const why = whyItFailed(run);
  if (why === 'timeout') throw new Unmet(`${subject} ${howItFailed(run)}. A time-out is not red.`);
  if (why === 'no-tests') throw new Unmet(`${subject} ${NO_TESTS}`);
  if (why === 'missing-command') {
    throw new Unmet(`${subject} calls a program that is not installed. Use another, or add it to the manifest.`);
  }
  return why === 'compile-error';
}

export async function passesBefore(trial: Trial, trees: Trees, command: Command): Promise<void> {
  const run = trial.show(await inCheckout(trial.bench, trees, (shell) => withRetry(shell, command)));
  const subject = `The command of the ${command.label}, ${code(command.run)},`;
  if (ranNoTests(run)) throw new Unmet(`${subject} ${NO_TESTS}`);
  if (run.passed) return;
  throw new Unmet(
    `${subject} ${howItFailed(run)} on the base. This change keeps behaviour, so its tests must pass before it too.`,
  );
}

async function criterionStandsIn(trial: Trial, contract: Contract): Promise<string> {
  const { bench } = trial;
  for (const command of execCriteria(contract)) {
    const run = await inCheckout(bench, { tree: bench.base }, (shell) => withRetry(shell, command));
    if (run.passed || run.timedOut) continue;
    trial.show(run);
    return `${command.label} fails on the base, and stands for a failing test.`;
  }
  trial.doubt('No failing-before evidence exists: there are no new tests, and no `exec` criterion fails on the base.');
  return 'There are no new tests, and no `exec` criterion fails on the base.';
}

async function criteriaHoldBefore(trial: Trial, contract: Contract): Promise<string> {
  const { bench } = trial;
  if (contract.type !== 'refactor') throw new Unmet('Only a contract of type `refactor` can go without new tests.');
  for (const command of execCriteria(contract)) {
    const run = trial.show(await inCheckout(bench, { tree: bench.base }, (shell) => withRetry(shell, command)));
    if (run.passed) continue;
    throw new Unmet(
      `${command.label} ${howItFailed(run)} on the base. A refactoring's criteria must pass before it too.`,
    );
  }
  trial.doubt(
    'No new tests were written: behaviour is kept only as far as the existing tests and the `exec` criteria cover it.',
  );
  return 'No `exec` criterion fails on the base, as must be where behaviour is kept.';
}

export function proveRed(
  bench: Bench,
  { contract, plan, testsTree }: { contract: Contract; plan: TestPlan | undefined; testsTree: string },
): Promise<GateResult> {
  const tests = testsIn(plan);
  const result = runGate(bench, 'red', async (trial) => {
    if (plan?.kind === 'existing') return criteriaHoldBefore(trial, contract);
    if (plan?.kind === 'none') {
      if (!mayHaveNoTests(contract)) {
        throw new Unmet(
          '`no_tests` is only for risk `doc`, `rename` or `config`, or a contract with no `exec` criterion. Write tests for this one.',
        );
      }
      trial.doubt(`The tester wrote no tests. Its reason: ${oneLine(plan.reason)}`);
    }
    if (!tests) return criterionStandsIn(trial, contract);

    const faults = await faultsOf(bench, contract, tests, testsTree);
    if (faults.length > 0) throw new Unmet(faults.join(' '));
    const all = await treesOf(bench, testsTree, tests);
    if (keepsBehaviour(contract)) {
      await passesBefore(trial, { tree: all.visible }, visibleTests(tests));
      await passesBefore(trial, all, heldOutTests(tests));
      trial.doubt(
        `The type is ${code(contract.type)}, so the new tests pass before and after: they show that behaviour is kept, not that anything changed.`,
      );
      return 'The new tests pass on the base, as they must where behaviour is kept.';
    }
    const uncompiled = [
      await failsBefore(trial, { tree: all.visible }, visibleTests(tests)),
      await failsBefore(trial, all, heldOutTests(tests)),
    ];
    const label = uncompiled.includes(true) ? ' The failure is a compile error, not a failed assertion.' : '';
    return `The visible and the held-out tests fail on the base.${label}`;
  });
  return result.then((red) => (tests ? { ...red, sealed: true } : red));
}
