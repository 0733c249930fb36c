import { criteriaOf } from '../../domain/contract.ts';
import { itemText } from '../../domain/story/items.ts';
import type { Ruling } from '../../domain/verdict.ts';
import type { Evidence } from '../../gates/proof/results.ts';
import { known } from '../kit/state/work.ts';
import type { Sprint } from './state.ts';

interface CriterionEvidence {
  /** Its own command, on the head. */
  ran: Evidence | undefined;
  /** The held-out tests pass, and fail on an edit that is this criterion's alone. */
  hasCanary: boolean;
  /** The acceptance-tester's trial. */
  tried: Ruling | undefined;
  /** The qa-reviewer's pass, from the gates' output, or in the other chains the code-reviewer's. */
  read: { evidence: string } | undefined;
}

export function evidenceOn({ gates, plan, acceptance, chain }: Sprint, id: string): CriterionEvidence {
  const isNamed = plan?.kind === 'tests' && plan.canaries.some(({ criterion }) => criterion === id);
  return {
    ran: gates.find(({ gate }) => gate === 'criteria')?.evidence.findLast(({ label }) => label === id),
    hasCanary:
      isNamed && gates.some(({ gate, passed, shared }) => gate === 'canary' && passed && !shared?.includes(id)),
    tried: acceptance?.criteria.find((given) => given.id.toUpperCase() === id),
    read: chain?.rulings.find((given) => given.id === id && given.verdict === 'pass'),
  };
}

function isShown(sprint: Sprint, id: string): boolean {
  const { ran, hasCanary, tried, read } = evidenceOn(sprint, id);
  return ran ? ran.exitCode === 0 : hasCanary || tried?.verdict === 'pass' || read !== undefined;
}

/** The ids of the item's criteria that have evidence. */
export const shownCriteria = (sprint: Sprint, item: string): string[] =>
  criteriaOf(known(sprint, 'contract'), item).flatMap(({ id }) => (isShown(sprint, id) ? id : []));

/** What a merge does for the Story. It meets an item only through a criterion that has evidence. */
export function deliveredBy(sprint: Sprint): { items: string[]; completes: boolean } {
  const { items, completes } = known(sprint, 'contract');
  const shown = items.filter((item) => shownCriteria(sprint, item).length > 0);
  return shown.length > 0 || items.length === 0 ? { items: shown, completes } : { items, completes: false };
}

/** For each item that the Story now has, whether it is met once the pull request is merged. */
export function metByMerge(sprint: Sprint): boolean[] {
  const { story, issueNow = story } = sprint;
  const delivered = sprint.shipped ?? (sprint.contract && deliveredBy(sprint));
  const texts = delivered?.completes ? delivered.items.map(itemText) : [];
  return issueNow.items.map(({ met, text }) => met || texts.includes(itemText(text)));
}

export function closesIssue(sprint: Sprint): boolean {
  const { story, issueNow = story } = sprint;
  if (!issueNow.isLast || !sprint.contract) return false;
  return (sprint.shipped ?? deliveredBy(sprint)).completes && metByMerge(sprint).every(Boolean);
}
