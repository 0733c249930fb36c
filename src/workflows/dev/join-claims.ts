import { type Contract, criterionId, keepsBehaviour } from '../../domain/contract.ts';
import { classify, higherTier, type RiskLayer, type TierMetadata } from '../../domain/tier.ts';
import { testsIn } from '../../gates/proof/claim.ts';
import type { TestPlan } from '../../gates/proof/results.ts';
import type { Sprint } from '../sprint/state.ts';
import type { Change } from './state.ts';

const ONE_RED =
  'The workstreams’ tests are joined into one command, so the red gate shows only that some fail on the base. Each workstream passed a red gate of its own.';

const TRIED_APART = 'A model tried each workstream’s criteria on that workstream’s own change, before the merge.';

/** From the least checked to the most. */
const RISKS: RiskLayer[] = ['doc', 'rename', 'config', 'logic', 'ui', 'api', 'db', 'migration', 'auth', 'security'];

const both = <Item>(ours: readonly Item[], theirs: readonly Item[]): Item[] => [...new Set([...ours, ...theirs])];
const paragraphs = (...texts: (string | undefined)[]): string | undefined =>
  texts.filter(Boolean).join('\n\n') || undefined;
/** The spaces keep nested brackets from reading as arithmetic. */
const andThen = (one: string, other: string): string => (one === other ? one : `( ${one} ) && ( ${other} )`);

function joinPlans(ours: TestPlan | undefined, theirs: TestPlan | undefined): TestPlan | undefined {
  const [one, other] = [testsIn(ours), testsIn(theirs)];
  if (!one || !other) return one ?? other ?? ours ?? theirs;
  return {
    kind: 'tests',
    command: andThen(one.command, other.command),
    paths: both(one.paths, other.paths),
    heldOut: {
      paths: both(one.heldOut.paths, other.heldOut.paths),
      command: andThen(one.heldOut.command, other.heldOut.command),
    },
    canaries: [...one.canaries, ...other.canaries],
    uncovered: [...one.uncovered, ...other.uncovered],
  };
}

/** The same sprint, with its criteria numbered after `count` others. */
function renumbered(sprint: Change, count: number): Change {
  const { plan, acceptance } = sprint;
  const { contract } = sprint;
  const ids = new Map(contract.criteria.map(({ id }, index) => [id, criterionId(count + index)]));
  const moved = <Key extends string, Item extends Record<Key, string>>(items: Item[], key: Key): Item[] =>
    items.flatMap((item) => {
      const id = ids.get(item[key].toUpperCase());
      return id ? [{ ...item, [key]: id }] : [];
    });
  const tests = testsIn(plan);
  return {
    ...sprint,
    contract: { ...contract, criteria: moved(contract.criteria, 'id') },
    plan: tests
      ? { ...tests, canaries: moved(tests.canaries, 'criterion'), uncovered: moved(tests.uncovered, 'criterion') }
      : plan,
    acceptance: acceptance && {
      ...acceptance,
      criteria: moved(acceptance.criteria, 'id'),
      probes: acceptance.probes?.map((probe) => ({
        ...probe,
        criterion: ids.get(probe.criterion?.toUpperCase() ?? ''),
      })),
    },
    offers: sprint.offers.slice(-1).map((offer) => ({ ...offer, onBase: moved(offer.onBase, 'label') })),
  };
}

/** The red gate goes by the type, so a side that has tests decides it. */
function typeOf(sides: Change[]): Contract['type'] {
  const tested = sides.filter(({ plan }) => testsIn(plan));
  const contracts = (tested.length > 0 ? tested : sides).map((side) => side.contract);
  const changing = contracts.filter((contract) => !keepsBehaviour(contract));
  return (
    (changing.find(({ type }) => type === 'feat') ?? changing[0] ?? contracts.find(({ type }) => type === 'refactor'))
      ?.type ?? 'test'
  );
}

/** What the two claim together. Its trees are the caller's to merge, and `surface` is what that merge changes. */
export function joinClaims(
  ours: Change,
  added: Change,
  { title, surface }: { title: string; surface: number },
): Partial<Sprint> & Pick<Change, 'contract'> {
  const one = ours.contract;
  const theirs = renumbered(added, one.criteria.length);
  const other = theirs.contract;
  const criteria = [...one.criteria, ...other.criteria];
  const metadata: TierMetadata = {
    verifiability: criteria.some(({ kind }) => kind === 'exec') ? 'exec' : 'manual',
    risk_layer: RISKS.findLast((risk) => [one, other].some((side) => side.metadata?.risk_layer === risk)) ?? 'logic',
    surface,
  };
  const contract = {
    ...one,
    ...{ title, criteria, metadata },
    type: typeOf([ours, theirs]),
    scope: both(one.scope, other.scope),
    storyProgress: paragraphs(one.storyProgress, other.storyProgress) ?? '',
    newDesign: one.newDesign || other.newDesign,
    ...(other.decisions && { decisions: both(one.decisions ?? [], other.decisions) }),
  };
  const { tier: classified, reason } = classify(metadata);
  const [first, second] = [ours.decision, theirs.decision];
  const tried = [ours, theirs].flatMap(({ acceptance }) => acceptance ?? []);
  const lessons = [ours, theirs].flatMap((side) => side.lessons ?? []);
  return {
    contract,
    decision: { ...first, classified, reason, tier: higherTier(first.tier, second.tier) },
    plan: joinPlans(ours.plan, theirs.plan),
    seenTests: both(ours.seenTests, theirs.seenTests),
    offers: [{ contract, onBase: [ours, theirs].flatMap(({ offers }) => offers.at(-1)?.onBase ?? []) }],
    acceptance: tried[0] && {
      ...tried[0],
      scores: tried[0].scores ?? tried[1]?.scores,
      criteria: tried.flatMap((each) => each.criteria),
      findings: tried.flatMap(({ findings }) => findings),
      // What one workstream had to leave alone, another may have had to change.
      probes: tried.flatMap(({ probes = [] }) => probes.filter(({ criterion }) => criterion)),
    },
    lessons: lessons[0] && {
      lessons: lessons.flatMap((each) => each.lessons),
      cited: lessons.flatMap(({ cited }) => cited),
    },
    summary: paragraphs(ours.summary, theirs.summary),
    notes: paragraphs(ours.notes, theirs.notes),
    warnings: both(ours.warnings, [
      ...(testsIn(ours.plan) && testsIn(theirs.plan) ? [ONE_RED] : []),
      ...(tried[0] ? [TRIED_APART] : []),
    ]),
  };
}

/** What must still be owned up to when a workstream's change has become a part of ours. */
export const withPastOf = <State extends Sprint>(ours: State, theirs: Sprint): State => ({
  ...ours,
  history: [
    ...ours.history,
    ...theirs.history.map((round) => ({ ...round, stream: `${ours.history.length}/${round.stream ?? ''}` })),
  ],
  dropped: [...ours.dropped, ...theirs.dropped],
  mends: [...ours.mends, ...theirs.mends],
  setAside: both(ours.setAside ?? [], theirs.setAside ?? []),
  signs: both(ours.signs, theirs.signs),
  forced: both(ours.forced, theirs.forced),
  warnings: both(ours.warnings, theirs.warnings),
  screenshots: both(ours.screenshots, theirs.screenshots),
  sandboxed: ours.sandboxed && theirs.sandboxed,
  model: theirs.model ?? ours.model,
});
