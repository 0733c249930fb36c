import type { Command } from '../../../domain/commands/commands.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { Signal } from '../../../workflows/kit/messages.ts';
import type { Tools } from '../../../workflows/kit/host.ts';
import type { Client } from '../api/client.ts';
import { sayOnce } from '../api/comments.ts';
import type { Event, EventOf } from './events.ts';
import { orGone } from '../api/refusals.ts';

/** What handling one repository's event takes. */
export interface Desk {
  engine: Engine<Tools>;
  client: Client;
}

export type Asking = EventOf<'labeled' | 'comment'>;

export const deliver = (engine: Engine<Tools>, run: string, event: Event, body: Command | Signal): Promise<boolean> =>
  engine.deliver(run, { id: event.id, at: event.at, from: 'sender' in event ? event.sender.login : 'github', body });

export const answer = ({ client }: Desk, event: Asking, text: string): Promise<void> =>
  sayOnce(client, event.issue.number, `answer/${event.id}`, text);

export const removeLabel = ({ octokit, repo }: Client, issue: number, name: string): Promise<unknown> =>
  octokit.issues.removeLabel({ ...repo, issue_number: issue, name }).catch(orGone);
