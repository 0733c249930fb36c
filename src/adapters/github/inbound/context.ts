import type { Command } from '../../../domain/commands/commands.ts';
import type { Engine } from '../../../engine/engine.ts';
import type { PhaseContext, Services } from '../../../workflows/kit/host.ts';
import type { Signal } from '../../../workflows/kit/messages.ts';
import { blocks } from '../../../workflows/kit/views/parts.ts';
import type { Client } from '../api/client.ts';
import { orGone } from '../api/refusals.ts';
import { sayAt } from '../api/threads.ts';
import { type Event, type EventOf, whereOf } from './events.ts';

/** What handling one repository's event takes. */
export interface EventContext {
  engine: Engine<PhaseContext>;
  client: Client;
  services: Services;
  signal: AbortSignal;
}

/** `preface` says how plain words were taken, and opens any answer to them. */
export type Asking = EventOf<'labeled' | 'comment'> & { preface?: string | undefined };

export const deliver = (
  engine: Engine<PhaseContext>,
  run: string,
  event: Event & Pick<Asking, 'preface'>,
  body: Command | Signal,
): Promise<boolean> =>
  engine.deliver(run, {
    id: event.id,
    at: event.at,
    from: 'sender' in event ? event.sender.login : 'github',
    body,
    preface: event.preface,
  });

export const answer = ({ client }: EventContext, event: Asking, text: string): Promise<void> =>
  sayAt(client, whereOf(event.id) ?? event.issue, `answer/${event.id}`, blocks(event.preface, text));

export const removeLabel = ({ octokit, repo }: Client, issue: number, name: string): Promise<unknown> =>
  octokit.issues.removeLabel({ ...repo, issue_number: issue, name }).catch(orGone);
