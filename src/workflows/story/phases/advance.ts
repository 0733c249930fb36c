import type { Step } from '../../../engine/workflow.ts';
import { findBase } from '../../kit/base.ts';
import { isNote } from '../../kit/messages.ts';
import type { Joining, Working } from '../../kit/phase.ts';
import { Revise } from '../../revise/state.ts';
import { Sprint } from '../../sprint/state.ts';
import { isAbout, type StoryRun } from '../state.ts';
import { endings } from '../view.ts';
import { end } from './read.ts';

type Next = Step<StoryRun, 'advance' | 'ended'>;

/** A stored ticket is run once. What follows it is the rest of its Story. */
const pastTicket = (story: StoryRun): StoryRun =>
  story.request.target?.kind === 'ticket'
    ? { ...story, request: { ...story.request, target: story.current && { kind: 'story', id: story.current.id } } }
    : story;

export function skip(story: StoryRun): Next {
  const { current, source } = story;
  // No Story was read, so there is no telling which would come after it.
  if (!current) return end({ ...story, skipped: [{ id: source.title, issue: source.issue }] }, 'stopped');
  const skipped = [...story.skipped, current];
  return {
    to: 'advance',
    state: { ...pastTicket(story), skipped, signs: [], openPulls: undefined, escalation: undefined },
  };
}

function afterMerge(story: StoryRun, sprint: Sprint): Next {
  const { shipped: contract, signs } = sprint;
  const { id, issue, specReference } = sprint.story;
  if (!contract || contract.items.length === 0) return end(story, 'done');
  const toTick = contract.completes ? contract.items : [];
  const settled = [
    ...story.settled,
    ...toTick.map((text) => ({ story: id, issue, specReference, text, how: 'merged' as const })),
  ];
  return { to: 'advance', state: { ...pastTicket(story), settled, toTick, signs, followsMerge: true } };
}

function afterNoContract(story: StoryRun, { offers, story: { id, issue, specReference, items } }: Sprint): Next {
  const claim = offers.at(-1)?.noContract;
  const fresh = items
    .filter(({ met }, index) => !met && claim?.dod_items.includes(index + 1))
    .filter(
      ({ text }) =>
        !story.settled.some(
          (item) => isAbout(item, { id, issue, specReference }) && item.text === text && item.how !== 'merged',
        ),
    );
  if (!claim || fresh.length === 0 || story.request.dryRun) return end(story, 'done');
  const settled = [
    ...story.settled,
    ...fresh.map(({ text }) => ({ story: id, issue, specReference, text, how: claim.because })),
  ];
  return { to: 'advance', state: { ...story, settled } };
}

/** Any other workflow runs once. A merge still ticks the items that it completed. */
function afterWorkflow(story: StoryRun, { outcome, shipped }: Pick<Sprint, 'outcome' | 'shipped'>): Next {
  if (outcome === 'merged' && shipped?.completes && shipped.items.length > 0)
    return { to: 'advance', state: { ...story, toTick: shipped.items, followsMerge: true } };
  if (outcome === 'skipped') return end({ ...story, skipped: story.current ? [story.current] : [] }, 'stopped');
  if (outcome === 'failed') return end(story, 'failed');
  return end(story, ['closed', 'aborted', 'stopped'].includes(outcome ?? '') ? 'stopped' : 'done');
}

export const afterSprint: Joining<StoryRun, Next | Step<StoryRun, 'read'>> = {
  kind: 'join',
  // A note is for the Story's later sprints too.
  shares: isNote,
  joined(story, [child]) {
    const { later: asks = [] } = Revise.pick({ later: true }).parse(child);
    if (asks.length > 0) return { to: 'read', state: { ...story, request: { ...story.request, asks } } };
    if (story.request.workflow) return afterWorkflow(story, Sprint.pick({ outcome: true, shipped: true }).parse(child));
    const sprint = Sprint.parse(child);
    if (sprint.outcome === 'merged') return afterMerge(story, sprint);
    if (sprint.outcome === 'no-contract') return afterNoContract(story, sprint);
    if (sprint.outcome === 'skipped') return skip(story);
    return end(story, sprint.outcome === 'dry-run' || sprint.outcome === 'proposed' ? 'done' : 'stopped');
  },
};

/** Between sprints: ticks what was merged, and takes in a maintainer's edits to the issue. */
export const advance: Working<StoryRun, Step<StoryRun, 'read' | 'ended'>> = {
  kind: 'work',
  isLightweight: true,
  async perform({ host }, story) {
    const { current, toTick } = story;
    // A Story from a file has no boxes in the issue where it was asked for.
    if (current?.issue && !current.specReference && toTick.length > 0)
      await host.forge?.tick(current.issue, current.id, toTick);
    if (story.request.workflow && toTick.length > 0) return end(story, 'done');
    const { config } = await findBase(host, story.request.base);
    const source = host.forge ? await host.forge.refreeze(story.source, config) : story.source;
    if (!source) return end(story, 'stopped', endings.editedByOther(config.label));
    return { to: 'read', state: { ...story, source, toTick: [] } };
  },
};
