import { isSameCheck } from '../../workspace/environment/checks.ts';
import { whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import type { Change } from '../proof/claim.ts';
import { inCheckout, type Run, withRetry } from '../runtime/commands.ts';
import type { Trees } from '../runtime/context.ts';
import { type GateRun, Unmet } from '../runtime/run-gate.ts';
import { compare, regressionsIn, titlesOf } from '../runtime/tally.ts';
import { code, codes } from '../runtime/words.ts';
import { cannotFail, scriptsBehind, withScriptsOf } from './base-scripts.ts';
import type { BaseCheck } from './baseline.ts';
import { type CheckRun, commandOf } from './order.ts';

interface Rerun {
  before: BaseCheck;
  run: Run;
  /** The head's version of the check, unless the change removed it. */
  own: CheckRun | undefined;
}

/** `isTestersChoice`: whoever may change the tests also chose the new configuration. */
function judgeTests(gate: GateRun, { before, run }: Rerun, ownRuns: Run[], isTestersChoice: boolean): void {
  const subject = `With the base's scripts and runner configuration, the check ${code(before.name)}`;
  const passing = titlesOf(ownRuns.flatMap(({ tests }) => tests).filter(({ outcome }) => outcome === 'passed'));
  const broken = titlesOf(regressionsIn(run, before));
  const hasNames = before.passedTests !== '' && passing.length > 0;
  const isHidden = broken.length
    ? !isTestersChoice || broken.some((title) => !passing.includes(title))
    : !hasNames && whyItFailed(run) !== 'missing-command';
  if (isHidden) {
    throw new Unmet(
      `${subject} fails${broken.length ? ` in ${codes(broken)}` : ''}. The tests that the base ran must still pass; if they need another configuration, the tester's side must make that change.`,
    );
  }
  gate.doubt(`${subject} fails. It passes only as the change configures it.`);
}

async function judgeOther(gate: GateRun, claim: Change, { before, run, own }: Rerun): Promise<void> {
  const subject = `The base's version of the check ${code(before.name)} fails on this change`;
  const [was, now] = [
    await scriptsBehind(gate.context, gate.context.base, before),
    own ? await scriptsBehind(gate.context, claim.tree, own.check) : [],
  ];
  const isNeutered = !own || now.some((script) => !was.includes(script) && cannotFail(script));
  if (isNeutered && whyItFailed(run) !== 'missing-command') {
    throw new Unmet(`${subject}, which removes the check or keeps it from failing. Put it back and make it pass.`);
  }
  gate.doubt(`${subject}, which rewrites or removes it.`);
}

/**
 * Where the change touches a check's script or a runner's configuration, runs the base's version on the new code.
 * Returns the runs that show which tests the head still runs.
 */
export async function rerunBaseVersions(
  gate: GateRun,
  claim: Change,
  { trees, onBase, runs }: { trees: Trees; onBase: BaseCheck[]; runs: CheckRun[] },
): Promise<Run[]> {
  const { context } = gate;
  const ownRuns = runs.filter(({ check }) => check.isTest).map(({ run }) => run);
  const ownOf = (before: BaseCheck): CheckRun | undefined =>
    runs.find(({ check }) => isSameCheck(check, before)) ?? runs.find(({ check }) => check.name === before.name);
  const restored = await withScriptsOf(context, { source: context.base, checks: onBase }, claim.tree);
  const isTouched = restored.paths.length > 0;
  const isAllThere = onBase.every((before) => runs.some(({ check }) => isSameCheck(check, before)));
  if (isTouched) gate.doubt(`Scripts or a runner's configuration changed: ${codes(restored.paths)}.`);
  if (onBase.length === 0 || (!isTouched && isAllThere)) return ownRuns;

  const reruns = await inCheckout(context, { ...trees, tree: restored.tree }, async (shell) => {
    const done: Rerun[] = [];
    for (const before of onBase) {
      const command = { ...commandOf(before), label: `${before.name}, as the base has it` };
      const run = await withRetry(shell, command, (first) => compare(first, before) !== 'worse');
      done.push({ before, run: gate.show(run), own: ownOf(before) });
    }
    return done;
  });

  const sinceTester = await withScriptsOf(context, { source: claim.testsTree, checks: onBase }, claim.tree);
  for (const rerun of reruns) {
    const { before, run, own } = rerun;
    if (!own && isTouched) gate.doubt(`The check ${code(before.name)} was removed.`);
    if (compare(run, before) !== 'worse') continue;
    if (before.isTest) judgeTests(gate, rerun, ownRuns, !claim.plan || sinceTester.paths.length === 0);
    else await judgeOther(gate, claim, rerun);
  }

  const testReruns = reruns.filter(({ before }) => before.isTest);
  const wentQuiet = testReruns.filter(({ own, run }) => own?.run.tests.length === 0 && run.tests.length > 0);
  for (const { before } of wentQuiet) {
    gate.doubt(`The check ${code(before.name)} no longer names its tests, so it may run fewer than the base's did.`);
  }
  return [...ownRuns, ...(isTouched ? wentQuiet : testReruns).map(({ run }) => run)];
}
