import { Problem } from '../../../domain/problem.ts';
import { passed } from '../../../domain/verdict.ts';
import { scanSecrets } from '../../../gates/secrets.ts';
import { section } from '../../kit/agents/describe.ts';
import { modelFor } from '../../kit/agents/fork-role.ts';
import { escalate, record } from '../../kit/loop.ts';
import { type WorkContext, withChanges, withDropped, workContext, working } from '../../kit/phase.ts';
import { treeOf, type With } from '../../kit/state/work.ts';
import { type Entry, isSame } from '../files/memory.ts';
import { numbered } from '../files/setup.ts';
import { lessonsOf, lessonsSection } from '../memory.ts';
import { evaluator } from '../roles/evaluator.ts';
import { crucibleGenerator } from '../roles/generator.ts';
import { contributionOf, credited, figure, type Mark, meanOf, minimumOf, passes } from '../scores.ts';
import type { Attempt, Crucible, Running } from '../state.ts';

/** What every role of an iteration is told. The pass marks are not among it. */
export function assignmentOf(crucible: Running): string[] {
  const { task, type, checklist } = crucible.setup;
  return [section('assignment', `Task type: ${type}\n\n${task}`), section('checklist', numbered(checklist))];
}

/** The work and its memory each have a language of their own, whatever the is. */
export const writingIn = (language: string, context: WorkContext, crucible: Crucible): WorkContext =>
  workContext(context, { ...crucible, config: { ...crucible.config, language } });

export const attempt = working(async (context, before: Running) => {
  const lessons = await lessonsOf(context, before);
  const language = 'the language that the assignment asks for, or else is written in';
  const forked = await writingIn(language, context, before).fork(crucibleGenerator, {
    task: `Make the work that the assignment describes. This is iteration ${before.attempts.length + 1}.`,
    withStory: 'alone',
    sections: [...assignmentOf(before), lessonsSection(lessons, before.attempts.at(-1)?.lesson)],
  });
  const crucible = await withChanges(context, before, forked);
  if ((await context.repository.changes(crucible.base.commit, treeOf(crucible))).length === 0) {
    const dropped = forked.dropped.slice(0, 5).map(({ path, reason }) => ` \`${path}\` was dropped: ${reason}`);
    throw new Problem(
      `The crucible-generator left no file to score.${dropped.join('')} Retry, and say which file it should write.`,
    );
  }
  // Found at the push, it would be in an attempt that no role can change any more.
  const secrets = await scanSecrets(context.gateContext, treeOf(crucible));
  if (!secrets.passed) {
    const asked = [...crucible.asked, { phase: 'attempt', text: secrets.summary }];
    return escalate({ ...crucible, asked }, { kind: 'secrets', phase: 'attempt', reason: secrets.summary });
  }
  const { work } = record(crucible, 'attempt', passed(forked.report.summary));
  const made = { ...forked.report, leader: lessons[0] };
  return { to: 'score', state: { ...work, made, model: modelFor(context, work.config, crucibleGenerator) } };
});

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
    // They tell of the pass marks and of earlier scores.
    withoutComments: true,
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
