import type { Role } from '../../agent/role.ts';
import { mayChange, type PlanTask } from '../../domain/tasks.ts';
import { bugDebugger } from '../chains/roles/debugger.ts';
import { generator } from '../chains/roles/generator.ts';
import { changesOf, filesLeftBy } from '../kit/agents/fork-role.ts';
import { withChanges } from '../kit/phase.ts';
import { visibleTree } from './held-out.ts';
import { implementer } from './roles/implementer.ts';
import { tester } from './roles/tester.ts';
import { ticketExecutor } from './roles/ticket-executor.ts';
import type { Sprint } from './state.ts';
import type { SprintContext } from './work.ts';

async function withFilesOf(context: SprintContext, sprint: Sprint, role: Role, task?: PlanTask): Promise<Sprint> {
  const files = await filesLeftBy(context, role, task?.id);
  if (!files) return sprint;
  const given = await visibleTree(context.repository, sprint);
  const changes = await changesOf(context.gateContext, { role, tree: given }, files);
  // Outside its paths, the sprint may since have taken in another task's work.
  return withChanges(
    context,
    sprint,
    task ? { ...changes, kept: changes.kept.filter((path) => mayChange(task, path)) } : changes,
  );
}

/** Takes in the files of the forks that failed or were stopped in the phase before this one. */
export async function salvage(context: SprintContext, before: Sprint): Promise<Sprint> {
  let sprint = before;
  for (const role of [implementer, ticketExecutor, generator]) sprint = await withFilesOf(context, sprint, role);
  for (const task of before.chain?.tasks ?? []) sprint = await withFilesOf(context, sprint, generator, task);
  // A tester's files are never pushed like this, since it has not yet said which are held out.
  const draft = (await filesLeftBy(context, tester)) ?? (await filesLeftBy(context, bugDebugger));
  return { ...sprint, draftTree: draft ?? sprint.draftTree };
}
