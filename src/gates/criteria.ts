import type { Contract } from '../domain/contract.ts';
import { cannotFail, scriptsBehind } from './checks/base-scripts.ts';
import { type Claim, shippedTree, treesOf } from './proof/claim.ts';
import type { Evidence, GateResult } from './proof/results.ts';
import { type Command, howItFailed, inCheckout, type Run, runAlone, withRetry } from './runtime/commands.ts';
import type { GateContext, Trees } from './runtime/context.ts';
import { evidenceOf } from './runtime/evidence.ts';
import { type GateRun, runGate, Unmet } from './runtime/run-gate.ts';
import { codes, some } from './runtime/words.ts';

export const execCriteria = ({ criteria }: Contract): Command[] =>
  criteria.filter(({ kind }) => kind === 'exec').map(({ id, text }) => ({ label: id, run: text, isPlain: true }));

/** Each `exec` criterion once, in a checkout of its own, so that none depends on what another left. */
export async function runCriteria(context: GateContext, contract: Contract, trees: Trees): Promise<Evidence[]> {
  const evidence: Evidence[] = [];
  for (const command of execCriteria(contract)) {
    evidence.push(await evidenceOf(await runAlone(context, trees, command)));
  }
  return evidence;
}

/** A criterion such as `npm run smoke` is only as good as the script, which the implementer may write. */
async function refuseRewrittenScripts(gate: GateRun, claim: Claim, { label, run }: Command): Promise<void> {
  const scriptsAt = (tree: string): Promise<string[]> => scriptsBehind(gate.context, tree, { run, cwd: '.' });
  const was = await scriptsAt(claim.testsTree);
  const written = (await scriptsAt(claim.tree)).filter((text) => !was.includes(text));
  if (written.length === 0) return;
  const existed = was.length > 1 && !was.some(cannotFail);
  if (existed && written.some(cannotFail)) {
    throw new Unmet(`${label} runs a script that the change keeps from failing. Put the script back.`);
  }
  gate.doubt(`${label} runs a script that the change itself wrote: ${codes(written)}.`);
}

export function proveCriteria(context: GateContext, claim: Claim): Promise<GateResult> {
  return runGate(context, 'criteria', async (gate) => {
    const trees = await treesOf(context, await shippedTree(context, claim), claim.plan);
    const runs: Run[] = [];
    for (const command of execCriteria(claim.contract)) {
      await refuseRewrittenScripts(gate, claim, command);
      runs.push(gate.show(await inCheckout(context, trees, (shell) => withRetry(shell, command))));
    }
    const failed = runs.filter(({ passed }) => !passed);
    if (failed.length > 0) throw new Unmet(`${some(failed.map((run) => `${run.label} ${howItFailed(run)}`))}.`);
    if (runs.length > 0) return `Every \`exec\` criterion passes: ${some(runs.map(({ label }) => label))}.`;
    gate.doubt('No criterion is a command, so no gate used the product outside the test runner.');
    return gate.withoutTick('The contract has no `exec` criterion.');
  });
}
