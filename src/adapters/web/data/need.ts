import { askerOf } from '../../../engine/family.ts';
import type { Run } from '../../../engine/run.ts';
import { branchOf, type Facts, factsOf, nameOf, titleOf } from './facts.ts';
import type { RunSource } from './source.ts';

/** What a run that waits wants of a person. */
export interface Asking {
  title: string;
  text: string;
}

export interface Need extends Asking {
  /** The run that asks, which may be one under the run that is shown. */
  asker: { id: string; name: string; title: string };
  /** Finished work that waits to be merged, which holds nothing up. */
  isReview: boolean;
  /** Another run's question is open, and takes the replies until it is answered. */
  behind?: string | undefined;
  replies: string[];
  /** The comment that asks, or the pull request. */
  url?: string | undefined;
}

/** By phase: how the key of the comment that asks begins. */
const COMMENTS: Record<string, string> = {
  approval: 'contract',
  confirm: 'question',
  question: 'question',
  escalated: 'handoff',
};

export const isReview = ({ phase }: Run): boolean => phase === 'in-review';

const lines = (...parts: (string | false | undefined)[]): string => parts.filter(Boolean).join('\n');

function contractText({ contract }: Facts): string {
  const criteria = (contract?.criteria ?? []).map(
    ({ id, kind, text }) => `${id}: ${kind === 'exec' && !/[`\n]/.test(text) ? `\`${text}\`` : text}`,
  );
  return lines(contract?.title, ...criteria);
}

export function askingOf(run: Run): Asking {
  const facts = factsOf(run);
  const { escalation, question, pullRequest, current } = facts;
  if (isReview(run)) return { title: `Review pull request #${pullRequest?.number}`, text: facts.contract?.title ?? '' };
  if (run.phase === 'approval') return { title: 'Approve the contract', text: contractText(facts) };
  const toConfirm = facts.openPulls ? 'An open pull request closes this already' : 'Confirm the next Story';
  if (run.phase === 'confirm') return { title: toConfirm, text: current?.title ?? '' };
  if (escalation && (run.phase === 'escalated' || !question))
    return { title: `Stuck in ${escalation.phase}`, text: escalation.reason };
  const recommended = question?.recommended && `Recommended: ${question.recommended}`;
  return { title: 'Answer a question', text: lines(question?.text, recommended) };
}

export async function needOf(source: RunSource, family: readonly Run[], run: Run): Promise<Need | undefined> {
  const [asker, first] = [askerOf(branchOf(family, run)), askerOf(family)];
  if (!asker) return undefined;
  const facts = factsOf(asker);
  const need = {
    ...askingOf(asker),
    asker: { id: asker.id, name: nameOf(asker), title: titleOf(facts) ?? asker.id },
    isReview: isReview(asker),
  };
  if (need.isReview) return { ...need, replies: ['/revise'], url: facts.pullRequest?.url };
  if (asker !== first) return { ...need, behind: first?.id, replies: [] };
  const { comments, replies } = source.viewOf(family);
  const comment = comments.findLast(({ key }) => key.startsWith(`${asker.id}/${COMMENTS[asker.phase]}`));
  return { ...need, replies, url: comment && (await source.commentUrl?.(asker, comment)) };
}
