import { isDoc, isLockFile, isManifest } from '../workspace/environment/stacks/kit/paths.ts';
import type { FileChange } from '../workspace/ports.ts';
import { commandOf, isBuild, standingOf } from './checks/baseline.ts';
import { planChecks } from './checks/plan.ts';
import { type Claim, shippedTree, testsIn, treesOf } from './proof/claim.ts';
import type { Hunk } from './proof/results.ts';
import { passesButForOldTests } from './red/new-tests.ts';
import { heldOutTests, visibleTests } from './red/red.ts';
import { type Command, inCheckout, type Run } from './runtime/commands.ts';
import { type GateContext, type Trees, testMatcher } from './runtime/context.ts';
import { applyEdits, editsBetween, isOnlyComments, isOnlyDocstrings } from './runtime/line-edits.ts';
import { compare } from './runtime/tally.ts';
import { codes, counted } from './runtime/words.ts';

/** Undoing a hunk can make an endless loop, which must not take the other hunks' time. */
const LEAST_SECONDS = 30;

interface Candidate {
  path: string;
  /** Absent where the head has no lines to mark. */
  hunk?: Hunk;
  /** The head without it. */
  undone(): Promise<string>;
}

interface Witness {
  command: Command;
  /** Whether its run without a hunk shows that a test needs that hunk. */
  misses(run: Run): Promise<boolean>;
}

/** Whether a test misses an undone hunk. With `held-out`, only one that does not ship does. */
type Outcome = 'missed' | 'held-out' | 'unmissed' | 'unknown';

async function candidatesIn({ repository, base }: GateContext, tree: string, change: FileChange): Promise<Candidate[]> {
  const { path, status, added, removed } = change;
  const whole = (): Promise<string> => repository.overlay(tree, base, [path]);
  if (status === 'deleted' || added + removed === 0) return [{ path, undone: whole }];
  const modes = await Promise.all([base, tree].map(async (at) => (await repository.entries(at)).get(path)?.mode));
  if (!modes.every((mode) => mode?.startsWith('100'))) {
    return [{ path, hunk: { path, startLine: 1, endLine: Math.max(added, 1) }, undone: whole }];
  }
  const file = await repository.readFile(tree, path);
  const edits = (await editsBetween(repository, tree, base, path)).filter(
    (edit) => !isOnlyComments(file, edit) && !isOnlyDocstrings(path, file, edit),
  );
  return edits.map((edit) => ({
    path,
    hunk: {
      path,
      startLine: edit.remove ? edit.start + 1 : Math.max(edit.start, 1),
      endLine: Math.max(edit.start + edit.remove, 1),
    },
    undone: () => repository.withFiles(tree, { [path]: applyEdits(file, [edit]) }),
  }));
}

const witnessOf = (context: GateContext, { testsTree: tree, baseline }: Claim, command: Command): Witness => ({
  command,
  misses: async (run) => !run.passed && !(await passesButForOldTests(context, { command, tree, baseline }, run)),
});

/** What runs on the `shipped` tree. The quickest first, since one failure settles a hunk. */
async function witnessesOf(context: GateContext, claim: Claim, shipped: string): Promise<Witness[]> {
  const tests = testsIn(claim.plan);
  const commands = tests ? [visibleTests(tests), ...(claim.unshipped?.length ? [] : [heldOutTests(tests)])] : [];
  const { planned } = await planChecks(context, { ...claim, tree: shipped }, (check) => check.isTest || isBuild(check));
  return [
    ...commands.map((command) => witnessOf(context, claim, command)),
    ...planned.slice(0, planned.findLastIndex(({ check }) => check.isTest) + 1).map(({ check, before }) => ({
      command: commandOf(check),
      // A build that the tests need also fails on code that no test runs.
      misses: async (run: Run) => check.isTest && compare(run, before) === 'worse',
    })),
  ];
}

function tryWithout(
  context: GateContext,
  trees: Trees,
  witnesses: Witness[],
  secondsLeft: () => number,
): Promise<Outcome> {
  return inCheckout(context, trees, async (shell) => {
    for (const { command, misses } of witnesses) {
      if (secondsLeft() <= 0) return 'unknown';
      const run = await shell({ ...command, seconds: secondsLeft() });
      if (run.timedOut) return 'unknown';
      if (await misses(run)) return 'missed';
    }
    return 'unmissed';
  });
}

/** Undoes each hunk outside tests, docs and manifests in turn, and returns those that no test misses. */
export async function untestedHunks(
  context: GateContext,
  claim: Claim,
): Promise<{ hunks: Hunk[]; notProved: string[] }> {
  const { hunkMinutes } = context.config.proof;
  if (hunkMinutes === 0) return { hunks: [], notProved: [] };
  const witnesses = await witnessesOf(context, claim, await shippedTree(context, claim));
  const deadline = Date.now() + hunkMinutes * 60_000;
  const suiteSeconds = claim.baseline.checks
    .filter((check) => standingOf(check) !== 'slow')
    .reduce((sum, { evidence }) => sum + evidence.durationMs / 1000, 0);
  const secondsLeft = (): number =>
    Math.ceil(Math.min((deadline - Date.now()) / 1000, Math.max(LEAST_SECONDS, 3 * suiteSeconds)));

  const isTest = await testMatcher(context);
  const { visible } = await treesOf(context, claim.tree, claim.plan);
  const outcomeOf = async ({ undone }: Candidate): Promise<Outcome> => {
    if (witnesses.length === 0) return 'unmissed';
    if (secondsLeft() <= 0) return 'unknown';
    const tree = await undone();
    const shipped = await shippedTree(context, { ...claim, tree });
    const outcome = await tryWithout(context, { tree: shipped, visible }, witnesses, secondsLeft);
    const tests = testsIn(claim.plan);
    if (outcome !== 'unmissed' || !tests || shipped === tree) return outcome;
    const heldOut = [witnessOf(context, claim, heldOutTests(tests))];
    const last = await tryWithout(context, { tree, visible }, heldOut, secondsLeft);
    return last === 'missed' ? 'held-out' : last;
  };
  const found: Record<Outcome, Candidate[]> = { missed: [], unmissed: [], unknown: [], 'held-out': [] };
  for (const change of await context.repository.changes(context.base, claim.tree)) {
    if ([isTest, isDoc, isManifest, isLockFile].some((isLeftOut) => isLeftOut(change.path))) continue;
    for (const candidate of await candidatesIn(context, claim.tree, change))
      found[await outcomeOf(candidate)].push(candidate);
  }

  const { unmissed: untested, unknown: unreached } = found;
  const unguarded = found['held-out'].map(({ path, hunk }) => (hunk ? `${path}:${hunk.startLine}` : path));
  const unmarked = untested.filter(({ hunk }) => !hunk).map(({ path }) => path);
  const notProved = [
    unmarked.length > 0 && `No test fails when the change to these files is undone: ${codes(unmarked)}.`,
    unguarded.length > 0 &&
      `Only the held-out tests, which do not ship, fail when the change is undone at ${codes(unguarded)}.`,
    unreached.length > 0 &&
      `Time did not reach ${counted(unreached.length, 'hunk')}, in ${codes(unreached.map(({ path }) => path))}, to see whether a test needs each. \`proof.hunkMinutes\` is ${hunkMinutes}.`,
  ];
  return {
    hunks: untested.flatMap(({ hunk }) => hunk ?? []),
    notProved: notProved.filter((sentence) => typeof sentence === 'string'),
  };
}
