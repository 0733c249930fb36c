import { type Contract, keepsBehaviour } from '../../domain/contract.ts';
import { oneLine } from '../../domain/text/text.ts';
import type { Baseline } from '../checks/baseline.ts';
import { execCriteria } from '../criteria.ts';
import { type Claim, testsIn, treesOf } from '../proof/claim.ts';
import type { GateResult, Tests } from '../proof/results.ts';
import { type Command, howItFailed, inCheckout, type Run, withRetry } from '../runtime/commands.ts';
import type { GateContext } from '../runtime/context.ts';
import { type GateRun, runGate, Unmet } from '../runtime/run-gate.ts';
import { failsBefore, passesBefore } from '../runtime/test-runs.ts';
import { code } from '../runtime/words.ts';
import { triesNewValue } from './new-values.ts';
import { faultsOf, mayHaveNoTests } from './plan.ts';

export const visibleTests = ({ command }: Tests): Command => ({ label: 'visible tests', run: command });
export const heldOutTests = ({ heldOut }: Tests): Command => ({ label: 'held-out tests', run: heldOut.command });

const onBase = ({ context }: GateRun, command: Command): Promise<Run> =>
  inCheckout(context, { tree: context.base }, (shell) => withRetry(shell, command));

async function criterionStandsIn(gate: GateRun, contract: Contract): Promise<string> {
  let hung: Run | undefined;
  for (const command of execCriteria(contract)) {
    const run = await onBase(gate, command);
    if (run.timedOut) hung ??= run;
    if (run.passed || run.timedOut) continue;
    gate.show(run);
    return `${command.label} fails on the base, and stands for a failing test.`;
  }
  if (hung) {
    // The criteria gate gives it the same time on the change.
    gate.doubt(`On the base, ${hung.label} ${howItFailed(gate.show(hung))}. That stands for its failure.`);
    return `${hung.label} does not end on the base, and stands for a failing test.`;
  }
  gate.doubt('No failing-before evidence exists: there are no new tests, and no `exec` criterion fails on the base.');
  return gate.withoutTick('There are no new tests, and no `exec` criterion fails on the base.');
}

async function criteriaHoldBefore(gate: GateRun, contract: Contract): Promise<string> {
  if (contract.type !== 'refactor') throw new Unmet('Only a contract of type `refactor` can go without new tests.');
  for (const command of execCriteria(contract)) {
    const run = gate.show(await onBase(gate, command));
    if (run.passed) continue;
    throw new Unmet(
      `${command.label} ${howItFailed(run)} on the base. A refactoring's criteria must pass before it too.`,
    );
  }
  gate.doubt(
    'No new tests were written: behaviour is kept only as far as the existing tests and the `exec` criteria cover it.',
  );
  if (gate.shown.length === 0) return gate.withoutTick('There are no new tests, and no `exec` criterion.');
  return 'No `exec` criterion fails on the base, as must be where behaviour is kept.';
}

async function requireNewValue(gate: GateRun, { heldOut }: Tests, testsTree: string): Promise<void> {
  const { repository, base, ignoresDeclared } = gate.context;
  const visible = (await repository.changedPaths(base, testsTree)).filter((path) => !heldOut.paths.includes(path));
  const read = async (paths: string[]): Promise<Map<string, string>> => {
    const texts = new Map<string, string>();
    // One character for each byte, so that binary files differ too.
    for (const path of paths) texts.set(path, (await repository.readFile(testsTree, path))?.toString('latin1') ?? '');
    return texts;
  };
  if (triesNewValue(await read(heldOut.paths), await read(visible))) return;
  const finding = 'The held-out tests try no value that the visible ones lack, so hard-coded answers would pass them.';
  // A proof of the first format was not held to this.
  if (ignoresDeclared) return gate.doubt(finding);
  throw new Unmet(`${finding} Give them other inputs or, where the behaviour takes none, check it in another way.`);
}

export function proveRed(
  context: GateContext,
  { contract, plan, testsTree, baseline }: Pick<Claim, 'contract' | 'plan' | 'testsTree'> & { baseline?: Baseline },
): Promise<GateResult> {
  const tests = testsIn(plan);
  const result = runGate(context, 'red', async (gate) => {
    if (plan?.kind === 'existing') return criteriaHoldBefore(gate, contract);
    if (plan?.kind === 'none') {
      if (!mayHaveNoTests(contract)) {
        throw new Unmet(
          '`no_tests` is only for risk `doc`, `rename` or `config`, or a contract with no `exec` criterion. Write tests for this one.',
        );
      }
      gate.doubt(`The tester wrote no tests. Its reason: ${oneLine(plan.reason)}`);
    }
    if (!tests) return criterionStandsIn(gate, contract);

    const faults = await faultsOf(context, contract, tests, testsTree);
    if (faults.length > 0) throw new Unmet(faults.join(' '));
    await requireNewValue(gate, tests, testsTree);
    const all = await treesOf(context, testsTree, tests);
    const visible = { tree: all.visible, command: visibleTests(tests), baseline };
    const heldOut = { ...all, command: heldOutTests(tests), baseline };
    if (keepsBehaviour(contract)) {
      await passesBefore(gate, visible);
      await passesBefore(gate, heldOut);
      gate.doubt(
        `The type is ${code(contract.type)}, so the new tests pass before and after: they show that behaviour is kept, not that anything changed.`,
      );
      return 'The new tests pass on the base, as they must where behaviour is kept.';
    }
    const failures = [await failsBefore(gate, visible), await failsBefore(gate, heldOut)];
    const label = failures.includes('compile-error') ? ' The failure is a compile error, not a failed assertion.' : '';
    const outcome = failures.includes('hang') ? 'fail or hang' : 'fail';
    return `The visible and the held-out tests ${outcome} on the base.${label}`;
  });
  return result.then((red) => (tests ? { ...red, sealed: true } : red));
}
