import type { Step } from '../../../engine/workflow.ts';
import { editsBetween, isOnlyComments, isOnlyDocstrings } from '../../../gates/runtime/line-edits.ts';
import { codes } from '../../../gates/runtime/words.ts';
import { prose } from '../../../markdown/markdown.ts';
import { isDoc } from '../../../workspace/environment/stacks/kit/paths.ts';
import type { Repository } from '../../../workspace/git/repository.ts';
import type { WorkReport } from '../../kit/agents/judgement.ts';
import type { Review } from '../../kit/host.ts';
import { treeOf } from '../../kit/state/work.ts';
import type { DynamicPhase } from '../../kit/table.ts';
import { blocks } from '../../kit/views/parts.ts';
import { beginWork, type SprintContext, toPhase } from '../phase.ts';
import { codePhase, coderOf, phaseOrderOf } from '../phase-order.ts';
import { following, type OnBranch, type Sprint } from '../state.ts';
import { answerThreads, inCommit, NOTHING_CHANGED } from './answers.ts';
import { messagesIn, requestOf } from './request.ts';

/** One revision for all that was asked since the last, if anything was. */
export function revisionOf(sprint: OnBranch, standing: Review[]): Step<Sprint, DynamicPhase> | undefined {
  const reviews = standing.filter(({ id }) => !sprint.handled.includes(id));
  if (!reviews.some(({ asksForChanges }) => asksForChanges) && sprint.revisions.length === 0) return undefined;
  const { request, wish, threads, isInConversation, seemsToKeepBehaviour } = requestOf(reviews, sprint.revisions);
  const isCoderFirst = seemsToKeepBehaviour && phaseOrderOf(sprint).includes('red-test');
  const handled = [...sprint.handled, ...reviews.map(({ id }) => id), ...messagesIn(reviews)];
  const state = following(
    { ...sprint, revisions: [], askedBy: undefined, handled },
    {
      ...{ kind: 'revision', request, wish, isInConversation, isCoderFirst, askedBy: sprint.askedBy },
      threads: threads.flatMap(({ comments }) => comments),
      reviewThreads: threads,
      from: { head: sprint.pushed, tree: treeOf(sprint) },
    },
  );
  return isCoderFirst ? toPhase(codePhase(state), state) : beginWork(state);
}

/** The files in which more changed than documents and comments. */
async function codeChangedIn(repository: Repository, from: string, to: string): Promise<string[]> {
  const paths: string[] = [];
  for (const path of (await repository.changedPaths(from, to)).filter((each) => !isDoc(each))) {
    const [file, edits] = [await repository.readFile(from, path), await editsBetween(repository, from, to, path)];
    const isProse = edits.every((edit) => isOnlyComments(file, edit) || isOnlyDocstrings(path, file, edit));
    if (!isProse) paths.push(path);
  }
  return paths;
}

/** Where the role that writes code went first: the sprint if it can go on without the tester, else nothing. */
export async function withoutTester(
  { repository }: SprintContext,
  sprint: Sprint,
  { needs_tester: needsTester }: WorkReport,
): Promise<Sprint | undefined> {
  const { isCoderFirst, from } = sprint.followUp ?? {};
  if (!isCoderFirst || !from) return sprint;
  if (needsTester) return undefined;
  const paths = await codeChangedIn(repository, from.tree, treeOf(sprint));
  if (paths.length === 0) return sprint;
  if (needsTester === undefined) return undefined;
  const doubt = `A revision changed ${codes(paths)} without the tester, on the ${coderOf(sprint).name}’s word that behaviour stays the same.`;
  return { ...sprint, warnings: [...new Set([...sprint.warnings, doubt])] };
}

/** There is nothing to prove, unless the findings that keep it a draft are to be judged again. */
export function isOnlyAnswered(sprint: Sprint): boolean {
  const { followUp, pushed, feedback, isDraft } = sprint;
  const { from, wish } = followUp ?? {};
  return from?.tree === treeOf(sprint) && from.head === pushed && !feedback && !(isDraft && !wish);
}

/** Tells those who asked what came of it: the commit `head`, or no change. */
export async function answerRevision(
  { host: { forge }, repository, run }: SprintContext,
  { followUp, history }: Sprint,
  pullRequest: number,
  head?: string,
): Promise<void> {
  if (followUp?.kind !== 'revision') return;
  const { from, summary, answer, isInConversation, testerReplies = [] } = followUp;
  const threads = followUp.reviewThreads ?? followUp.threads.map((id) => ({ comments: [id] }));
  const changes = head && from ? await repository.changes(from.head, head) : [];
  const revised = head ? { where: inCommit(head), changes } : undefined;
  const replies = [...followUp.replies, ...testerReplies];
  await answerThreads(forge, pullRequest, { threads, replies, summary: answer ?? summary }, revised);
  const words = answer ?? (head || !isInConversation ? undefined : summary);
  if (!words || (!isInConversation && threads.length === 1 && replies.length === 0)) return;
  const text = blocks(prose(words), revised?.where ?? NOTHING_CHANGED);
  await forge?.sayOnce(pullRequest, `${run.id}/revision-${history.length}`, text, followUp.askedBy);
}
