import type { Engine } from '../../../engine/engine.ts';
import { rootOf } from '../../../engine/run.ts';
import type { PhaseContext, Services } from '../../../workflows/kit/host.ts';
import { answers } from '../../../workflows/kit/views/answers.ts';
import { forgetTests } from '../../../workflows/prove/kept-tests.ts';
import type { App } from '../api/app.ts';
import { sayOnce } from '../api/comments.ts';
import { orGone } from '../api/refusals.ts';
import { forgetPull, ourPulls } from '../registry.ts';
import { groupOf, Origin } from '../repo-ref.ts';
import { noteEdit } from '../source.ts';
import { isBot, maySteer, triggerConfig } from './access.ts';
import { onMergeGroup, onRerun } from './check-requests.ts';
import { onOwnLabel } from './checkup.ts';
import { type Asking, deliver, type EventContext } from './context.ts';
import type { Event, EventOf } from './events.ts';
import { closeLeftOpen, onIssueEnded } from './issue-ends.ts';
import { onProposed } from './proposed.ts';
import { carryOut, requestIn } from './requests.ts';
import { onReview } from './review.ts';
import { endWaitingSteps } from './steer.ts';

async function onAsking(context: EventContext, event: Asking): Promise<void> {
  if (event.kind === 'labeled' && event.sender.login === (await context.client.app.login()))
    return onOwnLabel(context, event);
  const request = await requestIn(context, event);
  if (request) await carryOut(context, request);
}

async function onPullRequest(context: EventContext, event: EventOf<'pull-request'>): Promise<void> {
  const { engine, client } = context;
  const { number, branch, isClosed, place, reviewer } = event;
  if (reviewer?.login === (await client.app.login())) return;
  if (number && isClosed) {
    await endWaitingSteps(context, event, number);
    await forgetTests(engine.store, groupOf(place), number);
  }
  for (const pull of await ourPulls(engine.store, place)) {
    if (number ? pull.number !== number : branch && branch !== pull.branch && branch !== pull.base) continue;
    if (reviewer && !isBot(reviewer) && !(await maySteer(client, reviewer, await triggerConfig(client))))
      return sayOnce(client, pull.number, 'refusal', answers.refused());
    const isGoing = await deliver(engine, pull.run, event, { name: 'pull-request', isClosed });
    if (!isGoing) await forgetPull(engine.store, place, pull.run);
  }
  await closeLeftOpen(context, event);
}

async function onEdited({ engine, client }: EventContext, event: EventOf<'edited'>): Promise<void> {
  await noteEdit(client, engine.store, event, await triggerConfig(client));
  if (event.sender.login === (await client.app.login())) return;
  // Whether a pull request closes its issue depends on what that says.
  for (const { run, issue = event.issue.number } of await ourPulls(engine.store, event.place)) {
    if (issue === event.issue.number) await deliver(engine, run, event, { name: 'pull-request', isClosed: false });
  }
}

async function onUninstalled(engine: Engine<PhaseContext>, event: EventOf<'uninstalled'>): Promise<void> {
  const stop = async (id: string): Promise<void> => {
    const run = await engine.read(id);
    // Retention may have dropped it just now.
    if (!run) return;
    const origin = Origin.parse(run.origin);
    if (origin.installation !== event.installation || event.repositories?.includes(origin.id) === false) return;
    await deliver(engine, id, event, { name: 'uninstalled' });
  };
  // A run that cannot be read must not keep the others going.
  const failures: unknown[] = [];
  for (const id of new Set((await engine.ids()).map(rootOf))) await stop(id).catch((error) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

async function onEvent(context: EventContext, event: Exclude<Event, { kind: 'uninstalled' }>): Promise<void> {
  if (event.kind === 'pull-request') return onPullRequest(context, event);
  if (event.kind === 'labeled' || event.kind === 'comment') return onAsking(context, event);
  if (event.kind === 'review') return onReview(context, event);
  if (event.kind === 'proposed') return onProposed(context, event);
  if (event.kind === 'rerun') return onRerun(context, event);
  if (event.kind === 'merge-group') return onMergeGroup(context, event);
  if (event.kind === 'edited') return onEdited(context, event);
  return onIssueEnded(context, event);
}

/** Acts on one queued webhook. Doing so twice has the effect of once. */
export async function dispatch(
  app: App,
  engine: Engine<PhaseContext>,
  services: Services,
  event: Event,
  signal: AbortSignal,
): Promise<void> {
  if (event.kind === 'uninstalled') return onUninstalled(engine, event);
  const { owner } = event.place;
  if (!(await app.serves(owner)))
    return app.log.warn({ owner }, 'Ignored: SPRINTWRIGHT_ALLOWED_OWNERS does not name this owner');
  const client = app.clientFor(event.place);
  await client.persist(() => onEvent({ engine, client, services, signal }, event), signal).catch(orGone);
}
