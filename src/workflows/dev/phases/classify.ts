import { ForkFailure, ModelUnavailable } from '../../../agent/failure.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import type { Step } from '../../../engine/workflow.ts';
import { section } from '../../kit/agents/section.ts';
import { ask } from '../../kit/asking.ts';
import { withDropped } from '../../kit/phase.ts';
import { reportBug } from '../bug-report.ts';
import { describeGoal, describeResults } from '../describe.ts';
import { devWork } from '../phase.ts';
import { guessKind, taskOf } from '../request.ts';
import { type Classification, classifier, type Kind, type Part } from '../roles/classifier.ts';
import { type Dev, isTop, withDev, withNotice } from '../state.ts';
import { adaptiveNotice, limitNotice } from '../views/notices.ts';

const MAX_TITLE = 200;

const FIRST_PHASES: Record<Kind, string> = {
  qa: 'analyze',
  investigation: 'investigate',
  operations: 'operate',
  development: 'contract',
};

/** Where a workstream that is not split begins. */
export const directly = (work: Dev, kind: Kind): Step<Dev> => ({
  to: kind === 'development' && !work.baseline ? 'prepare' : FIRST_PHASES[kind],
  state: work,
});

const only = (kind: Kind, task: string): Part => ({ id: kind, kind, task, depends_on: [] });

function proceed(before: Dev, { kind: said, goal, success_criteria, workstreams }: Classification): Step<Dev> {
  const { dev, config } = before;
  const kind = dev.kind ?? (workstreams.some((part) => part.kind === 'development') ? 'development' : said);
  const isLimited = workstreams.length > 1 && dev.depth >= config.dev.maxDepth;
  const isWhole = workstreams.length === 1 || isLimited || before.request.single;
  const work = isLimited ? withNotice(before, limitNotice(dev.name, config.dev.maxDepth)) : before;
  if (isWhole && !isTop(work)) return directly(work, kind);

  // Work that was not taken for development never turns into it. A later round of development may be less.
  const given = workstreams.map((part) => (part.kind === 'development' ? { ...part, kind } : part));
  const isAsGiven = !isWhole || (given.length === 1 && dev.goal !== undefined);
  const parts = isAsGiven ? given : [only(kind, given.map(({ task }) => task).join('\n\n'))];
  const state = withDev(work, {
    kind,
    goal: dev.goal ?? cut(oneLine(goal), MAX_TITLE),
    criteria: dev.goal ? dev.criteria : success_criteria,
    parts: parts.map((part) => ({ ...part, status: 'pending' })),
  });
  return { to: 'dispatch', state };
}

function taskFor(work: Dev): string {
  if (!isTop(work))
    return `Classify the Story’s task, which is a workstream of kind ${work.dev.kind}. Most need no further split.`;
  const what = work.dev.task
    ? 'what <remaining> names, which an earlier round left undone'
    : 'the <request>, or the Story where there is none';
  return `Classify ${what}.${work.request.single ? ' Give exactly one workstream.' : ''}`;
}

/** A role of the dispatcher that is blocked lacks information, which is a question and no failure. */
export function askIfBlocked(work: Dev, error: unknown, back: string): Step<Dev> {
  if (error instanceof ForkFailure && error.kind === 'blocked')
    return ask(work, { text: error.message.replace(/^The \S+ is blocked: /, ''), back });
  throw error;
}

export const classify = devWork(async (context, work) => {
  const { dev } = work;
  const earlier = [describeGoal(dev), describeResults(dev.results), section('remaining', dev.task)];
  try {
    const result = await context.fork(classifier, {
      task: taskFor(work),
      withStory: 'alone',
      sections: isTop(work) ? earlier : [],
    });
    return proceed(withDropped(work, result), result.report);
  } catch (error) {
    // With no model or no money, the next role would fail as well.
    const isBroken = error instanceof ForkFailure && error.kind === 'failed' && !(error instanceof ModelUnavailable);
    if (!isBroken) return askIfBlocked(work, error, 'classify');
    const task = taskOf(work);
    const kind = dev.kind ?? guessKind(task);
    const fault = { step: 'classify', error: error.message };
    const state = withNotice(work, adaptiveNotice(fault, kind, await reportBug(context, work, fault)));
    return proceed(state, { kind, goal: task, success_criteria: [task], workstreams: [only(kind, task)] });
  }
});
