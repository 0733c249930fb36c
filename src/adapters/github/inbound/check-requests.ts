import { PROVE_CHECK } from '../../../workflows/prove/view.ts';
import { isSprintPhase } from '../../../workflows/sprint/state.ts';
import { VERIFY_CHECK } from '../../../workflows/steps/views/step.ts';
import { CHECK_NAME, ourChecksOn } from '../api/checks.ts';
import type { Client } from '../api/client.ts';
import { pullWithHead, readPull } from '../api/pulls.ts';
import { ourPulls } from '../registry.ts';
import { readIssue } from '../source.ts';
import { maySteer, triggerConfig } from './access.ts';
import { type Asking, deliver, type EventContext } from './context.ts';
import type { EventOf } from './events.ts';
import { PROVE } from './proposed.ts';
import { start } from './start.ts';

const VERIFY = { name: 'workflow', workflow: 'verify-local', text: '' } as const;

async function askingOn(
  { client }: EventContext,
  { id, at, place, sender }: EventOf<'rerun' | 'merge-group'>,
  number: number,
): Promise<Asking> {
  const issue = await readIssue(client, number);
  return { kind: 'labeled', label: '', id, at, place, sender, issue };
}

const hasFailed = async (client: Client, head: string): Promise<boolean> =>
  (await ourChecksOn(client, head)).some(({ name, conclusion }) => name === CHECK_NAME && conclusion === 'failure');

/** `/prove` runs again, and a sprint judges its own failed head again. For any other of our checks, `/verify-local` runs. */
export async function onRerun(context: EventContext, event: EventOf<'rerun'>): Promise<void> {
  const { engine, client } = context;
  const config = await triggerConfig(client);
  const number = (await maySteer(client, event.sender, config)) && (await pullWithHead(client, event.head));
  if (!number) return;
  const names = event.check ? [event.check] : (await ourChecksOn(client, event.head)).map(({ name }) => name);
  if (names.includes(PROVE_CHECK)) {
    await start(context, await askingOn(context, event, number), PROVE, config);
    if (names.every((name) => name === PROVE_CHECK)) return;
  }
  const own = (await ourPulls(engine.store, event.place)).find((pull) => pull.number === number);
  const isInReview = own && (await engine.family(own.run)).some(({ phase }) => isSprintPhase(phase, 'in-review'));
  if (isInReview && (await hasFailed(client, event.head)))
    await deliver(engine, own.run, event, { name: 'pull-request', isClosed: false, isRerun: true });
  else await start(context, await askingOn(context, event, number), VERIFY, config);
}

/** A branch rule can require only checks that the pull request has, so one with none of ours costs nothing. */
export async function onMergeGroup(context: EventContext, event: EventOf<'merge-group'>): Promise<void> {
  const { client } = context;
  const { number, head, base } = event;
  const runs = await ourChecksOn(client, (await readPull(client, number)).head.sha);
  const checks = [CHECK_NAME, VERIFY_CHECK, PROVE_CHECK].filter((name) => runs.some((run) => run.name === name));
  if (checks.length === 0) return;
  const command = { ...VERIFY, mergeGroup: { head, base, checks } };
  await start(context, await askingOn(context, event, number), command, await triggerConfig(client));
}
