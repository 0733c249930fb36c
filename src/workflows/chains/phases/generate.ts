import { mayChange, type PlanTask, readyTasks } from '../../../domain/tasks.ts';
import type { Step } from '../../../engine/workflow.ts';
import { describeTasks, describeVerdict, section } from '../../kit/agents/describe.ts';
import type { Forked } from '../../kit/agents/fork-role.ts';
import { escalate } from '../../kit/loop.ts';
import { causeOf } from '../../kit/messages.ts';
import { withChanges } from '../../kit/phase.ts';
import { type Routed, type SprintContext, sprintPhase } from '../../sprint/phase.ts';
import { askForCode, handIn } from '../../sprint/phases/write-code.ts';
import { type Agreed, type Chained, type Sprint, withChain } from '../../sprint/state.ts';
import { type Generated, generator } from '../roles/generator.ts';
import { chainOf, seriousFindings } from '../state.ts';

type Building = Chained & Agreed;

async function takeIn(context: SprintContext, sprint: Building, result: Forked<Generated>): Promise<Building> {
  const memory = [...new Set([...sprint.chain.memory, ...(result.report.memory ?? [])])];
  return withChain(await withChanges(context, sprint, result), { memory });
}

/** One generator with the whole repository: for a change that has no tasks, a repair or a revision. */
async function generateWhole(context: SprintContext, sprint: Building): Promise<Routed> {
  const { chain } = sprint;
  const findings = seriousFindings(chain);
  const standing = { verdict: 'fail', summary: 'These keep it a draft.', findings } as const;
  const approach = section(chainOf(sprint) === 'bugfix' ? 'root_cause' : 'design', chain.approach);
  const review = section('review_findings', findings.length > 0 ? describeVerdict(standing) : '');
  const result = await context.fork(generator, await askForCode(context, sprint, approach, review));
  return handIn(context, await takeIn(context, sprint, result), generator, result.report);
}

async function build(context: SprintContext, sprint: Building, task: PlanTask): Promise<Forked<Generated>> {
  const others = sprint.chain.tasks.filter((other) => other !== task);
  const briefing = await askForCode(
    context,
    sprint,
    section('other_tasks', describeTasks(others)),
    section('your_task', describeTasks([task])),
  );
  const result = await context.fork(generator, {
    ...briefing,
    task: 'Build <your_task>. Your summary covers that task alone.',
    label: task.id,
  });
  const reason = `It is outside the paths of the task \`${task.id}\`.`;
  const outside = result.kept.filter((path) => !mayChange(task, path));
  return {
    ...result,
    kept: result.kept.filter((path) => mayChange(task, path)),
    dropped: [...result.dropped, ...outside.map((path) => ({ role: generator.name, path, reason }))],
  };
}

/** The tasks that wait for nothing run at once. One that fails takes nothing from the others. */
async function buildAll(
  context: SprintContext,
  before: Building,
  ready: PlanTask[],
): Promise<Routed | Step<Sprint, 'implement'>> {
  const results = await Promise.allSettled(
    ready.map(async (task) => ({ id: task.id, ...(await build(context, before, task)) })),
  );
  let sprint = before;
  for (const { value } of results.filter((result) => result.status === 'fulfilled')) {
    const { summary, notes } = value.report;
    const built = [...sprint.chain.built, { id: value.id, summary, notes }];
    sprint = withChain(await takeIn(context, sprint, value), { built });
  }
  const error: unknown = results.find((result) => result.status === 'rejected')?.reason;
  if (error) return escalate(sprint, { ...causeOf({ kind: 'threw', error }), phase: 'implement' });

  const { tasks, built } = sprint.chain;
  if (built.length < tasks.length) return { to: 'implement', state: sprint };
  const summary = built.map((task) => task.summary).join('\n\n');
  return handIn(context, sprint, generator, { summary, notes: built.flatMap(({ notes }) => notes ?? []).join(' ') });
}

export const generate = sprintPhase((context, sprint: Building) => {
  const { tasks, built } = sprint.chain;
  const done = built.map(({ id }) => id);
  const ready = sprint.feedback || sprint.followUp ? [] : readyTasks(tasks, done);
  return ready.length > 0 ? buildAll(context, sprint, ready) : generateWhole(context, sprint);
});
