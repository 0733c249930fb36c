import { spentOn, type Usage } from '../../domain/usage.ts';
import { counted } from '../../gates/runtime/words.ts';
import { details, fence, prose } from '../../markdown/markdown.ts';
import type { ReviewDraft } from '../kit/host.ts';
import { blocks, changeList, cost, dotted, sentence } from '../kit/views/parts.ts';
import { type CheckView, commentsOf, type Shown, type WorkView, workEnding } from '../kit/views/work.ts';
import type { Proof } from '../sprint/proof/proof.ts';
import { NOTHING_CHANGED } from '../sprint/revision/answers.ts';
import { contractComment } from '../sprint/views/contract.ts';
import { sprintHandoff } from '../sprint/views/handoff.ts';
import { probeList } from '../sprint/views/probes.ts';
import {
  checkRunOf,
  claimList,
  gatesTable,
  linesToRead,
  minorRemarks,
  notProvedList,
  replayLine,
} from '../sprint/views/proof.ts';
import { progressComment } from '../sprint/views/sprint.ts';
import { isExactInComment, type Offered } from './offer.ts';
import { asksLeft, type Revise, reviseReplies } from './state.ts';

/** It speaks of one commit, so it must not pass for the proof of the whole pull request. */
const CHECK_NAME = 'Sprintwright /revise';

const EFFECTS = {
  '/escalate force': 'Go on anyway. The proof will say so, and every other gate still applies.',
  '/escalate abort': 'End the revision. The branch stays as it is.',
};

export const suggestionsReview = ({ suggestions }: Offered): Pick<ReviewDraft, 'body' | 'comments'> => ({
  body: 'The revision, as suggestions. They were proved together, so commit them as one batch.',
  comments: suggestions.map(({ text, ...place }) => ({
    ...place,
    // With no line at all between its fences, a suggestion deletes.
    body: text ? fence(text, 'suggestion') : '```suggestion\n```',
  })),
});

export function offerReport({ suggestions, patch }: Offered): string {
  const suggested = suggestions.length > 0 && `A review has ${counted(suggestions.length, 'suggestion')}.`;
  if (!patch) return suggested || '';
  const what = suggested ? 'The rest' : 'The change';
  const isExact = isExactInComment(patch);
  return blocks(
    suggested,
    isExact
      ? `${what} cannot be suggested on the lines of the diff. Apply this with \`git apply\`:`
      : `${what} cannot be suggested, and a comment cannot hold it exactly. The run’s page has the whole diff.`,
    isExact && details('Patch', fence(patch, 'diff')),
  );
}

function proofComment(revise: Revise, proof: Proof, usage: Usage): string {
  const { pushed, whyOffered, report, summary, base, changes, decision } = revise;
  return blocks(
    pushed ? `## Revised in ${pushed}` : '## A revision is offered',
    linesToRead(proof),
    summary && prose(summary),
    changeList(changes),
    whyOffered && sentence(whyOffered),
    report,
    claimList(proof, pushed ? undefined : 'The offered change'),
    probeList(proof.probes),
    notProvedList(proof),
    minorRemarks(proof),
    '### Proof',
    `It is of this change on top of ${base.commit}, and says nothing of the rest of the pull request.`,
    dotted(`Tier ${decision?.tier}`, cost(usage)),
    gatesTable(proof),
    proof.mutants,
    replayLine(proof),
  );
}

function endingOf(revise: Revise, usage: Usage): string | undefined {
  const { outcome, headProof, report, offers } = revise;
  if (outcome === 'proposed') return headProof && proofComment(revise, headProof, usage);
  if (outcome === 'failed') return report;
  if (outcome === 'closed') return `The pull request is no longer open. ${NOTHING_CHANGED}`;
  const words = outcome === 'answered' ? report : outcome === 'no-contract' && offers.at(-1)?.noContract?.evidence;
  if (words) return blocks(prose(words), NOTHING_CHANGED);
  return blocks(workEnding(revise, usage), !revise.pushed && NOTHING_CHANGED);
}

function checksOf(revise: Revise): CheckView[] {
  const { headProof, pushed, base } = revise;
  const check =
    headProof && checkRunOf({ ...revise, checkRun: { head: pushed ?? base.commit, conclusion: 'success' } }, true);
  if (!check) return [];
  if (pushed) return [{ ...check, name: CHECK_NAME }];
  const summary = blocks(
    'This commit does not have the change, and is not proved. What follows is about it with the whole offer applied.',
    claimList(headProof, 'The offered change'),
    notProvedList(headProof),
    gatesTable(headProof),
  );
  return [
    { ...check, name: CHECK_NAME, conclusion: 'neutral', title: 'A proved change is offered', summary, untested: [] },
  ];
}

export function reviseView({ run, state: revise }: Shown<Revise>): WorkView {
  const { escalation, request, later, outcome, threads = [] } = revise;
  const usage = spentOn(run);
  const replies = reviseReplies(revise, run.phase);
  const progress = revise.ids && progressComment(revise, run);
  const contract = contractComment(revise, run.phase === 'approval');
  const handoff = run.phase === 'escalated' && escalation && sprintHandoff(revise, escalation, usage, EFFECTS, replies);
  const isDropping =
    !later &&
    asksLeft(revise, run).length > 0 &&
    'What was asked while it worked is not taken up. Ask again if it still applies.';
  const ending = run.status === 'ended' && blocks(endingOf(revise, usage), isDropping);
  const isProof = outcome === 'proposed';
  const isSaidInThreads = outcome === 'no-contract' && threads.length >= (request.asks?.length ?? 0);
  const whereAsked = commentsOf(run, {
    [`handoff-${escalation?.number}`]: handoff,
    ending: !isProof && !isSaidInThreads && ending,
  });
  return {
    comments: [
      ...commentsOf(run, { progress, contract: run.phase === 'approval' || escalation ? contract : undefined }),
      ...whereAsked.map((comment) => ({ ...comment, answers: request.asks?.at(-1)?.message })),
      ...commentsOf(run, { proof: isProof && ending }),
    ],
    checks: checksOf(revise),
    report: handoff || ending || contract || progress || '',
    replies,
  };
}
