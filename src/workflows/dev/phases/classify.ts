import { ForkFailure, ModelUnavailable, RoleBlocked } from '../../../agent/failure.ts';
import { cut, oneLine } from '../../../domain/text/text.ts';
import type { Step } from '../../../engine/workflow.ts';
import { section } from '../../kit/agents/describe.ts';
import { ask } from '../../kit/asking.ts';
import { around, withDropped } from '../../kit/phase.ts';
import { type SprintContext, sprintPhase } from '../../sprint/phase.ts';
import { describeGoal, describeResults } from '../describe.ts';
import { type Classification, classifier, type Kind, type Part } from '../roles/classifier.ts';
import { type Dev, type DevPhase, isTop, taskOf, withDev, withNotice } from '../state.ts';
import { adaptiveNotice, limitNotice } from '../views/reports.ts';
import { reportBug } from './unfinished.ts';

const MAX_TITLE = 200;

const FIRST_PHASES = {
  qa: 'analyze',
  investigation: 'investigate',
  operations: 'operate',
  development: 'contract',
} as const satisfies Record<Kind, DevPhase>;

/** Where a workstream that is not split begins. */
const directly = (work: Dev, kind: Kind): Step<Dev, 'prepare' | (typeof FIRST_PHASES)[Kind]> => ({
  to: kind === 'development' && !work.baseline ? 'prepare' : FIRST_PHASES[kind],
  state: work,
});

const only = (kind: Kind, task: string): Part => ({ id: kind, kind, task, depends_on: [] });

/** What the run does with a task that is not split. The top has none of these: it starts one workstream. */
type Unsplit<To extends string> = ((work: Dev, kind: Kind) => Step<Dev, To>) | undefined;

function proceed<To extends string>(
  before: Dev,
  { kind: said, goal, success_criteria, workstreams }: Classification,
  unsplit: Unsplit<To>,
): Step<Dev, To | 'dispatch'> {
  const { dev, config } = before;
  const kind = dev.kind ?? (workstreams.some((part) => part.kind === 'development') ? 'development' : said);
  const isLimited = workstreams.length > 1 && dev.depth >= config.dev.maxDepth;
  const isWhole = workstreams.length === 1 || isLimited || before.request.single;
  const work = isLimited ? withNotice(before, limitNotice(dev.name, config.dev.maxDepth)) : before;
  if (isWhole && unsplit) return unsplit(work, kind);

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
export function askIfBlocked<Back extends string>(work: Dev, error: unknown, back: Back): Step<Dev, 'question' | Back> {
  if (error instanceof RoleBlocked) return ask(work, { text: error.reason, back });
  throw error;
}

async function classified<To extends string>(
  context: SprintContext,
  work: Dev,
  unsplit: Unsplit<To>,
): Promise<Step<Dev, To | 'dispatch' | 'question' | 'classify'>> {
  const { dev } = work;
  const earlier = [describeGoal(dev), describeResults(dev.results), section('remaining', dev.task)];
  try {
    const result = await context.fork(classifier, {
      task: taskFor(work),
      withStory: 'alone',
      sections: isTop(work) ? earlier : [],
    });
    return proceed(withDropped(work, result), result.report, unsplit);
  } catch (error) {
    // With no model or no money, the next role would fail as well.
    const isBroken = error instanceof ForkFailure && error.kind === 'failed' && !(error instanceof ModelUnavailable);
    if (!isBroken) return askIfBlocked(work, error, 'classify');
    const task = taskOf(work);
    const kind = dev.kind ?? guessKind(task);
    const fault = { step: 'classify', error: error.message };
    const state = withNotice(work, adaptiveNotice(fault, kind, await reportBug(context, work, fault)));
    return proceed(state, { kind, goal: task, success_criteria: [task], workstreams: [only(kind, task)] }, unsplit);
  }
}

export const classifyRequest = sprintPhase((context, work: Dev) => classified<never>(context, work, undefined));

const splitWorkstream = sprintPhase((context, work: Dev) => classified(context, work, directly));

export const classifyWorkstream = around(splitWorkstream, async (context, work: Dev) =>
  work.dev.isWhole && work.dev.kind ? directly(work, work.dev.kind) : splitWorkstream.perform(context, work),
);

const OPENINGS: [RegExp, Kind][] = [
  [/\b(?:and|then) (?:fix|add|change|implement|mend)\b/i, 'development'],
  [/^(?:why|find out|investigate|look into)\b/i, 'investigation'],
  [/^(?:how|what|where|which|when|who|is|are|does|explain)\b/i, 'qa'],
  [/^(?:run|clean up)\b/i, 'operations'],
];

/** For when no classifier says. Development is the default, since it has the most gates. */
export const guessKind = (task: string): Kind => OPENINGS.find(([opening]) => opening.test(task))?.[1] ?? 'development';
