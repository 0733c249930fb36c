import type { Message } from '../../../engine/run.ts';
import type { Step } from '../../../engine/workflow.ts';
import { bodyOf, isNote, isStop } from '../../kit/messages.ts';
import type { Joining, Working } from '../../kit/phase.ts';
import { shareAsBase } from '../../kit/trees.ts';
import { visibleTree } from '../../sprint/held-out.ts';
import { sprintPhase } from '../../sprint/phase.ts';
import { describeResult } from '../describe.ts';
import type { Part } from '../roles/classifier.ts';
import { Change, Dev, type Dispatch, Result, withDev } from '../state.ts';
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

export const finished = (work: Dev): Step<Dev, 'ended'> => ({ to: 'ended', state: { ...work, outcome: 'answered' } });

/** Starts the workstreams that wait for no other. They start from all the changes so far, without the held-out tests. */
export const dispatch = <To extends string>(
  whenDone: (work: Dev) => Step<Dev, To>,
): Working<Dev, Step<Dev, To | 'workstreams'>> =>
  sprintPhase(async (context, before: Dev): Promise<Step<Dev, To | 'workstreams'>> => {
    const { parts } = before.dev;
    const isDone = (id: string): boolean => parts.some((part) => part.id === id && part.status === 'done');
    const ready = parts.filter(({ status, depends_on }) => status === 'pending' && depends_on.every(isDone));
    if (ready.length === 0) return whenDone(before);

    const work = parts.some(({ kind }) => kind === 'development') ? await prepared(context, before) : before;
    const { commit } = work.base;
    const base = work.contract
      ? await shareAsBase(context, commit, await visibleTree(context.repository, work))
      : commit;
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
  const own = { ...Result.pick({ name: true, kind: true, task: true }).parse(dev), findings: [], commands: [] };
  if (outcome === 'skipped') return [{ ...own, summary: 'A maintainer skipped it.', isSkipped: true }];
  const unchanged = offers.at(-1)?.noContract;
  return [{ ...own, summary: unchanged ? `Nothing was changed. ${unchanged.evidence}` : (summary ?? '') }];
}

const endsAll = ({ outcome }: Dev): boolean => outcome === 'stopped' || outcome === 'aborted';

function joined(before: Dev, states: unknown[]): Step<Dev, 'merge' | 'leave'> {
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
      arrived: changed.map((child) => Change.parse(child)),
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

export const workstreams: Joining<Dev, Step<Dev, 'merge' | 'leave'>> = {
  kind: 'join',
  joined,
  shares: isForAll,
  newsOf: (child) => Dev.parse(child).outcome === 'aborted' && { name: 'sprint', action: 'stop', text: '' },
};

export const finish: Working<Dev, Step<Dev, 'ended'>> = {
  kind: 'work',
  isLightweight: true,
  perform: async (_context, work) => finished(work),
};
