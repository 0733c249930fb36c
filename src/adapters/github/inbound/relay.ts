import { EventSource } from 'eventsource';
import { z } from 'zod';
import { messageOf, Problem } from '../../../domain/problem.ts';
import type { App } from '../api/app.ts';

// The protocol is smee.io's: a channel takes GitHub's requests, and passes each on as a server-sent event.

const Relayed = z.object({
  'x-github-delivery': z.string(),
  'x-github-event': z.string(),
  'x-hub-signature-256': z.string(),
  body: z.unknown(),
});

const REQUEST_MS = 20_000;

export async function openChannel(relay: string): Promise<string> {
  try {
    const request = { method: 'HEAD', redirect: 'manual', signal: AbortSignal.timeout(REQUEST_MS) } as const;
    const { status, headers, url } = await fetch(`${relay}/new`, request);
    const channel = headers.get('location');
    if (!channel) throw new Error(`it answered ${status}`);
    return new URL(channel, url).href;
  } catch (error) {
    throw new Problem(
      `The relay at ${relay} gave no channel (${messageOf(error)}). Try again, or leave --relay out and give a --url that GitHub can reach.`,
    );
  }
}

/** Anyone can post to a channel, so each signature is checked as on the App's own port. */
export function listenToRelay({ probot, log, settings }: App, channel: string): { close(): void } {
  let source: EventSource;
  let again: NodeJS.Timeout | undefined;
  let isAway = false;
  const receive = async (data: string): Promise<void> => {
    const webhook = Relayed.parse(JSON.parse(data));
    await probot.webhooks.verifyAndReceive({
      id: webhook['x-github-delivery'],
      name: webhook['x-github-event'],
      signature: webhook['x-hub-signature-256'],
      payload: JSON.stringify(webhook.body),
    });
  };
  const connect = (): void => {
    source = new EventSource(channel);
    source.onopen = () => {
      isAway = false;
      log.info('Connected to the relay');
    };
    source.onmessage = ({ data }) =>
      receive(data).catch((error: unknown) => log.warn({ reason: messageOf(error) }, 'A relayed webhook was dropped'));
    source.onerror = ({ message: reason }) => {
      if (!isAway) log.warn({ reason }, 'The relay cannot be reached, and webhooks are lost until it is back');
      isAway = true;
      // EventSource tries again after a broken connection, but gives up after an error status.
      if (source.readyState === source.CLOSED) again = setTimeout(connect, settings.retryMs);
    };
  };
  connect();
  return {
    close() {
      clearTimeout(again);
      source.close();
    },
  };
}
