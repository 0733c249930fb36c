import { decideTier, higherTier, WARM } from '../../../domain/tier.ts';
import { failed } from '../../../domain/verdict.ts';
import { readDrift } from '../../../gates/drift.ts';
import { testMatcher } from '../../../gates/runtime/context.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { record } from '../../kit/loop.ts';
import { treeOf } from '../../kit/state/work.ts';
import { type Routed, type SprintContext, toPhase } from '../phase.ts';
import { phaseOrderOf, verifyPhase } from '../phase-order.ts';
import type { Provable, SprintPhase } from '../state.ts';

/** Above T1, whoever wrote the code did not write its tests. */
async function withoutOwnTests(context: SprintContext, sprint: Provable): Promise<Provable> {
  const { repository, gateContext, share } = context;
  const tests = (await repository.changedPaths(gateContext.base, treeOf(sprint))).filter(
    await testMatcher(gateContext),
  );
  const tree = await share(await repository.overlay(treeOf(sprint), gateContext.base, tests));
  return { ...sprint, tree, plan: undefined, testsTree: undefined, red: undefined };
}

/**
 * Gives a change that is only larger than planned a contract of its true size, and the phases that its tier adds.
 * Undefined where a person must decide. The contract's tier rises each time, so this happens at most twice.
 */
export async function outgrow(context: SprintContext, before: Provable, finding: string): Promise<Routed | undefined> {
  const { contract, decision: old, config } = before;
  const { measured: metadata, hasNewRisk } = await readDrift(context.gateContext, contract, treeOf(before));
  if (hasNewRisk(higherTier(old.classified, old.tier))) return undefined;
  const overrides = { coldStart: config.coldStart, experience: old.coldStart ?? WARM, forced: old.forced };
  const decision = decideTier(metadata, overrides);
  const warning = `The change grew to ${counted(metadata.surface, 'file')}, so its contract went from ${old.classified} to ${decision.classified}.`;
  const grown: Provable = {
    ...record(before, verifyPhase(before), failed(finding)).work,
    contract: { ...contract, metadata },
    decision,
    warnings: [...before.warnings, warning],
    feedback: undefined,
  };
  const gains = (phase: SprintPhase): boolean =>
    phaseOrderOf(grown).includes(phase) && !phaseOrderOf(before).includes(phase);
  // Their tests cannot be told from the ticket-executor's, and we never erase what a person wrote.
  if (gains('red-test') && before.theirChanges?.length) return undefined;
  const sprint = gains('red-test') ? await withoutOwnTests(context, grown) : grown;
  const isCodeKept = gains('red-test') || gains('audit-tests');
  const next = !isCodeKept ? verifyPhase(sprint) : sprint.plan ? 'audit-tests' : 'red-test';
  return toPhase(config.contract.approval === 'required' ? 'approval' : next, { ...sprint, isCodeKept });
}
