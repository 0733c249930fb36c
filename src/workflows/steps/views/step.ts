import type { Run } from '../../../engine/run.ts';
import { type WorkView, workView } from '../../kit/views/work.ts';
import { nameOf, SingleStep } from '../state.ts';
import { gatesCheck } from './gates.ts';
import { subjectOf } from './reports.ts';

export function stepView(run: Run): WorkView {
  const step = SingleStep.parse(run.state);
  const name = nameOf(step);
  const isLocated = name !== 'ticket-publish' && run.trail.some(({ phase }) => phase === name);
  const subject = isLocated ? `It looks at ${subjectOf(step)}.` : '';
  const checks = name === 'verify-local' && step.head ? [gatesCheck(step, run.status === 'working')] : [];
  const shown = workView(run, step, { progress: subject, state: subject ? [subject] : [], checks });
  // What takes a moment needs no progress comment, and a review is its own last word.
  const omitted = [!isLocated && 'progress', step.review && step.outcome === 'answered' && 'ending'];
  const comments = shown.comments.filter(({ key }) => !omitted.some((part) => key === `${run.id}/${part}`));
  return { ...shown, comments };
}
