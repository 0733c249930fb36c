import { CONFIG_PATH } from '../../../domain/config/config.ts';
import { matcher } from '../../../domain/globs.ts';
import { Problem } from '../../../domain/problem.ts';
import { branchName } from '../../../domain/records/ids.ts';
import { proofAt, requireProvedHead } from '../../../gates/proof/find.ts';
import { digestOf } from '../../../gates/proof/record.ts';
import { projectAt } from '../../../gates/runtime/context.ts';
import { type Merge, mergeTrees } from '../../../workspace/git/merge.ts';
import { baseNow } from '../../kit/base.ts';
import { prepareEnvironment } from '../../kit/environment/prepare.ts';
import { spentBy } from '../../kit/limits/budget.ts';
import { isLessonFile } from '../../kit/shipping/gotchas.ts';
import { configAt, RECORDS, withoutRecords } from '../../kit/shipping/records.ts';
import { treeOf, type With } from '../../kit/state/work.ts';
import { dynamic } from '../../kit/table.ts';
import { heldOutBeside, visibleTree } from '../held-out.ts';
import { beginWork, type SprintContext, sprintContext, sprintPhase, toPhase } from '../phase.ts';
import { followsTheGates, phaseOrderOf, verifyPhase } from '../phase-order.ts';
import { changesBetween, followMoves, joinChanges, standingMoves } from '../revision/their-changes.ts';
import { FollowUp, isSprintPhase, type OnBranch, type Sprint } from '../state.ts';

/** Makes `tree`, on `base`, the sprint's work. Its test files become the tester's, and all must be proved again. */
export async function settleOn<State extends Sprint>(
  old: SprintContext,
  before: State,
  base: string,
  tree: string,
): Promise<State> {
  const { repository } = old;
  const hasMoved = base !== before.base.commit;
  const config = hasMoved && !before.onHead ? await configAt(repository, base) : before.config;
  const moved: State = { ...before, base: { ...before.base, commit: base }, config };
  const sprint = hasMoved && before.baseline ? await prepareEnvironment(sprintContext(old, moved), moved) : moved;
  const { gateContext, share } = sprintContext(old, sprint);
  const settled = { ...sprint, tree: await share(tree), red: hasMoved ? undefined : before.red };
  if (!before.plan) return settled;

  const carried = await mergeTrees(repository, before.base.commit, before.testsTree ?? before.base.commit, base);
  const isTest = matcher((await projectAt(gateContext, base)).rules.testPaths);
  const tests = (await repository.changes(carried.tree, tree)).map(({ path }) => path).filter((path) => isTest(path));
  const testsTree = await share(await repository.overlay(carried.tree, tree, [...tests, ...carried.conflicts]));
  const paths = (await repository.changes(base, testsTree)).map(({ path }) => path);
  return { ...settled, testsTree, plan: before.plan.kind === 'tests' ? { ...before.plan, paths } : before.plan };
}

/**
 * The sprint's base need not be behind `tip`: it may have been rewritten, or the pull request moved to another branch.
 * What only the old base has then stays with a branch that is pushed, and is left out of work that is not.
 */
export async function mergeWithBase({ repository }: SprintContext, sprint: Sprint, tip: string): Promise<Merge> {
  const ancestor = (sprint.pushed && (await repository.mergeBase(sprint.base.commit, tip))) || sprint.base.commit;
  const merge = await mergeTrees(repository, ancestor, treeOf(sprint), tip);
  const conflicts = merge.conflicts.filter((path) => !isRecord(path));
  return { tree: await withoutRecords(repository, tip, merge.tree), conflicts };
}

const isRecord = (path: string): boolean => path.startsWith(`${RECORDS}/`);

/** What a person changed beside our records, such as a spec. Tickets and sprint records are ours to write. */
async function recordsBy(
  { repository }: SprintContext,
  sprint: OnBranch,
  base: string,
  head: string,
): Promise<string[]> {
  const { pushed } = sprint;
  const since = async (commit: string): Promise<string[]> =>
    (await repository.changes(commit, head)).map(({ path }) => path);
  const theirs = new Set([
    ...(sprint.theirRecords ?? []),
    ...(await since((await repository.has(pushed)) ? pushed : base)),
  ]);
  const changed = await since((await repository.mergeBase(base, head)) ?? base);
  return changed.filter(
    (path) => theirs.has(path) && isRecord(path) && !/^[^/]+\/(tickets|sprints)\/.*\.json$/.test(path),
  );
}

/** Lessons move between their files, so after a person's edit of one, all of them stand as the branch has them. */
export async function theirPartOf(
  context: SprintContext,
  sprint: OnBranch,
  base: string,
  head: string,
): Promise<Pick<Sprint, 'theirRecords' | 'theirLessons'>> {
  const { repository } = context;
  const { theirLessons, pushedLessons = [] } = sprint;
  const { pushed } = sprint;
  const lessonFilesOf = async (commit: string): Promise<string[]> =>
    (await repository.changedPaths((await repository.mergeBase(base, commit)) ?? base, commit)).filter(isLessonFile);
  const [records, files] = [await recordsBy(context, sprint, base, head), await lessonFilesOf(head)];
  if (await repository.has(pushed)) {
    // To delete our only lesson is to make the file as the base has it.
    const written = [...files, ...(await lessonFilesOf(pushed))];
    const isEdited = (await repository.changedPaths(pushed, head)).some((path) => written.includes(path));
    if (!isEdited) return { theirRecords: records, theirLessons };
  }
  return {
    theirRecords: [...new Set([...records, ...files])],
    theirLessons: [...new Set([...(theirLessons ?? []), ...pushedLessons])],
  };
}

/** Joins what a person pushed with what only the run has, such as held-out tests. In the `overruled` files, theirs stands. */
export async function takeUpBranch<State extends OnBranch>(
  context: SprintContext,
  sprint: State,
): Promise<{ sprint: State; overruled: string[] }> {
  const { repository, host } = context;
  const branches = await host.branches();
  const head = branches.heads.get(sprint.branch);
  if (!head) throw new Problem(`The branch \`${sprint.branch}\` is gone. Push it again and resume, or retry.`);
  const merged = await repository.mergeBase(head, (await baseNow(host, sprint, branches)).commit);
  const base = merged && (await repository.isAncestor(sprint.base.commit, merged)) ? merged : sprint.base.commit;

  // The run's base may be ahead of the one that its last push stood on.
  const plain = async (commit: string, onBase: string): Promise<string> =>
    withoutRecords(repository, (await repository.mergeBase(commit, onBase)) ?? onBase, commit);
  // After a forced push, only the worker that made our commit still has it.
  const { pushed } = sprint;
  const ancestor = await ((await repository.has(pushed))
    ? plain(pushed, sprint.base.commit)
    : sprint.report
      ? repository.treeOf(treeOf(sprint))
      : visibleTree(repository, sprint));
  const theirs = await plain(head, base);
  // These stay out of the merge, which would drop one that a person took off the branch, or move it with its folder.
  const heldOut = await heldOutBeside(repository, sprint, theirs);
  const ours = await repository.overlay(treeOf(sprint), theirs, heldOut);
  const { tree, conflicts } = await mergeTrees(repository, ancestor, ours, theirs);
  const whole = await repository.overlay(await repository.overlay(tree, theirs, conflicts), treeOf(sprint), heldOut);
  const joined = await withoutRecords(repository, base, whole);
  const theirPart = await theirPartOf(context, sprint, base, head);
  const brought = await repository.changedPaths(sprint.base.commit, base);
  const since = await changesBetween(repository, ancestor, theirs, [...brought, ...heldOut]);
  const followed = {
    ...sprint,
    theirChanges: joinChanges(sprint.theirChanges ?? [], since),
    plan: sprint.plan && followMoves(sprint.plan, standingMoves(since)),
  };
  const settled = await settleOn(context, followed, base, joined);
  return { sprint: { ...settled, pushed: head, notPushed: undefined, ...theirPart }, overruled: conflicts };
}

/** Whether the branch that was `taken` up still has the tree that was proved, and that proof's record. */
export async function isStillProved({ repository }: SprintContext, before: Sprint, taken: OnBranch): Promise<boolean> {
  const [head, base] = [taken.pushed, taken.base.commit];
  if (before.headProof && !before.headProof.digest) return false;
  if (taken.tree !== before.tree || base !== before.base.commit || before.gates.some(({ passed }) => !passed))
    return false;
  try {
    const { proof } = await proofAt(repository, head, taken.ids?.sprint);
    await requireProvedHead(repository, head, proof);
    return digestOf(proof) === before.digest;
  } catch (error) {
    if (error instanceof Problem) return false;
    throw error;
  }
}

export const resume = sprintPhase(async (context, before: OnBranch) => {
  const { sprint, overruled } = await takeUpBranch(context, before);
  const checkRun = sprint.pullRequest && { head: sprint.pushed, conclusion: null };
  // On an open pull request, unproved work is always a follow-up, and is handed off as one.
  const request = 'A maintainer’s commits were taken up. Mend what the gates find in them.';
  const followUp = sprint.followUp ?? (sprint.report ? FollowUp.parse({ kind: 'push', request }) : undefined);
  const state = { ...sprint, checkRun, followUp, escalation: undefined };
  // Nobody chose that their push should undo a revision, so it is made again on top of theirs.
  if (followUp && !before.escalation && overruled.length > 0) {
    const again = `${followUp.request}\n\nA maintainer pushed meanwhile, and their version replaced ours of:\n${overruled.join('\n')}`;
    return beginWork({ ...state, followUp: { ...followUp, request: again }, attempts: [] });
  }
  const needsTests = phaseOrderOf(sprint).includes('red-test') && !sprint.plan;
  return toPhase(needsTests ? 'red-test' : verifyPhase(sprint), state);
});

/** A new `branchTemplate` is the cure for a name that is refused or taken. */
function withBranchBy({ branchTemplate }: Sprint['config'], sprint: Sprint): Sprint {
  const { pushed, branch, ids, contract, config } = sprint;
  if (pushed || !branch || !ids || !contract || branchTemplate === config.branchTemplate) return sprint;
  return { ...sprint, branch: branchName(branchTemplate, ids.ticket, contract.title) };
}

/** A retry starts from the base's newest commit when that may hold the cure: before any work, or in the configuration. */
export const retry = sprintPhase(async (context, before: With<Sprint, 'escalation'>) => {
  const { repository, host } = context;
  const { kind, phase, ...escalation } = before.escalation;
  const branches = await host.branches();
  const isBranchGone = isSprintPhase(escalation.retryAt, 'open-pull') && !branches.heads.has(before.branch ?? '');
  const retryAt = dynamic(isBranchGone ? 'ship' : escalation.retryAt);
  const spentAtGrant = kind === 'budget' ? spentBy(context.run) : before.spentAtGrant;
  const sprint: Sprint = { ...before, spentAtGrant, escalation: undefined };
  const { commit: tip } = await baseNow(host, sprint, branches);
  if (!sprint.baseline) {
    const base = { ...sprint.base, commit: tip };
    return { to: retryAt, state: { ...sprint, base, config: await configAt(repository, tip) } };
  }
  const [was, is] = await Promise.all(
    [sprint.base.commit, tip].map((commit) => repository.readText(commit, CONFIG_PATH)),
  );
  if (was === is) return { to: retryAt, state: sprint };

  const config = await configAt(repository, tip);
  const renamed = withBranchBy(config, sprint);
  const merge = await mergeWithBase(context, sprint, tip);
  if (merge.conflicts.length > 0) return { to: retryAt, state: { ...renamed, config } };
  const moved = await settleOn(context, renamed, tip, merge.tree);
  // The proof names its base, so what was proved on the old one is proved again.
  const mustProve =
    ((kind === 'secrets' || kind === 'drift') && !isSprintPhase(phase, 'red-test')) || followsTheGates(retryAt);
  return mustProve ? toPhase(verifyPhase(moved), moved) : { to: retryAt, state: moved };
});
