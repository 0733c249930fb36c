import { has } from '../../kit/state/fields.ts';
import type { Shown } from '../../kit/views/work.ts';
import { type WorkView, workView } from '../../kit/views/work.ts';
import { nameOf, type SingleStep } from '../state.ts';
import { gatesCheck } from './gates.ts';
import { subjectOf } from './reports.ts';

export function stepView(given: Shown<SingleStep>): WorkView {
  const { run, state: step } = given;
  const name = nameOf(step);
  const isLocated = name !== 'ticket-publish' && run.trail.some(({ phase }) => phase === name);
  const subject = isLocated ? `It looks at ${subjectOf(step)}.` : '';
  const checks = name === 'verify-local' && has(step, 'head') ? [gatesCheck(step, run.status === 'working')] : [];
  const shown = workView(given, { progress: subject, state: subject ? [subject] : [], checks });
  // What takes a moment needs no progress comment, and a review is its own last word.
  const omitted = [!isLocated && 'progress', step.review && step.outcome === 'answered' && 'ending'];
  const comments = shown.comments.filter(({ key }) => !omitted.some((part) => key === `${run.id}/${part}`));
  return { ...shown, comments };
}
