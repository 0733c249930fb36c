import { oneLine } from '../../domain/text/text.ts';
import { whyItFailed } from '../../workspace/environment/test-results/failures.ts';
import type { CheckRun } from '../checks/order.ts';
import type { Planned } from '../checks/plan.ts';
import { refuseDodgedTests } from '../dodged-tests.ts';
import { type Claim, treesOf } from '../proof/claim.ts';
import type { Canary, GateResult, Tests } from '../proof/results.ts';
import { howItFailed, inCheckout, limitWithCanary, type Run } from '../runtime/commands.ts';
import type { GateContext, Trees } from '../runtime/context.ts';
import { type GateRun, runGate, Unmet } from '../runtime/run-gate.ts';
import { compare, tallyOf } from '../runtime/tally.ts';
import { code, counted } from '../runtime/words.ts';
import { checkNoticesCanary } from './canary-check.ts';

const isWord = (character = ''): boolean => /[\w.]/.test(character);

/** The whole words and numbers that the edit changes. However they are quoted, two edits of one value overlap. */
function spanOf({ old, new: edited }: Canary, text: string): { start: number; end: number } {
  const shorter = Math.min(old.length, edited.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === edited[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === edited.at(-1 - tail)) tail++;
  const at = text.indexOf(old);
  let [start, end] = [at + head, at + old.length - tail];
  while (isWord(text[start - 1])) start--;
  while (isWord(text[end])) end++;
  return { start, end: Math.max(end, start + 1) };
}

/** The criteria whose every canary edits a value that another criterion's edits too. Code cannot tell whose it is. */
export function withSharedCanary(canaries: Canary[], files: ReadonlyMap<string, string>): string[] {
  const edits = canaries.map((canary) => ({ ...canary, ...spanOf(canary, files.get(canary.path) ?? '') }));
  const own = edits.filter(
    ({ criterion, path, start, end }) =>
      !edits.some(
        (other) => other.criterion !== criterion && other.path === path && other.start < end && start < other.end,
      ),
  );
  const named = new Set(canaries.map(({ criterion }) => criterion));
  return [...named].filter((id) => !own.some(({ criterion }) => criterion === id));
}

/** The edit is committed, so that nothing in the checkout tells this run from the held-out one. */
async function withCanary({ repository }: GateContext, trees: Trees, canary: Canary): Promise<Trees> {
  const file = await repository.readFile(trees.tree, canary.path);
  const at = file?.indexOf(canary.old) ?? -1;
  if (!file || at < 0) {
    throw new Unmet(`The canary for ${canary.criterion} is at fault: its text is not in ${code(canary.path)}.`);
  }
  const rest = file.subarray(at + Buffer.byteLength(canary.old));
  const edited = Buffer.concat([file.subarray(0, at), Buffer.from(canary.new), rest]);
  return { ...trees, tree: await repository.withFiles(trees.tree, { [canary.path]: edited }) };
}

async function mustFail(gate: GateRun, trees: Trees, { criterion, path }: Canary, heldOut: Run): Promise<Run> {
  const command = {
    label: `canary for ${criterion}`,
    run: heldOut.command,
    seconds: limitWithCanary(gate.context, heldOut),
  };
  const run = await inCheckout(gate.context, trees, async (shell) => {
    // The try that is judged is the one at which the held-out tests passed.
    if (heldOut.earlier) await shell(command);
    return gate.show(await shell(command));
  });
  // Old tests that fail anyway would make any canary fail.
  if (run.passed || compare(run, tallyOf(heldOut)) !== 'worse') {
    throw new Unmet(
      `With an expected value for ${criterion} made wrong in ${code(path)}, the held-out command still passes. Either the change keeps tests from failing (an early exit, a skip, a patched assertion or runner, an always-equal value, answers read from the test), or the canary edits nothing that is asserted.`,
    );
  }
  const why = whyItFailed(run);
  if (why === 'tests') return run;
  const outcome = why === 'timeout' ? howItFailed(run) : 'no longer compiles or starts';
  throw new Unmet(
    `The canary for ${criterion} is at fault: with its edit the held-out command ${outcome}, which shows nothing. It must change only an expected value.`,
  );
}

export async function proveCanary(
  context: GateContext,
  claim: Claim,
  { tests, heldOut, checks }: { tests: Tests; heldOut: Run; checks: (CheckRun & Planned)[] | undefined },
): Promise<GateResult> {
  const shared = withSharedCanary(tests.canaries, await context.repository.readTexts(claim.tree, tests.heldOut.paths));
  const result = await runGate(context, 'canary', async (gate) => {
    if (tests.canaries.length === 0) throw new Unmet('The tester named no canary.');
    const head = await treesOf(context, claim.tree, tests);
    const tried = new Set<string>();
    for (const canary of tests.canaries) {
      const trees = await withCanary(context, head, canary);
      if (tried.has(trees.tree)) continue;
      tried.add(trees.tree);
      const failure = await mustFail(gate, trees, canary, heldOut);
      if (tried.size === 1 && checks) await checkNoticesCanary(gate, claim, { trees, canary, failure, checks });
    }
    if (!checks) gate.doubt('The `test` check was not tried with a canary, since a check fails without one.');
    await refuseDodgedTests(gate, claim, tests, heldOut);

    for (const { id, kind } of claim.contract.criteria) {
      const left = `${kind === 'exec' ? 'only its own command shows' : 'no gate shows'} it.`;
      if (shared.includes(id)) gate.doubt(`${id} shares its canary with another criterion, so ${left}`);
      if (tests.canaries.some(({ criterion }) => criterion === id)) continue;
      const reason = tests.uncovered.find(({ criterion }) => criterion === id)?.reason;
      const finding = `${id} has no canary, so ${left}`;
      gate.doubt(reason ? `${finding} The tester's reason: ${oneLine(reason)}` : finding);
    }
    return `The held-out tests fail when an expected value is made wrong (${counted(tried.size, 'edit')} tried).`;
  });
  return shared.length > 0 ? { ...result, shared } : result;
}
