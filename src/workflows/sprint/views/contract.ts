import type { Contract } from '../../../domain/contract.ts';
import { type TierDecision, WARM } from '../../../domain/tier.ts';
import { counted } from '../../../gates/runtime/words.ts';
import { bullets, code, details, fence, prose, text } from '../../../markdown/markdown.ts';
import { chainOf } from '../../chains/state.ts';
import { storyName } from '../../kit/state/work.ts';
import type { Table } from '../../kit/table.ts';
import { blocks, dotted, exitOf, findingList, sentence, warningsOf } from '../../kit/views/parts.ts';
import { failingWord, phaseOrderOf } from '../phase-order.ts';
import type { Offer, Sprint } from '../state.ts';

const SOURCES: Partial<Record<Sprint['contractBy'], string>> = {
  person: 'Written by a maintainer.',
  ticket: 'Taken from the stored ticket.',
  'dry-run': 'Kept from the dry run.',
};

export const decisionList = ({ decisions = [] }: Contract): string | false =>
  decisions.length > 0 && `Decided where the Story is open:\n${bullets(decisions.map((one) => sentence(one)))}`;

function terms(contract: Contract, onBase: Offer['onBase']): string {
  const criteria = contract.criteria.map(({ id, kind, text: statement, says }) => {
    const before = onBase.find(({ label }) => label === id);
    if (kind === 'assert') return `**${id}** ${sentence(statement, 2000)}`;
    return `**${id}** ${says ? `${sentence(says)}\nThis ` : ''}exits 0${before ? ` (before the change: ${exitOf(before)})` : ''}\n${fence(statement, 'sh')}`;
  });
  const { metadata } = contract;
  return blocks(
    `**${contract.type}: ${text(contract.title)}**`,
    contract.items.length > 0 &&
      `${contract.completes ? 'Completes' : 'Advances'}:\n${bullets(contract.items.map((item) => sentence(item)))}`,
    `Scope:\n${bullets(contract.scope.map((entry) => sentence(entry)))}`,
    `Acceptance criteria:\n${bullets(criteria)}`,
    decisionList(contract),
    metadata &&
      dotted(
        `Risk ${metadata.risk_layer}`,
        `${counted(metadata.surface, 'file')} to change`,
        `verifiability ${metadata.verifiability}`,
      ),
    contract.storyProgress && `Story progress: ${sentence(contract.storyProgress, 2000)}`,
  );
}

const notesOf = (offer: Offer | undefined): string | undefined =>
  offer?.notes && `Planner’s notes: ${sentence(offer.notes, 2000)}`;

function offerOf(offer: Offer, { story }: Sprint): string {
  const { contract, noContract, onBase } = offer;
  if (contract) return blocks(terms(contract, onBase), notesOf(offer));
  const items = story.items.filter((_, index) => noContract?.dod_items.includes(index + 1));
  return blocks(
    noContract?.because === 'already_met' ? '**Already met:**' : '**Only a person can do this:**',
    bullets(items.map((item) => sentence(item.text))),
    prose(noContract?.evidence ?? ''),
    notesOf(offer),
  );
}

const reviewOf = ({ review }: Offer, { chain }: Sprint): string | undefined =>
  review &&
  blocks(chain ? '**Plan-reviewer**' : '**Contract-reviewer**', prose(review.summary), findingList(review.findings));

export function tierOf({ classified, reason, coldStart, forced, tier }: TierDecision): string {
  const records =
    coldStart &&
    `${coldStart.sprints} of ${WARM.sprints} sprint records, ${coldStart.postMortems} of ${WARM.postMortems} post-mortems`;
  const steps = [
    `Classifier: ${classified} (${reason})`,
    ...(coldStart ? [`Cold start: ${coldStart.tier} (${records})`] : []),
    ...(forced ? [`\`--force-tier\`: ${forced}`] : []),
  ];
  const isLowered = classified === 'T3' && coldStart?.tier === 'T2' && !forced;
  return blocks(
    `**Tier ${tier}**\n${bullets(steps)}`,
    isLowered &&
      '> [!WARNING]\n> Cold start lowers this risky change from T3 to T2, so it gets no test audit and no code review. Use `/generate --force-tier=T3`, or set `coldStart: floor`.',
  );
}

function agreed(sprint: Sprint): string | undefined {
  const { contract, offers, contractBy, forced, decision } = sprint;
  const offer = contractBy === 'person' ? undefined : offers.at(-1);
  return (
    contract &&
    blocks(
      terms(contract, offer?.onBase ?? []),
      notesOf(offer),
      SOURCES[contractBy],
      forced.includes('contract') && 'A maintainer forced this contract over the reviewer’s objections.',
      decision && !sprint.chain && tierOf(decision),
    )
  );
}

function approachOf(sprint: Sprint): string {
  const { approach, tasks = [] } = sprint.chain ?? {};
  const lines = tasks.map(({ id, task, paths, depends_on: after }) => {
    const order = after.length > 0 ? `, after ${after.map((other) => code(other)).join(', ')}` : '';
    return `${code(id)}: ${sentence(task)} (${paths.map((path) => code(path)).join(', ')}${order})`;
  });
  return blocks(
    approach && blocks(chainOf(sprint) === 'bugfix' ? '**Root cause**' : '**Design**', prose(approach)),
    lines.length > 0 && `Tasks:\n${bullets(lines)}`,
  );
}

/** The whole negotiation: where it stands on top, and its rounds folded beneath. */
export function contractComment(sprint: Sprint, isAwaitingApproval: boolean): string | undefined {
  const { offers, ids, contract, outcome } = sprint;
  const last = offers.at(-1);
  const top = agreed(sprint) ?? (last && offerOf(last, sprint));
  const state = contract ? '' : outcome === 'no-contract' ? ': none is needed' : ' (not yet agreed)';
  const rounds = offers.flatMap((offer, index) => {
    if (!offer.review) return [];
    const isOnTop = offer === last && sprint.contractBy !== 'person';
    const verdict = offer.review.verdict === 'pass' ? 'agreed' : failingWord(sprint, 'contract-review');
    return details(
      `Round ${index + 1}: ${verdict}`,
      blocks(!isOnTop && offerOf(offer, sprint), reviewOf(offer, sprint)),
    );
  });
  const question =
    isAwaitingApproval && 'Reply `/sprint approve` to begin, or `/escalate renegotiate` with what should change.';
  return top && blocks(`## Contract ${ids?.ticket}${state}`, top, approachOf(sprint), question, ...rounds);
}

export function dryRunReport(sprint: Sprint, table: Table): string {
  const { story, ids } = sprint;
  const items = story.items.map((item) => `${item.met ? '✅' : '⬜'} ${sentence(item.text)}`);
  return blocks(
    '## Dry run',
    `### Story\n\n${text(storyName(story))}\n\n${bullets(items)}`,
    `### Contract ${ids?.ticket}`,
    agreed(sprint),
    `### Forks that would run\n\n${bullets(phaseOrderOf(sprint).map((phase) => `${code(phase)}: ${table.actorOf(sprint, phase)}`))}`,
    warningsOf(sprint),
    `Nothing was pushed. ${sprint.storedTicket ? `${code(`/generate ${ids?.ticket}`)} runs this ticket.` : 'The next `/generate` uses this ticket if the Story is unchanged.'}`,
  );
}
