import { ranNoTests, whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import { type Baseline, standingOf } from '../checks/baseline.ts';
import { isBuild } from '../checks/order.ts';
import { failureOfBase, type NewTests, passesButForOldTests, skippedIn } from '../red/new-tests.ts';
import {
  type Command,
  howItFailed,
  inCheckout,
  limitAfter,
  type Run,
  runAlone,
  secondsAllowed,
  withRetry,
} from './commands.ts';
import type { GateContext, Trees } from './context.ts';
import { AllSkipped, type GateRun, Unmet } from './run-gate.ts';
import { failuresOf, namesOf } from './tally.ts';
import { code, codes } from './words.ts';

/** The limit for some of the tests on the base, from how long it takes to build and to run them all. */
function limitOnBase(context: GateContext, baseline: Baseline | undefined): number {
  if (!baseline) return secondsAllowed(context);
  const timed = baseline.checks.filter((check) => (check.isTest || isBuild(check)) && standingOf(check) !== 'slow');
  const milliseconds = timed.reduce((sum, { evidence }) => sum + evidence.durationMs, 0);
  return limitAfter(context, milliseconds);
}

const NO_TESTS = 'found no tests to run. Check its paths and the names of the tests.';

/** The new tests run on the base, and pass. */
export class AlreadyPasses extends Unmet {}

const subjectOf = ({ label, run }: Command): string => `The command of the ${label}, ${code(run)},`;

/** Fails where no new test ran, and lists the skipped ones where some did. */
export async function refuseSkips(gate: GateRun, tests: NewTests, run: Run): Promise<void> {
  const skipped = await skippedIn(gate.context, tests, run);
  if (!skipped) return;
  const names = skipped.names.length > 0 ? `: ${codes(skipped.names)}` : '';
  if (!skipped.isAll) return gate.doubt(`Some of the new tests were skipped${names}.`);
  throw new AllSkipped(
    `The new tests are skipped here, so ${code(tests.command.run)} shows nothing${names}. The ${tests.command.label} must be ones that run with this machine's tools and services.`,
  );
}

/** Runs a command whose new tests should pass. Old tests that fail on the base too are listed, and do not count. */
export async function runNewTests(gate: GateRun, trees: Trees, tests: NewTests): Promise<{ run: Run; holds: boolean }> {
  const { context } = gate;
  const isExcused = (run: Run): Promise<boolean> => passesButForOldTests(context, tests, run);
  const run = gate.show(await inCheckout(context, trees, (shell) => withRetry(shell, tests.command, isExcused)));
  const holds = run.passed || (await isExcused(run));
  if (holds || (!run.timedOut && run.tests.length > 0 && (await failureOfBase(context, tests, run)))) {
    await refuseSkips(gate, tests, run);
  }
  if (holds && !run.passed) {
    gate.doubt(
      `${code(tests.command.run)} also runs old tests that fail, as they do on the base: ${codes(namesOf(failuresOf(run)))}.`,
    );
  }
  return { run, holds };
}

/** Throws unless the new tests are what made `run` fail. */
export async function requireOwnFailure(gate: GateRun, tests: NewTests, run: Run): Promise<void> {
  const subject = subjectOf(tests.command);
  const why = run.passed ? undefined : whyItFailed(run);
  if (why === 'missing-command') {
    throw new Unmet(`${subject} calls a program that is not installed. Use another, or add it to the manifest.`);
  }
  const anyway = why && why !== 'no-tests' && (await failureOfBase(gate.context, tests, run));
  if (why && why !== 'no-tests' && !anyway) return;
  await refuseSkips(gate, tests, run);
  if (anyway === 'error') {
    throw new Unmet(`${subject} fails with an error that the base gives without the new tests too. That is not red.`);
  }
  if (anyway) {
    const message = `${subject} fails only in old tests that fail on the base anyway: ${codes(namesOf(failuresOf(run)))}. That is not red. Write tests that only the change can pass.`;
    throw (await passesButForOldTests(gate.context, tests, run)) ? new AlreadyPasses(message) : new Unmet(message);
  }
  if (why || ranNoTests(run)) throw new Unmet(`${subject} ${NO_TESTS}`);
  throw new AlreadyPasses(`${subject} already passes on the base. Write tests that only the change can pass.`);
}

/** Returns how the tests fail. That a `hang` is not mere slowness is for their run on the head to show. */
export async function failsBefore(gate: GateRun, tests: NewTests): Promise<'tests' | 'compile-error' | 'hang'> {
  const { command, baseline } = tests;
  const seconds = limitOnBase(gate.context, baseline);
  const run = gate.show(await runAlone(gate.context, tests, { ...command, seconds }));
  if (!run.timedOut) {
    await requireOwnFailure(gate, tests, run);
    return whyItFailed(run) === 'compile-error' ? 'compile-error' : 'tests';
  }
  if (baseline?.checks.some((check) => standingOf(check) === 'slow' && command.run.trim().endsWith(check.run))) {
    throw new Unmet(`${subjectOf(command)} runs the whole suite, which is too slow. Name the new tests' files in it.`);
  }
  gate.doubt(`On the base, the ${command.label} ${howItFailed(run)}. That stands for their failure.`);
  return 'hang';
}

export async function passesBefore(gate: GateRun, tests: NewTests): Promise<void> {
  const { command } = tests;
  const { run, holds } = await runNewTests(gate, tests, tests);
  if (ranNoTests(run)) {
    await refuseSkips(gate, tests, run);
    throw new Unmet(`${subjectOf(command)} ${NO_TESTS}`);
  }
  if (holds) return;
  throw new Unmet(
    `${subjectOf(command)} ${howItFailed(run)} on the base. This change keeps behaviour, so its tests must pass before it too.`,
  );
}
