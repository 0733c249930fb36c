import { contractFrom, type Proposal, whyNotCovered, whyOutOfProportion } from '../../../domain/contract.ts';
import { passed, type Verdict } from '../../../domain/verdict.ts';
import type { Step } from '../../../engine/workflow.ts';
import { runCriteria } from '../../../gates/criteria.ts';
import type { Briefing } from '../../kit/agents/brief.ts';
import { describeContract, describeEvidence, describeTasks, section } from '../../kit/agents/describe.ts';
import { measureDuring } from '../../kit/environment/prepare.ts';
import { type Working, withDropped } from '../../kit/phase.ts';
import type { Assignment } from '../../kit/state/work.ts';
import { type Routed, route, type SprintContext, sprintContext, sprintPhase } from '../phase.ts';
import { contractReviewer } from '../roles/contract-reviewer.ts';
import { type Offered, type Plan, planner } from '../roles/planner.ts';
import type { Offer, Sprint } from '../state.ts';

function whyNotTheseItems({ items }: Assignment, numbers: readonly number[]): string | undefined {
  const unmet = items.flatMap(({ met }, index) => (met ? [] : index + 1));
  // A stored ticket can be run, and then renegotiated, on a Story whose items are all met.
  const isOpen = unmet.length === 0 || numbers.some((number) => unmet.includes(number));
  if (isOpen && numbers.every((number) => number <= items.length)) return undefined;
  return `\`dod_items\` must count into the Story’s list, and name an unmet item. The unmet ones are ${unmet.join(', ')}.`;
}

export const whyNotProposed = (story: Assignment, proposal: Proposal): string | undefined =>
  whyNotTheseItems(story, proposal.dod_items) ?? whyNotCovered(proposal);

/** The task of whichever role proposes the contract. */
export function askForProposal(sprint: Sprint, task: string): Briefing {
  const earlier = sprint.offers.at(-1);
  // One that was agreed and then given up comes with the reason for that.
  const isRevised = earlier && earlier.review?.verdict !== 'pass';
  const proposal = isRevised ? [describeOffer(earlier), describeTasks(sprint.chain?.tasks ?? [])].join('\n') : '';
  return { task, withStory: 'and its plans', sections: [section('earlier_proposal', proposal)] };
}

/** Adds the proposal to the sprint's offers, with what its commands do on the base. */
export async function withOffer<State extends Sprint>(
  { gateContext }: SprintContext,
  sprint: State,
  { notes, ...proposal }: Offered,
): Promise<State> {
  const contract = contractFrom(
    proposal,
    sprint.story.items.map(({ text }) => text),
  );
  const onBase = await runCriteria(gateContext, contract, { tree: gateContext.base });
  return { ...sprint, offers: [...sprint.offers, { contract, onBase, notes }] };
}

export const proposing = (task: string): Working<Sprint, Routed> =>
  sprintPhase(async (given, before) => {
    const planning = given.fork(planner, {
      ...askForProposal(before, task),
      objection: (plan: Plan) =>
        'proposal' in plan
          ? (whyNotProposed(before.story, plan.proposal) ?? whyOutOfProportion(plan.proposal))
          : whyNotTheseItems(before.story, plan.noContract.dod_items),
    });
    const { result, work } = await measureDuring(given, before, planning);
    const context = sprintContext(given, work);
    const plan = result.report;
    const sprint = withDropped(work, result);
    if ('proposal' in plan) {
      return route(
        context,
        await withOffer(context, sprint, { ...plan.proposal, notes: plan.notes }),
        'contract',
        passed(plan.proposal.title),
      );
    }
    const offers = [...sprint.offers, { noContract: plan.noContract, onBase: [], notes: plan.notes }];
    return route(context, { ...sprint, offers }, 'contract', passed('No contract is needed.'));
  });

export const contract = proposing('Propose the contract for the next sprint of this Story.');

/** `judge` forks the role that reviews the last offer. */
export const reviewing = <State extends Sprint>(
  judge: (context: SprintContext, sprint: State, task: Briefing) => Promise<{ sprint: Sprint; report: Verdict }>,
): Working<State, Routed | Step<Sprint, 'contract' | 'ended'>> =>
  sprintPhase(async (context, before: State) => {
    const offer = before.offers.at(-1);
    if (!offer) return { to: 'contract', state: before };
    const { sprint, report } = await judge(context, before, {
      task: `Judge the planner’s proposal.${before.onHead ? ' The <story> is someone’s open pull request, and the contract is for <request> alone. An answer to a mere question counts as `already_met`.' : ''}`,
      withStory: 'and its plans',
      sections: [
        section('proposal', describeOffer(offer)),
        section('tasks', describeTasks(before.chain?.tasks ?? [])),
        section('criteria_on_base', describeEvidence(offer.onBase)),
      ],
    });
    const state = { ...sprint, offers: sprint.offers.with(-1, { ...offer, review: report }) };
    if (report.verdict === 'fail') return route(context, state, 'contract-review', report);
    const step = route(
      context,
      { ...state, contract: offer.contract, contractBy: 'planner' },
      'contract-review',
      report,
    );
    return offer.contract ? step : { to: 'ended', state: { ...step.state, outcome: 'no-contract' } };
  });

export const contractReview = reviewing(async (context, sprint, task) => {
  const result = await context.fork(contractReviewer, task);
  return { sprint: withDropped(sprint, result), report: result.report };
});

const describeOffer = ({ contract, noContract, notes }: Offer): string =>
  [
    contract && describeContract(contract),
    noContract &&
      `No contract for item ${noContract.dod_items.join(', ')}: ${noContract.because}.\nEvidence: ${noContract.evidence}`,
    notes && `The planner’s notes: ${notes}`,
  ]
    .filter(Boolean)
    .join('\n');
