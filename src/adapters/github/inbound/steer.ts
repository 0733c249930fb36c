import { type Command, spell } from '../../../domain/commands/commands.ts';
import type { Run } from '../../../engine/run.ts';
import { COMMANDS } from '../../../workflows/all.ts';
import { help, stepNamed } from '../../../workflows/commands.ts';
import { commandOf } from '../../../workflows/kit/state/work.ts';
import { answers } from '../../../workflows/kit/views/answers.ts';
import { StoryRun } from '../../../workflows/story/state.ts';
import { view } from '../../../workflows/view.ts';
import { latestRun, ourPulls } from '../registry.ts';
import type { RepoRef } from '../repo-ref.ts';
import { type Asking, answer, deliver, type EventContext } from './context.ts';
import type { Event } from './events.ts';
import { startRevision } from './start.ts';

/** A run that a command may be meant for. */
interface Listener {
  id: string;
  story: StoryRun;
  family: Run[];
}

const isSingleStep = ({ story }: Listener): boolean => stepNamed(story.request.workflow?.name) !== undefined;
const movedAt = ({ family }: Listener): number => Math.max(...family.map(({ enteredAt }) => enteredAt));

/** Each run answers under a key of its own. */
const copyFor = (listener: Listener, event: Asking): Asking =>
  isSingleStep(listener) ? { ...event, id: `${event.id}-${listener.id}` } : event;

const stepRuns = ({ engine }: EventContext, place: RepoRef, issue: number): Promise<(string | undefined)[]> =>
  Promise.all(
    COMMANDS.filter(({ isStep }) => isStep).map(({ name: step }) => latestRun(engine.store, { place, issue, step })),
  );

/** The main run comes first. One that ended on this very command counts, or a repeat would go on to the next. */
export async function listenersTo(context: EventContext, event: Asking): Promise<Listener[]> {
  const { engine } = context;
  const { place, issue } = event;
  const main = issue.pull_request
    ? (await ourPulls(engine.store, place)).find(({ number }) => number === issue.number)?.run
    : await latestRun(engine.store, { place, issue: issue.number });
  const listeners: Listener[] = [];
  for (const id of [main, ...(await stepRuns(context, place, issue.number))]) {
    const family = id ? await engine.family(id) : [];
    const [root] = family;
    if (!root) continue;
    const listener = { id: root.id, story: StoryRun.parse(root.state), family };
    const hasHeard = family.some(({ heard }) => heard.includes(copyFor(listener, event).id));
    if (root.status !== 'ended' || hasHeard) listeners.push(listener);
  }
  return listeners;
}

function meantBy(command: Command, listeners: Listener[]): Listener[] {
  const word = spell(command);
  const steps = listeners.filter(isSingleStep);
  if (word === '/sprint status') return listeners;
  if (word === '/revise') return listeners.filter((listener) => !isSingleStep(listener));
  if (word === '/sprint stop') {
    const named = command.name === 'sprint' && command.only;
    if (named) return listeners.filter(({ story }) => commandOf(story) === named);
    // Stopping the main run by mistake loses more than stopping a step does.
    return steps.length > 0 ? steps : listeners;
  }
  const asking = listeners.filter(({ family }) => view(family).replies.includes(word));
  return (asking.length > 0 ? asking.sort((a, b) => movedAt(b) - movedAt(a)) : listeners).slice(0, 1);
}

/** Gives a command to the run, or the runs, that it is meant for. */
export async function steer(context: EventContext, event: Asking, command: Command): Promise<void> {
  const word = spell(command);
  if (word === '/sprint help') return answer(context, event, help());
  const listeners = await listenersTo(context, event);
  const meant = meantBy(command, listeners);
  const isStop = word === '/sprint stop';
  const current = meant.filter(({ story }) => !isStop || event.at >= story.source.frozenAt);
  if (current.length === 0 && meant.length > 0) return answer(context, event, answers.stopIsOlder());

  const heard: boolean[] = [];
  for (const one of current) heard.push(await deliver(context.engine, one.id, copyFor(one, event), command));
  const others = listeners.filter((one) => !current.includes(one)).map(({ story }) => commandOf(story));
  if (isStop && others.length > 0) return answer(context, event, answers.goingOn(others));
  if (heard.includes(true)) return;
  if (command.name === 'revise') return startRevision(context, event, command.text);
  await answer(context, event, answers.nothingRunning(word));
}

/** Nobody answers a Handoff Document once its issue or pull request is closed. A step that is at work may finish. */
export async function endWaitingSteps(
  context: EventContext,
  event: Event & { place: RepoRef },
  issue: number,
): Promise<void> {
  for (const id of await stepRuns(context, event.place, issue)) {
    if (id && (await context.engine.family(id)).some(({ status }) => status === 'waiting'))
      await deliver(context.engine, id, event, { name: 'issue-closed' });
  }
}
