import type { ProofRecord } from '../../../gates/proof/record.ts';
import { prose } from '../../../markdown/markdown.ts';
import { describeContract, section } from '../../kit/agents/describe.ts';
import { blocks } from '../../kit/views/parts.ts';
import { ending, examining } from '../phase.ts';
import { answerer } from '../roles/answerer.ts';
import { subjectOf } from '../views/reports.ts';

/** Without the held-out tests and all output, since the roles that write code will read the answer. */
function describeRecord({ contract, gates }: ProofRecord): string {
  const results = gates.map(({ gate, passed, summary, notProved }) =>
    [`# ${gate}: ${passed ? 'passed' : 'FAILED'}`, summary, ...notProved.map((what) => `Not proved: ${what}`)].join(
      '\n',
    ),
  );
  return [describeContract(contract), ...results].join('\n\n');
}

export const answer = examining(async ({ fork }, step) => {
  const { request, head, proof, staleProof } = step;
  const thread = request.askedIn?.thread;
  const task = [
    request.text ? 'Answer the <request>.' : 'Answer the last question in the <story>.',
    thread && `It was asked in the review thread that begins with review comment ${thread}.`,
    staleProof && 'The pull request’s proof is for an earlier state of it, so claim nothing from that.',
  ];
  const { report } = await fork(answerer, {
    task: task.filter(Boolean).join(' '),
    withStory: 'alone',
    withDiff: head !== undefined,
    sections: [section('proof', proof && describeRecord(proof))],
  });
  return ending(step, blocks(prose(report.answer), `A model read ${subjectOf(step)}. Nothing was changed.`));
});
