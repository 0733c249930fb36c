import type { Message } from '../../../engine/run.ts';
import type { Step } from '../../../engine/workflow.ts';
import { bodyOf, isNote, isStop } from '../../kit/messages.ts';
import { known } from '../../kit/state/work.ts';
import { shareAsBase } from '../../kit/trees.ts';
import { visibleTree } from '../../sprint/held-out.ts';
import { Sprint } from '../../sprint/state.ts';
import { describeResult } from '../describe.ts';
import { type DevPhase, devWork } from '../phase.ts';
import type { Part } from '../roles/classifier.ts';
import { Dev, type Dispatch, isTop, type Result, withDev } from '../state.ts';
import { prepared } from './merge.ts';

function backgroundOf(work: Dev, task: string): string {
  const { story, dev } = work;
  const { text } = work.request;
  const request = dev.background ?? [
    !task.includes(text) && `The request: ${text}`,
    story.body && `The issue: ${story.body}`,
  ];
  const results = dev.results.filter(({ hollow }) => !hollow).map(describeResult);
  return [request, results].flat().filter(Boolean).join('\n\n');
}

function workstreamFor(work: Dev, { id, kind, task, is_whole }: Part, base: string): Dev {
  const { request, story, config, ids, advice, answered, grants, spentAtGrant, dev } = work;
  const background = backgroundOf(work, task);
  return Dev.parse({
    ...{ config, ids, advice, answered, grants, spentAtGrant },
    // A role obeys the request's own words, and would do all of it.
    request: { ...request, workflow: { name: 'dev' }, text: '', single: false },
    story: {
      ...story,
      body: `The task: ${task}${background && `\n\nDo that and no more. The rest is background.\n\n${background}`}`,
      items: [{ text: 'The task is done', met: false }],
    },
    base: { ...work.base, commit: base },
    recipe: work.recipe,
    baseline: base === work.base.commit ? work.baseline : undefined,
    dev: {
      ...{ kind, task, background },
      name: dev.name ? `${dev.name}/${id}` : id,
      depth: dev.depth + 1,
      isWhole: is_whole || dev.parts.length === 1,
    },
  });
}

export const finished = (work: Dev): Step<Dev> => ({ to: 'ended', state: { ...work, outcome: 'answered' } });

/** Starts the workstreams that wait for no other. They start from all the changes so far, without the held-out tests. */
export const dispatch = devWork(async (context, before) => {
  const { parts } = before.dev;
  const isDone = (id: string): boolean => parts.some((part) => part.id === id && part.status === 'done');
  const ready = parts.filter(({ status, depends_on }) => status === 'pending' && depends_on.every(isDone));
  if (ready.length === 0) return isTop(before) ? { to: 'goal-review', state: before } : finished(before);

  const work = parts.some(({ kind }) => kind === 'development') ? await prepared(context, before) : before;
  const { commit } = work.base;
  const base = work.contract ? await shareAsBase(context, commit, await visibleTree(context.repository, work)) : commit;
  return {
    to: 'workstreams',
    state: withDev(work, {
      parts: parts.map((part) => (ready.includes(part) ? { ...part, status: 'started' } : part)),
    }),
    children: ready.map((part) => ({ workflow: 'workstream', state: workstreamFor(work, part, base) })),
  };
});

/** A sprint leaves no result of its own. */
function resultsOf({ dev, outcome, summary, offers }: Dev): Result[] {
  if (dev.results.length > 0 && outcome !== 'skipped') return dev.results;
  const own = {
    name: known(dev, 'name'),
    kind: known(dev, 'kind'),
    task: known(dev, 'task'),
    findings: [],
    commands: [],
  };
  if (outcome === 'skipped') return [{ ...own, summary: 'A maintainer skipped it.', isSkipped: true }];
  const unchanged = offers.at(-1)?.noContract;
  return [{ ...own, summary: unchanged ? `Nothing was changed. ${unchanged.evidence}` : (summary ?? '') }];
}

const endsAll = ({ outcome }: Dev): boolean => outcome === 'stopped' || outcome === 'aborted';

function joined(before: Dev, states: unknown[]): Step<Dev> {
  const children = states.map((state) => Dev.parse(state));
  const started = before.dev.parts.filter(({ status }) => status === 'started');
  const parts: Dispatch['parts'] = before.dev.parts.map((part) => {
    const child = children[started.indexOf(part)];
    return child ? { ...part, status: child.outcome === 'skipped' ? 'skipped' : 'done' } : part;
  });
  const changed = children.filter(
    ({ contract, decision, tree, outcome }) => contract && decision && tree && outcome !== 'skipped',
  );
  const work = withDev(
    { ...before, grants: Math.max(...children.map(({ grants }) => grants)) },
    {
      parts,
      arrived: changed.map((child) => Sprint.parse(child)),
      results: [...before.dev.results, ...children.flatMap(resultsOf)],
    },
  );
  const outcomes = children.map(({ outcome }) => outcome);
  if (children.some(endsAll))
    return { to: 'leave', state: { ...work, outcome: outcomes.includes('aborted') ? 'aborted' : 'stopped' } };
  const isAllSkipped = !work.contract && work.dev.results.every(({ isSkipped }) => isSkipped);
  return isAllSkipped ? { to: 'leave', state: { ...work, outcome: 'skipped' } } : { to: 'merge', state: work };
}

const isForAll = (message: Message): boolean =>
  isStop(message) || isNote(message) || bodyOf(message).name === 'uninstalled';

export const workstreams: DevPhase = {
  kind: 'join',
  joined,
  shares: isForAll,
  newsOf: (child) => Dev.parse(child).outcome === 'aborted' && { name: 'sprint', action: 'stop', text: '' },
};
