import { redact } from '../../../domain/secrets.ts';
import { failed, passed } from '../../../domain/verdict.ts';
import { section } from '../../kit/agents/describe.ts';
import { record } from '../../kit/loop.ts';
import { withDropped, working } from '../../kit/phase.ts';
import type { With } from '../../kit/state/work.ts';
import { newEntry } from '../files/rewrite.ts';
import { lessonsOf, lessonsSection, memoryOf } from '../memory.ts';
import { type Challenge, devilsAdvocate } from '../roles/devils-advocate.ts';
import { selfReflector } from '../roles/self-reflector.ts';
import { figure, targetsOf } from '../scores.ts';
import { type Attempt, lastAttempt, type Running } from '../state.ts';
import { assignmentOf, writingIn } from './attempt.ts';

const scoresOf = ({ marks }: Attempt): string =>
  marks.map(({ item, score, comment }) => `Item ${item}, ${figure(score)}: ${comment}`).join('\n');

function whyIncomplete({ objections }: Challenge, weak: number[], strong: number[]): string | undefined {
  const isArgued = (item: number): boolean => objections.some((objection) => objection.item === item);
  const missing = weak.filter((item) => !isArgued(item));
  if (missing.length > 0) return `There is no objection to item ${missing.join(', ')}. Give one for each weak item.`;
  return strong.length === 0 || strong.some(isArgued) ? undefined : `Attack item ${strong.join(' or ')} too.`;
}

export const challenge = working(async (context, before: Running) => {
  const [setup, attempt] = [before.setup, lastAttempt(before)];
  const { weak, strong } = targetsOf(attempt.marks, setup);
  const best = strong.length > 0 ? ` Attack one or both of the best-scored items too: ${strong.join(', ')}.` : '';
  const forked = await context.fork(devilsAdvocate, {
    task: `Argue against each of the weak items: ${weak.join(', ')}.${best}`,
    withStory: 'alone',
    withDiff: true,
    sections: [...assignmentOf(before), section('scores', scoresOf(attempt))],
    objection: (report) => whyIncomplete(report, weak, strong),
  });
  const objections = forked.report.objections.map(
    ({ item, argument, instruction }) => `Item ${item}: ${argument} To do: ${instruction}`,
  );
  const { work } = record(withDropped(before, forked), 'challenge', passed(`Objections: ${objections.length}.`));
  const feedback = {
    ...failed(`\n${scoresOf(attempt)}`, objections),
    phase: 'score',
    round: attempt.iteration,
    evidence: [],
    loop: { back: 'attempt', limit: setup.maxIterations },
  };
  return { to: 'reflect', state: { ...work, feedback, failures: { score: attempt.iteration } } };
});

export const reflect = working(async (context, before: With<Running, 'feedback'>) => {
  const [setup, attempt] = [before.setup, lastAttempt(before)];
  const objections = before.feedback.findings.map(({ text }) => text);
  const forked = await writingIn('the language of the lessons, or else of the assignment', context, before).fork(
    selfReflector,
    {
      task: 'State the root cause of this failure, and what to change.',
      withDiff: true,
      sections: [
        ...assignmentOf(before),
        lessonsSection(await lessonsOf(context, before)),
        section('scores', scoresOf(attempt)),
        section('objections', objections.join('\n')),
      ],
    },
  );
  // A credential in the memory would keep every later run from pushing.
  const cause = await redact(forked.report.root_cause);
  const changes = await Promise.all(forked.report.changes.map((change) => redact(change)));
  const lesson = newEntry(await memoryOf(context, before), setup.type, { cause, changes }, before.language);
  const { work } = record(withDropped(before, forked), 'reflect', passed(cause));
  return {
    to: attempt.iteration < setup.maxIterations ? 'attempt' : 'conclude',
    state: { ...work, attempts: work.attempts.with(-1, { ...attempt, lesson }), learned: [...work.learned, lesson] },
  };
});
