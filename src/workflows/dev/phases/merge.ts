import { branchName } from '../../../domain/records/ids.ts';
import { cut } from '../../../domain/text/text.ts';
import { failed } from '../../../domain/verdict.ts';
import { testsIn } from '../../../gates/proof/claim.ts';
import { changedPaths, testMatcher } from '../../../gates/runtime/context.ts';
import { isManifest } from '../../../workspace/environment/stacks/kit/paths.ts';
import { mergeTrees } from '../../../workspace/git/merge.ts';
import { prepareEnvironment } from '../../kit/environment/prepare.ts';
import { around } from '../../kit/phase.ts';
import { assignIds } from '../../kit/shipping/ids.ts';
import { has, treeOf } from '../../kit/state/work.ts';
import { gather } from '../../kit/trees.ts';
import { type Routed, route, type SprintContext, sprintContext, sprintPhase, toPhase } from '../../sprint/phase.ts';
import { codePhase, verifyPhase } from '../../sprint/phase-order.ts';
import { cannotHoldMarkers, unresolved } from '../../sprint/phases/conflict.ts';
import { settleOn } from '../../sprint/phases/take-up.ts';
import { verify } from '../../sprint/phases/verify.ts';
import { type Agreed, FollowUp, type Provable, type Sprint } from '../../sprint/state.ts';
import { joinClaims, withPastOf } from '../join-claims.ts';
import { type Change, type Dev, goalOf, isTop, withDev } from '../state.ts';

const MAX_DIFF_CHARS = 8000;

/** The top's pull request has one ticket, whatever number of workstreams went into it. */
async function named(context: SprintContext, work: Dev): Promise<Dev> {
  if (!isTop(work)) return work;
  const ids = work.ids ?? (await assignIds(context, await context.host.branches(), work.base.commit));
  const title = work.contract?.title ?? goalOf(work);
  return {
    ...work,
    ids,
    branch: work.pushed ? work.branch : branchName(work.config.branchTemplate, ids.ticket, title),
  };
}

/** Finds what would doom every workstream once, and before they are paid for. */
export async function prepared(context: SprintContext, before: Dev): Promise<Dev> {
  const work = await named(context, before);
  if (work.baseline) return work;
  if (work.branch) await context.host.forge?.checkRules(work.branch);
  return prepareEnvironment(context, work);
}

/** A merge meets the issue's own items only when the issue itself was the request. */
function forTheIssue(work: Dev & Agreed): Dev {
  const { story } = work;
  const items = story.items.length > 0 ? story.items : [{ text: goalOf(work), met: false }];
  const completes = work.request.text === '';
  const met = items.flatMap(({ text, met: isMet }) => (completes && !isMet ? text : []));
  // A workstream's criteria name the items of its own task. The goal-reviewer finds which show the issue's.
  const criteria = work.contract.criteria.map(({ items: _, ...criterion }) => criterion);
  const contract = { ...work.contract, criteria, items: met, completes };
  // An operation had no planner to give it a title.
  const title = work.offers.length > 0 ? contract.title : goalOf(work);
  return { ...work, story: { ...story, items }, contract: { ...contract, title } };
}

async function copyScreenshots({ store, run }: SprintContext, { screenshots }: Sprint): Promise<void> {
  for (const name of screenshots) {
    for (const child of run.children) {
      const bytes = await store.getBlob(child, name);
      if (bytes) await store.putBlob(run.id, name, bytes);
    }
  }
}

/** Merges one workstream's change into the work. With markers in a manifest no role could start, so ours stands there. */
export async function takeIn(
  context: SprintContext,
  ours: Dev,
  theirs: Change,
): Promise<{ work: Dev; conflicts: string[] }> {
  const { repository, gateContext } = context;
  const from = theirs.base.commit;
  await gather(context, { commits: [from], trees: [theirs.tree, theirs.testsTree] });
  await copyScreenshots(context, theirs);
  const { tree: marked, conflicts } = await mergeTrees(repository, from, treeOf(ours), treeOf(theirs));
  const tree = await repository.overlay(marked, treeOf(ours), conflicts.filter(cannotHoldMarkers));
  const tests = await mergeTrees(repository, from, ours.testsTree ?? gateContext.base, theirs.testsTree ?? from);

  const isTest = await testMatcher(gateContext);
  const surface = (await changedPaths(gateContext, gateContext.base, tree)).filter((path) => !isTest(path)).length;
  const { contract, decision, plan, seenTests, offers, acceptance, lessons, summary, notes, red, gates, unshipped } =
    theirs;
  const claim = has(ours, 'contract', 'decision')
    ? { ...joinClaims(ours, theirs, { title: goalOf(ours), surface }), red: undefined, gates: [] }
    : { contract, decision, plan, seenTests, offers, acceptance, lessons, summary, notes, red, gates, unshipped };
  const testsTree = claim.plan && (await repository.overlay(tests.tree, tree, tests.conflicts));
  const joined = withPastOf(
    { ...ours, ...claim, testsTree, gatesTree: theirs.gatesTree, rulingsTree: undefined },
    theirs,
  );
  const work = await settleOn(context, joined, gateContext.base, tree);
  return { work: await named(context, isTop(work) ? forTheIssue(work) : work), conflicts };
}

/** The tester resolves conflicts in tests, and the role that writes code the rest. */
async function resolving(context: SprintContext, work: Dev, theirs: Sprint, conflicts: string[]): Promise<Routed<Dev>> {
  const reset = conflicts.filter(cannotHoldMarkers);
  const marked = conflicts.filter((path) => !reset.includes(path));
  const heldOut = testsIn(work.plan)?.heldOut.paths ?? [];
  const open = marked.filter((path) => !heldOut.includes(path));
  const manifests = reset.filter(isManifest);
  const lost = manifests.length > 0 ? await context.repository.diff(theirs.base.commit, treeOf(theirs), manifests) : '';
  const request = [
    'The changes of two workstreams were merged, to go into one pull request. The contract has the criteria of both.',
    open.length > 0 && `Resolve the conflicts in these files, keeping the intent of both sides.\n${open.join('\n')}`,
    open.length < marked.length && 'Held-out tests have conflict markers too, which only the tester can see.',
    reset.length > 0 &&
      `These conflicted too, and lack the second workstream’s edits. Make those again, lock files with the package manager.\n${reset.join('\n')}`,
    cut(lost, MAX_DIFF_CHARS),
  ];
  const followUp = FollowUp.parse({ kind: 'conflict', marked, request: request.filter(Boolean).join('\n\n') });
  const needsTester = work.plan && conflicts.some(await testMatcher(context.gateContext));
  return toPhase(needsTester ? 'red-test' : codePhase(work), { ...work, followUp });
}

export const isProved = ({ red, gates }: Sprint): boolean =>
  red?.passed === true && gates.length > 0 && gates.every(({ passed }) => passed);

/** Each merge has the full number of repairs. */
async function proving(context: SprintContext, work: Dev): Promise<Routed<Dev>> {
  const failures = { 'goal-review': work.failures['goal-review'] ?? 0 };
  const state = withDev({ ...(await prepared(context, work)), failures, attempts: [] }, { isMerging: true });
  return toPhase(verifyPhase(state), state);
}

/** Takes in what came back, up to the first conflict, and has the gates of every workstream run on the result. */
export const merge = sprintPhase(async (context, before: Dev) => {
  let work = before;
  for (const theirs of before.dev.arrived) {
    const taken = await takeIn(context, withDev(work, { arrived: work.dev.arrived.slice(1) }), theirs);
    work = taken.work;
    if (taken.conflicts.length > 0)
      return resolving(context, (await proving(context, work)).state, theirs, taken.conflicts);
    if (theirs.base.commit !== work.base.commit) work = { ...work, red: undefined };
  }
  if (!work.contract) return { to: 'dispatch', state: work };
  // An operation's change can arrive proved, at a run that expected none and so has no baseline.
  return isProved(work) ? { to: 'dispatch', state: await prepared(context, work) } : proving(context, work);
});

export const verifyMerge = around(verify, async (context, before: Dev & Provable) => {
  if (!before.dev.isMerging) return verify.perform(context, before);
  await gather(context, { commits: [before.base.commit], trees: [before.tree] });
  const marked = await unresolved(sprintContext(context, before), before);
  if (marked.length > 0) return route(context, before, verifyPhase(before), failed('Conflict markers are left.'));
  const step = await verify.perform(context, before);
  if (!isProved(step.state)) return step;
  return { to: 'merge', state: { ...step.state, followUp: undefined, dev: { ...before.dev, isMerging: false } } };
});
