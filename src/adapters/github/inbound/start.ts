import { spell } from '../../../domain/commands/commands.ts';
import type { Config } from '../../../domain/config/config.ts';
import { stepNamed } from '../../../workflows/commands.ts';
import { type Request, startOf } from '../../../workflows/kit/state/source.ts';
import type { RegisteredCommand } from '../../../workflows/kit/table.ts';
import { answers } from '../../../workflows/kit/views/answers.ts';
import { StoryRun } from '../../../workflows/story/state.ts';
import { SKIPPED_LABEL } from '../../../workflows/view.ts';
import { questionSeries } from '../conversation/questions.ts';
import { claimRun } from '../registry.ts';
import { groupOf } from '../repo-ref.ts';
import { freeze, readIssue } from '../source.ts';
import { triggerConfig } from './access.ts';
import { type Asking, answer, deliver, type EventContext, removeLabel } from './context.ts';
import { whereOf } from './events.ts';

type Start = Parameters<typeof startOf>[0] & Pick<Request, 'mergeGroup' | 'isCheckup'>;

/** Why the command cannot be carried out where it was written. */
async function objectionTo(
  { client }: EventContext,
  { issue }: Asking,
  command: Start,
  step: RegisteredCommand | undefined,
): Promise<string | undefined> {
  const word = spell(command);
  const isRevision = step?.name === 'revise';
  if (isRevision && !issue.pull_request) return answers.onlyOnOpenPulls();
  if (issue.pull_request && !step) return answers.onlyOnIssues(word);
  if (issue.pull_request && step?.change && command.base) return answers.hasOwnBase(word);
  if (!issue.pull_request && step?.change === 'needed') return answers.onlyOnPulls(word);
  // A finished Story's issue is closed, and that is when it is tried as a whole.
  if (step?.evenIfClosed || (step && !issue.pull_request)) return undefined;
  // The webhook may be late, and the issue closed since.
  if ((await readIssue(client, issue.number)).state === 'open') return undefined;
  if (isRevision) return answers.onlyOnOpenPulls();
  return step ? answers.pullIsClosed(word) : answers.issueIsClosed(word);
}

/** Starts the run that a command asks for. If there is one already, that one answers. */
export async function start(context: EventContext, event: Asking, command: Start, config: Config): Promise<void> {
  const { engine, client } = context;
  const { place, issue } = event;
  const step = command.name === 'workflow' ? stepNamed(command.workflow) : undefined;
  const label = command.name === 'generate' ? config.label : undefined;
  const objection = await objectionTo(context, event, command, step);
  if (objection) {
    if (label && !issue.pull_request) await removeLabel(client, issue.number, label);
    return answer(context, event, objection);
  }
  const { mergeGroup } = command;
  const usual = mergeGroup ? `merge-group-${mergeGroup.head.slice(0, 12)}` : step?.name;
  const series = step?.isQuestion ? questionSeries(event.id) : usual;
  const askedIn = step?.isQuestion ? { message: event.id, thread: whereOf(event.id)?.thread } : undefined;
  const { id, isOwn } = await claimRun(engine, { place, issue: issue.number, step: series }, event.id);
  if (!isOwn && (await engine.read(id))) {
    // If that run has just ended, this request starts the next.
    return (await deliver(engine, id, event, command)) ? undefined : start(context, event, command, config);
  }
  const source = await freeze(
    { client, store: engine.store, run: id },
    issue,
    event.at,
    config,
    whereOf(event.id)?.thread,
  );
  if (!step && issue.labels?.some((label) => label?.name === SKIPPED_LABEL) && !(await engine.read(id)))
    await removeLabel(client, issue.number, SKIPPED_LABEL);
  const { request, advice } = startOf(command, askedIn);
  const asks = step?.name === 'revise' ? [{ text: command.text, message: event.id }] : undefined;
  await engine.start({
    id,
    workflow: 'story',
    state: StoryRun.parse({ request: { ...request, asks }, advice, source, label, startedBy: event.sender.login }),
    origin: { ...place, issue: issue.number },
    group: groupOf(place),
  });
  if (event.preface) await answer(context, event, '');
}

/** `/revise` on a pull request that no run looks after is a run of its own. */
export const startRevision = async (context: EventContext, event: Asking, text: string): Promise<void> =>
  start(context, event, { name: 'workflow', workflow: 'revise', text }, await triggerConfig(context.client));
