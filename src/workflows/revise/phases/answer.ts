import { shippedTree } from '../../../gates/proof/claim.ts';
import { treeOf } from '../../kit/state/work.ts';
import { lightweightPhase, type SprintContext } from '../../sprint/phase.ts';
import { answerThreads, inCommit, type Revised } from '../../sprint/revision/answers.ts';
import { offerOf } from '../offer.ts';
import { asksLeft, type OnPull, type Revise } from '../state.ts';
import { offerReport, suggestionsReview } from '../view.ts';
import { pullOf } from './locate.ts';

/** Posts the suggestions, and gives the rest of the offer as Markdown. */
async function offer(context: SprintContext, revise: OnPull): Promise<string> {
  const { repository, gateContext, run } = context;
  const { forge, number } = pullOf(context, revise);
  const head = revise.base.commit;
  const tree = await shippedTree(gateContext, { tree: treeOf(revise), unshipped: revise.unshipped });
  const offered = await offerOf(repository, revise.onHead.start, head, tree);
  if (offered.suggestions.length > 0)
    await forge.ensureReview(number, { key: `${run.id}/suggestions`, head, ...suggestionsReview(offered) });
  return offerReport(offered);
}

function revisedBy({ outcome, pushed, changes }: Revise): Revised | undefined {
  if (outcome !== 'proposed') return undefined;
  return { where: pushed ? inCommit(pushed) : 'The revision is offered on this pull request.', changes };
}

/** Apart from `ship`, so that the run knows of its commit whatever GitHub then does. */
export const answer = lightweightPhase(async (context, before: OnPull) => {
  const { forge, number } = pullOf(context, before);
  const { threads = [], replies = [], outcome, offers } = before;
  if (outcome === 'closed') return { to: 'ended', state: before };
  const revise = before.whyOffered ? { ...before, report: await offer(context, before) } : before;
  const summary = outcome === 'proposed' ? revise.summary : (revise.report ?? offers.at(-1)?.noContract?.evidence);
  await answerThreads(forge, number, { threads, replies, summary }, revisedBy(revise));
  return { to: 'ended', state: { ...revise, later: asksLeft(revise, context.run) } };
});
