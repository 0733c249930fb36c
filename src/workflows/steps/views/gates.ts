import { digestOf } from '../../../gates/proof/record.ts';
import { bullets, code } from '../../../markdown/markdown.ts';
import { known } from '../../kit/state/work.ts';
import { blocks, sentence } from '../../kit/views/parts.ts';
import type { CheckView } from '../../kit/views/work.ts';
import { gateOutput, gatesTable, gatesTitle } from '../../sprint/views/proof.ts';
import { conclusionOf, type SingleStep } from '../state.ts';
import { subjectOf } from './reports.ts';

const NAME = 'Sprintwright /verify-local';

function titleOf(step: SingleStep): string {
  const failed = step.gates.filter(({ passed }) => !passed).map(({ gate }) => gate);
  const checks = step.gates.some(({ showsNothing }) => showsNothing) ? 'No check could be compared' : 'The checks pass';
  return {
    success: step.proof ? gatesTitle(step) : `${checks}, and the tests need the change`,
    neutral: `${checks}, but no test is shown to need the change`,
    failure: `Failed: ${failed.join(', ')}`,
  }[conclusionOf(step)];
}

function summaryOf(step: SingleStep): string {
  const { proof, staleProof, gates, sandboxed } = step;
  const doubts = [...new Set(gates.flatMap(({ notProved }) => notProved))].map((doubt) => sentence(doubt));
  if (!sandboxed) doubts.unshift('**Commands ran without a sandbox** (`SPRINTWRIGHT_SANDBOX=none`).');
  return blocks(
    `Ran on ${subjectOf(step)}.${proof ? ` This replays the proof with the digest ${code(digestOf(proof))}.` : ''}`,
    staleProof && `The proof in ${code(staleProof)} is for an earlier state of this branch, so it was not replayed.`,
    gatesTable(step),
    doubts.length > 0 && `### Not proved\n\n${bullets(doubts)}`,
  );
}

export function gatesReport(step: SingleStep): string {
  const failed = conclusionOf(step) === 'failure' ? step.gates.filter(({ passed }) => !passed) : [];
  return blocks(`## ${titleOf(step)}`, summaryOf(step), gateOutput({ gates: failed }));
}

/** It has a name of its own, so that it never replaces a sprint's. */
export function gatesCheck(step: SingleStep, isWorking: boolean): CheckView {
  const check = { name: NAME, head: known(step, 'head'), text: '', untested: [] };
  if (step.gates.length > 0) {
    const text = gateOutput(step);
    return { ...check, conclusion: conclusionOf(step), title: titleOf(step), summary: summaryOf(step), text };
  }
  return isWorking
    ? { ...check, conclusion: null, title: 'The gates are running', summary: 'There is no result yet.' }
    : { ...check, conclusion: 'cancelled', title: 'Not finished', summary: 'The pull request’s comments say why.' };
}
