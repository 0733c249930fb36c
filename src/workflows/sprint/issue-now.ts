import { ifReadable } from '../../domain/problem.ts';
import { hasItems, itemsOf, readStories, type StoryText } from '../../domain/story/story.ts';
import type { Forge, Host, PullRequestNews } from '../kit/host.ts';
import { withPullRequest } from '../kit/shipping/propose.ts';
import type { Assignment, With } from '../kit/state/work.ts';
import { closesIssue } from './proof/criteria.ts';
import type { OnBranch, Sprint } from './state.ts';
import { issueLine } from './views/pull-request.ts';

type Standing = NonNullable<Sprint['issueNow']>;

/** The Story's items as its issue now has them. */
export function standingIn(issue: StoryText, story: Assignment): Standing {
  const read = readStories(issue);
  const [first] = read.stories;
  const hasOwn = read.isSet || (first !== undefined && hasItems(first));
  // The Story is in a file, or is a title. Another title asks for nothing more, but new items do.
  if (story.specReference) return { items: story.items, isLast: story.isLast && !hasOwn };
  if (!hasOwn && !hasItems(story)) return { items: story.items, isLast: story.isLast };

  const all = itemsOf(read);
  const isOwn = ({ member }: (typeof all)[number]): boolean => member === null || member === story.id;
  const wasMet = (item: (typeof all)[number]): boolean =>
    story.metUnticked?.includes(item.key) ??
    (isOwn(item) ? story.items.some(({ met, text }) => met && text === item.text) : story.isLast);
  const isMet = (item: (typeof all)[number]): boolean => item.met || wasMet(item);
  const items = all.filter(isOwn).map((item) => ({ text: item.text, met: isMet(item) }));
  // Any workflow but `/generate` takes a set as one text, and never closes it.
  if (items.length === 0) return { items: story.items, isLast: false };
  return { items, isLast: read.isSet ? all.every((item) => isOwn(item) || isMet(item)) : story.isLast };
}

/** Only boxes and items are taken from it, and no role sees them, so it does not matter who edited it. */
export async function withIssueNow<State extends Sprint>(forge: Forge | undefined, before: State): Promise<State> {
  const sprint = before.shipped && closesIssue(before) ? { ...before, hasSaidCloses: true } : before;
  const { story } = sprint;
  const [issue] = (story.issue && (await forge?.findIssues(`#${story.issue}`))) || [];
  if (!issue) return sprint;
  const standing = ifReadable(() => standingIn(issue, story)) ?? { items: story.items, isLast: false };
  return { ...sprint, issueNow: { ...standing, isLast: standing.isLast && !issue.hasOpenSubIssues } };
}

/** Makes the open pull request's `Closes` true of the issue as it stands. */
export async function followIssue<State extends With<OnBranch, 'pullRequest'>>(
  host: Host,
  before: State,
): Promise<State> {
  const sprint = await withIssueNow(host.forge, before);
  const { report, contract } = sprint;
  const [was, is] = [issueLine(before), issueLine(sprint)];
  if (!report || !contract || !is || was === is) return sprint;
  const lines = report.split('\n');
  const at = lines.lastIndexOf(was ?? '');
  if (at < 0) return sprint;
  const changed = {
    ...sprint,
    contract,
    earlierReport: sprint.earlierReport ?? report,
    report: lines.with(at, is).join('\n'),
  };
  return withPullRequest(host, changed, sprint.pullRequest.number);
}

/**
 * Our `Closes` closes an issue that has work left when the merge comes before we know of an edit, or when a person
 * has edited its line, which we then leave alone.
 */
export async function merged(
  forge: Forge | undefined,
  before: With<Sprint, 'pullRequest'>,
  { closes }: Pick<PullRequestNews, 'closes'>,
): Promise<Sprint> {
  const sprint = await withIssueNow(forge, before);
  const { issue } = sprint.story;
  const wasClosed = issue && (closesIssue(before) || (sprint.hasSaidCloses && closes?.includes(issue)));
  if (wasClosed && !closesIssue(sprint)) await forge?.reopen(issue, sprint.pullRequest.number);
  return { ...sprint, outcome: 'merged' };
}
