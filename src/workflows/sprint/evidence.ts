import { itemText } from '../../domain/story/items.ts';
import { claimsOf } from './proof/criteria.ts';
import type { Sprint } from './state.ts';

/** What a merge does for the Story, once the work has shipped. It meets only the items that are proved. */
export function deliveredBy(sprint: Sprint): { items: string[]; completes: boolean } {
  const { items, completes } = claimsOf(sprint);
  const proved = items.filter(({ status }) => status === 'proved');
  const isEmpty = proved.length === 0 && items.length > 0;
  return { items: (isEmpty ? items : proved).map(({ text }) => text), completes: completes && !isEmpty };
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
