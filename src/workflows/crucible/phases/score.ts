import { record } from '../../kit/loop.ts';
import { withDropped, working } from '../../kit/phase.ts';
import type { With } from '../../kit/state/fields.ts';
import { treeOf } from '../../kit/state/work.ts';
import { type Entry, isSame } from '../files/memory.ts';
import { evaluator } from '../roles/evaluator.ts';
import { contributionOf, credited, figure, type Mark, meanOf, minimumOf, passes } from '../scores.ts';
import type { Attempt, Running } from '../state.ts';
import { assignmentOf } from './attempt.ts';

function whyIncomplete(marks: readonly Mark[], count: number): string | undefined {
  const items = Array.from({ length: count }, (_, index) => index + 1);
  const missing = items.filter((item) => !marks.some((mark) => mark.item === item));
  if (missing.length === 0 && marks.length === count) return undefined;
  const fault = missing.length > 0 ? `There is no score for item ${missing.join(', ')}.` : 'There are too many scores.';
  return `${fault} Score each of the items 1 to ${count} once.`;
}

/**
 * The entries that answer for an attempt: the last iteration's, and an earlier run's that led the list.
 * The first iteration has no total to be compared with, so its leader answers for the second. Else an entry at −1,
 * which every new one outranks, could never reach the archive.
 */
function answerable(earlier: readonly Attempt[], attempt: Attempt): Entry[] {
  const isOwn = (entry: Entry): boolean => earlier.some(({ lesson }) => lesson && isSame(lesson, entry));
  const leaders = [attempt.leader, earlier.length === 1 ? earlier[0]?.leader : undefined];
  return [earlier.at(-1)?.lesson, ...leaders.filter((entry) => entry && !isOwn(entry))].flatMap((entry) => entry ?? []);
}

export const score = working(async (context, before: With<Running, 'made'>) => {
  const { setup } = before;
  const forked = await context.fork(evaluator, {
    task: 'Score the work on every item of the checklist.',
    withStory: 'alone',
    withDiff: true,
    sections: assignmentOf(before),
    objection: ({ scores }) => whyIncomplete(scores, setup.checklist.length),
  });
  const marks = forked.report.scores.toSorted((a, b) => a.item - b.item);
  const attempt = { ...before.made, iteration: before.attempts.length + 1, tree: treeOf(before), marks };
  const last = before.attempts.at(-1);
  const change = last ? contributionOf(marks, last.marks, setup) : 0;
  const learned = credited(before.learned, answerable(before.attempts, attempt), change);

  const hasPassed = passes(marks, setup);
  const { work } = record(withDropped(before, forked), 'score', {
    verdict: hasPassed ? 'pass' : 'fail',
    summary: `Minimum ${figure(minimumOf(marks))}, mean ${figure(meanOf(marks))}.`,
    findings: [],
  });
  const state = { ...work, attempts: [...before.attempts, attempt], learned, made: undefined };
  return { to: hasPassed ? 'conclude' : 'challenge', state };
});
