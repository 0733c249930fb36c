import { Work } from '../../../workflows/kit/state/work.ts';
import { endings } from '../../../workflows/story/view.ts';
import { sayOnce } from '../api/comments.ts';
import { orGone, orReadOnly } from '../api/refusals.ts';
import { latestRun, markHandled, mergeRequest, ourPulls, wasHandled } from '../registry.ts';
import { readIssue } from '../source.ts';
import { deliver, type EventContext } from './context.ts';
import type { EventOf } from './events.ts';
import { endWaitingSteps } from './steer.ts';

/** Nothing can be said on an issue that is gone, so the run's last word goes where people will look. */
async function sayWhy(
  { engine, client }: EventContext,
  { place, gone, movedTo }: EventOf<'closed'>,
  run: string,
): Promise<void> {
  const { app } = client;
  const pull = (await ourPulls(engine.store, place)).find((ours) => ours.run === run);
  if (gone && pull) await sayOnce(client, pull.number, `${run}/gone`, endings.gone(gone));
  const [owner = '', repo = ''] = movedTo?.repository.split('/') ?? [];
  const there = movedTo && (await app.serves(owner)) && (await app.locate(owner, repo).catch(orGone));
  if (!there) return;
  const other = app.clientFor(there);
  const text = endings.transferredHere(`${place.owner}/${place.repo}`);
  await other.persist(() => sayOnce(other, movedTo.issue, `${run}/gone`, text));
}

/** An issue was closed, deleted or transferred. */
export async function onIssueEnded(context: EventContext, event: EventOf<'closed'>): Promise<void> {
  const { engine, client } = context;
  const { place, issue, gone } = event;
  await endWaitingSteps(context, event, issue.number);
  const run = await latestRun(engine.store, { place, issue: issue.number });
  // News of a closing can come after the issue was reopened, and must not end the run that began then.
  if (!run || (!gone && (await readIssue(client, issue.number).catch(orGone))?.state === 'open')) return;
  const wasGoing = await deliver(engine, run, event, { name: 'issue-closed', gone });
  // The run may have found out by itself, before this news came.
  const hasFoundOut = (await engine.family(run)).some(({ state }) => Work.pick({ gone: true }).parse(state).gone);
  if (gone && (wasGoing || hasFoundOut)) await sayWhy(context, event, run);
}

/** GitHub acts on `Closes` only at a merge into the default branch. After any other, we do for our own pull requests. */
export async function closeLeftOpen({ engine, client }: EventContext, event: EventOf<'pull-request'>): Promise<void> {
  const { place, number, leftOpen } = event;
  if (leftOpen?.author !== (await client.app.login())) return;
  const merge = mergeRequest(number);
  for (const issue of leftOpen.issues) {
    const now = await readIssue(client, issue).catch(orGone);
    // A repeated delivery must not close what a person has reopened.
    if (await wasHandled(engine.store, place, issue, merge)) continue;
    const closing = { ...client.repo, issue_number: issue, state: 'closed', state_reason: 'completed' } as const;
    if (now?.state === 'open' && !now.pull_request) await client.octokit.issues.update(closing).catch(orReadOnly);
    await markHandled(engine.store, place, issue, merge);
  }
}
