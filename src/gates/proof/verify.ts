import { Problem } from '../../domain/problem.ts';
import { CHECK_KINDS } from '../../workspace/environment/stacks/stack.ts';
import { gatesNeeded, proveChange } from '../change.ts';
import { cannotFail } from '../checks/base-scripts.ts';
import { measureBaseline, requireTestsRun } from '../checks/baseline.ts';
import { replayMutants } from '../mutants/replay.ts';
import { replayProbes } from '../probes.ts';
import { proveRed } from '../red/red.ts';
import { lineOf } from '../runtime/commands.ts';
import { type GateContext, projectAt } from '../runtime/context.ts';
import { code, codes } from '../runtime/words.ts';
import { inTodaysForm, type Proof, type ProofRecord, type RecordedGate, treesIn } from './record.ts';
import type { Evidence, GateResult } from './results.ts';

const ONLY_ITS_CHECKS =
  'This proof has the checks of version 1, so only those that it shows were run, and not those of CI.';

const succeeded = ({ exitCode, timedOut }: Pick<Evidence, 'exitCode' | 'timedOut'>): boolean =>
  exitCode === 0 && !timedOut;

/** Refuses a record that does not claim a whole proof, before anything is run. */
export function requireWholeProof({ version, tier, plan, gates }: ProofRecord): void {
  if (tier !== 'T1' && !plan) throw new Problem(`The record lacks the tester's report, which ${tier} needs.`);
  const lacking = gatesNeeded(plan, version).filter((name) => !gates.some(({ gate }) => gate === name));
  if (lacking.length > 0) throw new Problem(`The record lacks a gate that ${tier} needs: ${codes(lacking)}.`);
  const failed = gates.filter(({ passed }) => !passed).map(({ gate }) => gate);
  if (failed.length > 0) throw new Problem(`The record itself says that a gate failed: ${codes(failed)}.`);
}

/** How the evidence that a reviewer was shown differs from what the replay saw. */
function differenceOf(recorded: RecordedGate, replayed: GateResult): string | undefined {
  for (const shown of recorded.evidence) {
    const sameCommand = replayed.evidence.filter(({ command }) => command === shown.command);
    // A check that failed there claims nothing, and here it may be dead.
    if (sameCommand.length === 0 && recorded.gate === 'checks' && !succeeded(shown)) continue;
    if (sameCommand.length === 0) return `The record shows ${code(shown.command)}, which this gate does not run.`;
    const seen = sameCommand.findLast(({ label }) => label === shown.label);
    if (!seen || succeeded(seen) === succeeded(shown)) continue;
    // A check that failed for want of something on the first machine may well pass on this one.
    if (recorded.gate === 'checks' && succeeded(seen)) continue;
    return `${code(shown.command)} exits ${seen.exitCode}, and the record says ${shown.exitCode}.`;
  }
  return undefined;
}

/** A proof of version 1 ran the stacks' checks of its day. Where today's differ, it is replayed with those it shows. */
async function asFirstFormat(given: GateContext, { tree, gates }: Proof): Promise<GateContext> {
  const context = { ...given, ignoresDeclared: true };
  const shown = gates
    .flatMap(({ gate, evidence }) => (gate === 'checks' ? evidence : []))
    .filter(({ label }) => CHECK_KINDS.some((kind) => label.replace(/ \(.*\)$/, '') === kind));
  const today = (await projectAt(context, tree)).checks.map(lineOf);
  const isSame = today.length === shown.length && shown.every(({ command }) => today.includes(command));
  if (context.config.checks || isSame) return context;
  const checks = Object.fromEntries(shown.map(({ label, command }) => [label, { run: command }]));
  return { ...context, config: { ...context.config, checks } };
}

/** Runs the record's gates again. Nothing that the record measured is trusted, the baseline included. */
export async function replay(given: GateContext, stored: ProofRecord): Promise<GateResult[]> {
  requireWholeProof(stored);
  const record = inTodaysForm(stored);
  const context = record.ignoresDeclared ? await asFirstFormat(given, record) : { ...given, recipe: record.recipe };
  const { contract, tier, classified, plan, driftWaived } = record;
  const trees = await treesIn(context, record);
  const idle = Object.values((context.config === given.config ? record.recipe : context.config)?.checks ?? {}).find(
    ({ run }) => cannotFail(run),
  );
  if (idle) throw new Problem(`The record's check ${code(idle.run)} cannot fail. Sprintwright did not write that.`);
  const baseline = await measureBaseline(context, record.slow);
  // The first format was also written where the base's tests could not start.
  if (!record.ignoresDeclared) requireTestsRun(context, baseline);
  const red = await proveRed(context, { contract, plan, testsTree: trees.testsTree, baseline });
  const claim = { contract, tier, classified, ...trees, plan, baseline, driftWaived, red };
  const results = red.passed ? [red, ...(await proveChange(context, claim, record.version))] : [red];
  if (results.every(({ passed }) => passed)) {
    if (record.mutants) results.push(await replayMutants(context, claim, record.mutants));
    if (record.probes) results.push(await replayProbes(context, record.tree, record.probes));
  }
  return results.map((result) => {
    const recorded = record.gates.filter(({ gate }) => gate === result.gate);
    const difference = result.passed && recorded.map((gate) => differenceOf(gate, result)).find(Boolean);
    if (difference) return { ...result, passed: false, summary: difference };
    const isOldChecks = result.gate === 'checks' && record.ignoresDeclared && !given.config.checks;
    return isOldChecks ? { ...result, notProved: [...result.notProved, ONLY_ITS_CHECKS] } : result;
  });
}
