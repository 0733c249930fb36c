import { Problem } from '../../../domain/problem.ts';
import { redact } from '../../../domain/secrets.ts';
import { inCode } from '../../../domain/text/text.ts';
import { scanSecrets } from '../../../gates/secrets.ts';
import { type Merge, mergeTrees } from '../../../workspace/git/merge.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { findBaseNow } from '../base.ts';
import type { Pushed } from '../host.ts';
import type { WorkContext } from '../phase.ts';
import type { Pushable, Work } from '../state/work.ts';
import { commitMessage, trailersOf } from '../views/commit.ts';
import { styleFor } from './convention.ts';
import { timestamp } from './records.ts';

/** Someone pushed to the branch since we last did, and their work must be taken up first. */
export class BranchMoved extends Problem {}

/** No branch can be made from the commit that the work began at. The work must move to the base's newest. */
export class BaseOutdated extends Problem {}

const WORKFLOWS = '.github/workflows/';

export const branchIsTaken = (branch: string): Problem =>
  new Problem(
    `The branch \`${branch}\` exists and is not this run’s. Delete or rename it, or change \`branchTemplate\`, and retry.`,
  );

export const onlyByHand = (paths: string[]): string =>
  `The branch conflicts with its base in files that no role may change: ${paths.map(inCode).join(', ')}. Merge the base into the branch yourself, and reply \`/escalate resume\`.`;

/** The files beside our records that a person changed on the branch, joined with what `base` has done to them. */
export async function theirRecordsOn(repository: Repository, work: Work, base: string): Promise<Merge> {
  const { pushed, theirRecords = [] } = work;
  const ancestor = pushed && theirRecords.length > 0 && (await repository.mergeBase(pushed, base));
  if (!ancestor) return { tree: pushed ?? base, conflicts: [] };
  const { tree, conflicts } = await mergeTrees(repository, ancestor, pushed, base);
  return { tree, conflicts: conflicts.filter((path) => theirRecords.includes(path)) };
}

/** Our own commit that the run does not know of: a worker pushed it and died, or was stopped. */
async function isStray({ repository }: WorkContext, work: Pushable, head: string): Promise<boolean> {
  const [parent] = await repository.parentsOf(head);
  const isNext = parent === (work.pushed ?? work.base.commit);
  return isNext && (await repository.messageOf(head)).includes(trailersOf(work).join('\n'));
}

/** Appends one commit with the `wanted` tree to the work's branch. */
export async function pushTree<State extends Pushable>(
  context: WorkContext,
  work: State,
  wanted: string,
  note?: string,
): Promise<State & { pushed: string }> {
  const { host, repository, gateContext, run } = context;
  const { branch } = work;
  const headNow = async (): Promise<string | undefined> => (await host.branches()).heads.get(branch);
  const moved = (): Problem =>
    work.pushed ? new BranchMoved(`Someone else has pushed to \`${branch}\` meanwhile.`) : branchIsTaken(branch);
  const theirs = await theirRecordsOn(repository, work, gateContext.base);
  if (theirs.conflicts.length > 0) throw new Problem(onlyByHand(theirs.conflicts));
  const tree = await repository.overlay(wanted, theirs.tree, work.theirRecords ?? []);
  const secrets = await scanSecrets(gateContext, tree);
  if (!secrets.passed) throw new Problem(secrets.summary);

  const branches = await host.branches();
  const head = branches.heads.get(branch);
  if (head && (await repository.treeOf(head)) === tree) return { ...work, pushed: head, notPushed: undefined };
  if (head && head !== work.pushed && !(await isStray(context, work, head))) throw moved();
  const tip = host.forge && !head && !work.pushed ? (await findBaseNow(host, work, branches))?.commit : undefined;
  // The branch would bring back the commits that someone took out of the base.
  if (tip && !(await repository.isAncestor(gateContext.base, tip)))
    throw new BaseOutdated('The base’s history was rewritten after the work began.');
  const parent = head ?? work.pushed ?? gateContext.base;
  const parents = (await repository.isAncestor(gateContext.base, parent)) ? [parent] : [parent, gateContext.base];
  const message = await redact(commitMessage(work, host.author, note, await styleFor(repository, work, tree)));
  const commit = await repository.commit({
    tree,
    parents,
    message,
    author: host.author,
    date: timestamp(run.enteredAt),
  });
  context.signal.throwIfAborted();
  const { head: pushed, warning } = await host.push(commit, branch).catch(async (error: unknown): Promise<Pushed> => {
    // A refusal is no rule's doing when someone was faster, and that may be a worker of ours that had lost its lock.
    const now = error instanceof Problem ? await headNow() : head;
    const since = error instanceof Problem && tip && !now ? await repository.changedPaths(gateContext.base, tip) : [];
    if (since.some((path) => path.startsWith(WORKFLOWS)))
      throw new BaseOutdated('GitHub takes no branch from before the base’s last change to a workflow file.');
    if (!now || now === head) throw error;
    if ((await repository.treeOf(now)) === tree) return { head: now };
    throw moved();
  });
  const warnings = warning ? [...new Set([...work.warnings, warning])] : work.warnings;
  return { ...work, pushed, warnings, notPushed: undefined };
}
