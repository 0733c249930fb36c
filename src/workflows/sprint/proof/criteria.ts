import { type Criterion, criteriaOf } from '../../../domain/contract.ts';
import { itemText } from '../../../domain/story/items.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import type { Probe } from '../../../gates/probes.ts';
import type { GateResult } from '../../../gates/proof/results.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { chainOf } from '../../chains/state.ts';
import { treeOf } from '../../kit/state/work.ts';
import { exitOf } from '../../kit/views/parts.ts';
import type { Sprint } from '../state.ts';
import type { ClaimStatus, Proof } from './proof.ts';

const MAX_RULING_CHARS = 400;
const MAX_INLINE_COMMAND = 80;

/** Evidence counts only for the tree that it was gathered on. Older runs kept no note of that. */
const isAbout = (sprint: Sprint, tree: string | undefined): boolean => (tree ?? treeOf(sprint)) === treeOf(sprint);

export const currentGates = (sprint: Sprint): GateResult[] => (isAbout(sprint, sprint.gatesTree) ? sprint.gates : []);

export const areRulingsCurrent = (sprint: Sprint): boolean => isAbout(sprint, sprint.rulingsTree);

export const currentProbes = ({ probes, base, ...sprint }: Sprint): Probe[] =>
  probes?.base === base.commit && probes.tree === (sprint.tree ?? base.commit) ? probes.results : [];

/** What goes into the proof's record. */
export const evidenceIn = (sprint: Sprint): { gates: GateResult[]; mutation: Sprint['hunks']; probes: Probe[] } => ({
  gates: sprint.gates,
  mutation: sprint.hunks,
  probes: currentProbes(sprint),
});

/** The held-out tests pass, and fail on an edit that is this criterion's alone. */
export function hasCanary(sprint: Sprint, id: string): boolean {
  const { plan } = sprint;
  return (
    plan?.kind === 'tests' &&
    plan.canaries.some(({ criterion }) => criterion === id) &&
    currentGates(sprint).some(({ gate, passed, shared }) => gate === 'canary' && passed && !shared?.includes(id))
  );
}

interface Observation {
  holds: boolean;
  text: string;
}

function runOf(sprint: Sprint, id: string): Observation[] {
  const ran = currentGates(sprint)
    .find(({ gate }) => gate === 'criteria')
    ?.evidence.findLast(({ label }) => label === id);
  if (!ran) return [];
  const before = sprint.offers.at(-1)?.onBase.find(({ command }) => command === ran.command);
  const text = `Ran: ${exitOf(ran)}${before ? ` (before: ${exitOf(before)})` : ''}.`;
  return [{ holds: ran.exitCode === 0 && !ran.timedOut, text }];
}

function rulingsOn(sprint: Sprint, id: string): Observation[] {
  if (!areRulingsCurrent(sprint)) return [];
  const read = `A model’s reading of ${chainOf(sprint) === 'feature' ? 'the gates’ output' : 'the change'}`;
  return [
    ...(sprint.acceptance?.criteria ?? []).map((ruling) => ({ ...ruling, by: 'Tried by a model' })),
    ...(sprint.chain?.rulings ?? []).map((ruling) => ({ ...ruling, by: read })),
  ]
    .filter((ruling) => ruling.id.toUpperCase() === id && ruling.verdict !== 'inconclusive')
    .map(({ by, verdict, evidence }) => ({
      holds: verdict === 'pass',
      text: `${by}${verdict === 'pass' ? '' : ', which finds it not met'}: ${cut(oneLine(evidence), MAX_RULING_CHARS)}`,
    }));
}

function sentenceOf({ kind, text, says }: Criterion): string {
  if (says || kind === 'assert') return says ?? text;
  if (text.length <= MAX_INLINE_COMMAND && !/[`\n]/.test(text)) return `\`${text}\` succeeds`;
  return text.includes('\n')
    ? `A script of ${counted(text.split('\n').length, 'line')} succeeds`
    : 'Its command succeeds';
}

/** One failure outweighs every pass. */
const statusOf = (holds: boolean[]): ClaimStatus =>
  holds.includes(false) ? 'failed' : holds.length > 0 ? 'proved' : 'not-proved';

/** The chain from the Story's items, through the criteria, to the evidence. */
export function claimsOf(sprint: Sprint): Pick<Proof, 'items' | 'criteria' | 'completes'> {
  const { contract } = sprint;
  if (!contract) return { items: [], criteria: [], completes: false };
  const criteria = contract.criteria.map((criterion) => {
    const { id } = criterion;
    const canary = hasCanary(sprint, id) ? [{ holds: true, text: 'Held-out tests pass, and fail on its canary.' }] : [];
    const byCode = [...runOf(sprint, id), ...canary];
    const seen = [...byCode, ...rulingsOn(sprint, id)];
    const status = statusOf(seen.map(({ holds }) => holds));
    return {
      ...criterion,
      says: sentenceOf(criterion),
      status,
      evidence: seen.map(({ text }) => text),
      isSeenByCode: byCode.length > 0,
    };
  });
  const items = contract.items.map((text) => {
    const ids = criteriaOf(contract, text).map(({ id }) => id);
    const judged = criteria.filter(({ id, status }) => ids.includes(id) && status !== 'not-proved');
    return { text, criteria: ids, status: statusOf(judged.map(({ status }) => status === 'proved')) };
  });
  return { items, criteria, completes: contract.completes };
}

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
