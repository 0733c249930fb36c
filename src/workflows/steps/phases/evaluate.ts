import { browser } from '../../../agent/tools/browser.ts';
import { type Contract, criterionId } from '../../../domain/contract.ts';
import { storyLinkIn } from '../../../domain/issue-links.ts';
import { readStories } from '../../../domain/story/story.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { isUnexplained } from '../../../gates/probes.ts';
import type { Forge } from '../../kit/host.ts';
import { workContext } from '../../kit/phase.ts';
import type { Assignment } from '../../kit/state/work.ts';
import { blocks } from '../../kit/views/parts.ts';
import { keepScreenshots, proberFor } from '../../sprint/probes.ts';
import { type Acceptance, acceptanceTester } from '../../sprint/roles/acceptance-tester.ts';
import { probeList } from '../../sprint/views/probes.ts';
import { ending, examining } from '../phase.ts';
import type { SingleStep } from '../state.ts';
import { evaluationReport, type TriedItem } from '../views/reports.ts';

/** A pull request's Story is the issue that it closes or is part of, else its own description. */
async function storyOf(forge: Forge | undefined, { story }: SingleStep): Promise<Assignment> {
  const reference = story.isPull && storyLinkIn(story.body);
  const [issue] = (reference && (await forge?.findIssues(reference, { followsMoves: true }))) || [];
  if (!reference || !issue) return story;
  const items = readStories(issue).stories.flatMap((one) => one.items);
  return { ...story, id: reference, title: visibleText(issue.title), body: visibleText(issue.body), items };
}

/** Ticked items count too: a later sprint may have broken one. */
const contractFor = ({ title, items }: Assignment): Contract => ({
  title,
  type: 'feat',
  items: [],
  completes: true,
  scope: ['The whole Story'],
  criteria: items.map(({ text }, index) => ({ id: criterionId(index), kind: 'assert', text })),
  storyProgress: '',
  newDesign: false,
});

const triedItems = ({ criteria }: Contract, report: Acceptance): TriedItem[] =>
  criteria.flatMap(({ id, text }) => {
    const rulings = report.criteria.filter((ruling) => ruling.id.toUpperCase() === id);
    const ruling = rulings.find(({ verdict }) => verdict === 'fail') ?? rulings[0];
    return ruling ? { ...ruling, id, text } : [];
  });

export const evaluate = examining(async (context, step) => {
  const story = await storyOf(context.host.forge, step);
  const contract = contractFor(story);
  const scope = step.head
    ? 'The diff is a pull request for it, which may do only a part.'
    : 'There is no diff to judge: try the repository as it stands.';
  const prober = step.tree ? proberFor(context, step.tree) : undefined;
  const { report, images } = await workContext(context, { ...step, story, contract }).fork(acceptanceTester, {
    task: `Try the whole Story as its user would, and rule on every criterion; each is one of its items, ticked or not. No gate has run, so do not assume that the tests pass. ${scope}`,
    extraTools: [browser, ...(prober ? [prober.tool] : [])],
    withStory: 'alone',
    withDiff: step.head !== undefined,
    objection(given) {
      const tried = triedItems(contract, given).map(({ id }) => id);
      const skipped = contract.criteria.map(({ id }) => id).filter((id) => !tried.includes(id));
      return skipped.length > 0
        ? `There is no ruling on ${skipped.join(', ')}. Try each, and report again.`
        : undefined;
    },
  });
  const screenshots = await keepScreenshots(context, images);
  const linkTo = (blob: string): string | undefined => context.linkTo?.(context.run.id, blob);
  const links = screenshots.flatMap((blob) => linkTo(blob) ?? []);
  const probes = (await prober?.run(contract, report.probes)) ?? [];
  const items = triedItems(contract, report);
  const isMet =
    report.verdict === 'pass' && items.every(({ verdict }) => verdict === 'pass') && !probes.some(isUnexplained);
  const state = { ...step, screenshots };
  const evaluation = evaluationReport({ ...state, story }, { report, items, isMet, links });
  return ending(state, blocks(evaluation, probeList(probes, linkTo)), isMet);
});
