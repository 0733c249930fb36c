import { Problem } from '../../../domain/problem.ts';
import { inCode } from '../../../domain/text/text.ts';
import { proofAt, requireProvedHead } from '../../../gates/proof/find.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import { checkedOut, tipOf } from '../../kit/base.ts';
import type { PhaseContext } from '../../kit/host.ts';
import { working } from '../../kit/phase.ts';
import { configAt, withoutRecords } from '../../kit/shipping/records.ts';
import { shareTree } from '../../kit/trees.ts';
import { nameOf, type SingleStep } from '../state.ts';

const MAX_COMMITS = 50;

async function orProblem<Result>(attempt: Promise<Result>): Promise<Result | Problem> {
  return attempt.catch((error: unknown) => {
    if (error instanceof Problem) return error;
    throw error;
  });
}

/** The proof that the change itself adds, or why that does not cover `head`. */
async function proofIn(
  repository: Repository,
  start: string,
  head: string,
): Promise<Pick<SingleStep, 'proof' | 'staleProof'> | undefined> {
  const found = await orProblem(proofAt(repository, head));
  if (found instanceof Problem || (await repository.entries(start)).has(found.path)) return undefined;
  const { proof } = found;
  const isStale = await orProblem(requireProvedHead(repository, head, proof));
  return isStale || !(await repository.isAncestor(proof.base, start)) ? { staleProof: found.path } : { proof };
}

/** Sets the work to the change: its files, against the commit where it left its base, under the base's configuration. */
async function withChange(context: PhaseContext, step: SingleStep): Promise<SingleStep> {
  const { forge, repository } = context.host;
  const pull = step.story.issue && (await forge?.fetchPullRequest(step.story.issue));
  const branches = await context.host.branches();
  const { base: branch, isForeign, mayBeOurs, ...own } = pull || checkedOut(branches, step);
  const { mergeGroup } = step.request;
  const { head } = mergeGroup ?? own;
  if (mergeGroup && !(await repository.has(head))) throw new Problem('The merge queue has dropped this merge group.');
  const tip = tipOf(branches, branch);
  const start = mergeGroup?.base ?? (await repository.mergeBase(tip, head));
  if (!start) throw new Problem(`The change has no history in common with ${inCode(branch)}. Choose another base.`);
  if ((await repository.changes(start, head)).length === 0)
    throw new Problem(`There is no change against ${inCode(branch)}. Commit one, or choose another base.`);

  const ours = mayBeOurs && !mergeGroup ? await proofIn(repository, start, head) : undefined;
  const commit = ours?.proof?.base ?? start;
  const tree = ours ? await withoutRecords(repository, commit, head) : await repository.treeOf(head);
  const log = ['log', '--no-merges', '--reverse', `--max-count=${MAX_COMMITS}`, '--format=%B', `${start}..${head}`];
  return {
    ...step,
    ...ours,
    head,
    isFork: isForeign,
    commits: await repository.git.line(log),
    base: { branch, commit },
    config: await configAt(repository, tip),
    tree: await shareTree(context, commit, tree),
  };
}

export const locate = working(
  async (context, step: SingleStep) => {
    const name = nameOf(step);
    const change = context.commands.find((command) => command.name === name)?.change;
    const hasChange = context.host.forge ? step.story.isPull : step.request.base !== undefined;
    const isOnChange = change === 'needed' || (change === 'optional' && hasChange);
    if (!isOnChange) return { to: name, state: step };
    const located = await orProblem(withChange(context, step));
    if (!(located instanceof Problem)) return { to: name, state: located };
    // A merged change is no change any more, but the base can answer a question about it.
    if (name === 'ask') return { to: name, state: step };
    throw located;
  },
  { isLightweight: true },
);
