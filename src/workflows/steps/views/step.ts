import { digestOf } from '../../../gates/proof/record.ts';
import { code } from '../../../markdown/markdown.ts';
import { blocks } from '../../kit/views/parts.ts';
import { type CheckView, type Shown, type WorkView, workView } from '../../kit/views/work.ts';
import { gatesProof } from '../../sprint/proof/proof.ts';
import { gateOutput, gatesTable, gatesTitle, notProvedList } from '../../sprint/views/proof.ts';
import { conclusionOf, nameOf, type SingleStep } from '../state.ts';
import { subjectOf } from './reports.ts';

export const VERIFY_CHECK = 'Sprintwright /verify-local';

function titleOf(step: SingleStep): string {
  const { gates } = gatesProof(step);
  const failed = gates.filter(({ status }) => status === 'failed').map(({ gate }) => gate);
  const ran = gates.find(({ gate, status }) => gate === 'checks' && status === 'proved')?.evidence;
  const compared = ran?.every(({ exitCode }) => exitCode === 0) ? 'The checks pass' : 'No check newly fails';
  const checks = ran ? compared : 'No check could be compared';
  return {
    success: step.proof ? gatesTitle({ gates }) : `${checks}, and the tests need the change`,
    neutral: `${checks}, but no test is shown to need the change`,
    failure: `Failed: ${failed.join(', ')}`,
  }[conclusionOf(step)];
}

function summaryOf(step: SingleStep): string {
  const { proof, staleProof, request } = step;
  const claims = gatesProof(step);
  return blocks(
    `Ran on ${subjectOf(step)}.${proof ? ` This replays the proof with the digest ${code(digestOf(proof))}.` : ''}`,
    request.mergeGroup &&
      'This is what the merge queue would merge. A sprint’s other gates, such as the held-out tests, ran on the pull request’s own head, and not here.',
    staleProof && `The proof in ${code(staleProof)} is for an earlier state of this branch, so it was not replayed.`,
    gatesTable(claims),
    notProvedList(claims),
  );
}

export function gatesReport(step: SingleStep): string {
  const failed =
    conclusionOf(step) === 'failure' ? gatesProof(step).gates.filter(({ status }) => status === 'failed') : [];
  return blocks(`## ${titleOf(step)}`, summaryOf(step), gateOutput(failed));
}

/** It has a name of its own, so that it never replaces a sprint's. */
function gatesCheck(step: SingleStep, head: string, isWorking: boolean): CheckView {
  const check = { name: VERIFY_CHECK, head, text: '', untested: [] };
  if (step.gates.length > 0) {
    const text = gateOutput(gatesProof(step).gates);
    return { ...check, conclusion: conclusionOf(step), title: titleOf(step), summary: summaryOf(step), text };
  }
  return isWorking
    ? { ...check, conclusion: null, title: 'The gates are running', summary: 'There is no result yet.' }
    : { ...check, conclusion: 'cancelled', title: 'Not finished', summary: 'The pull request’s comments say why.' };
}

export function stepView(given: Shown<SingleStep>): WorkView {
  const { run, state: step } = given;
  const name = nameOf(step);
  const isLocated = name !== 'ticket-publish' && run.trail.some(({ phase }) => phase === name);
  const subject = isLocated ? `It looks at ${subjectOf(step)}.` : '';
  const { mergeGroup } = step.request;
  const head = name === 'verify-local' && (mergeGroup?.head ?? step.head);
  const check = head && gatesCheck(step, head, run.status === 'working');
  const checks = check ? (mergeGroup?.checks ?? [VERIFY_CHECK]).map((each) => ({ ...check, name: each })) : [];
  const shown = workView(given, { progress: subject, state: subject ? [subject] : [], checks });
  if (name === 'ask') {
    const ending = shown.comments.filter(({ key }) => key === `${run.id}/ending`);
    return { ...shown, comments: ending.map((comment) => ({ ...comment, answers: step.request.askedIn?.message })) };
  }
  // What takes a moment needs no progress comment, and a review is its own last word.
  // A merge group that passes has its checks, and needs no comment at all.
  const isSaid = (step.review || mergeGroup) && step.outcome === 'answered';
  const omitted = [(!isLocated || mergeGroup) && 'progress', isSaid && 'ending'];
  const comments = shown.comments.filter(({ key }) => !omitted.some((part) => key === `${run.id}/${part}`));
  return { ...shown, comments };
}
