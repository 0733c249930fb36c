import type { Command } from '../../../domain/commands/commands.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { PhaseContext } from '../../../workflows/kit/host.ts';
import type { Signal } from '../../../workflows/kit/messages.ts';
import type { Client } from '../api/client.ts';
import { orGone } from '../api/refusals.ts';
import { sayAt } from '../api/threads.ts';
import { type Event, type EventOf, whereOf } from './events.ts';

/** What handling one repository's event takes. */
export interface EventContext {
  engine: Engine<PhaseContext>;
  client: Client;
}

export type Asking = EventOf<'labeled' | 'comment'>;

export const deliver = (
  engine: Engine<PhaseContext>,
  run: string,
  event: Event,
  body: Command | Signal,
): Promise<boolean> =>
  engine.deliver(run, { id: event.id, at: event.at, from: 'sender' in event ? event.sender.login : 'github', body });

export const answer = ({ client }: EventContext, event: Asking, text: string): Promise<void> =>
  sayAt(client, whereOf(event.id) ?? event.issue, `answer/${event.id}`, text);

export const removeLabel = ({ octokit, repo }: Client, issue: number, name: string): Promise<unknown> =>
  octokit.issues.removeLabel({ ...repo, issue_number: issue, name }).catch(orGone);
