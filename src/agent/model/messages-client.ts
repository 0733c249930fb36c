import type Anthropic from '@anthropic-ai/sdk';
import { Reply } from './messages.ts';
import type { Client } from './stream.ts';

interface Sdk {
  messages: Pick<Anthropic['messages'], 'stream'>;
  models?: Pick<Anthropic['models'], 'list'>;
}

const textOf = ({ delta }: Anthropic.RawContentBlockDeltaEvent): string =>
  'text' in delta
    ? delta.text
    : 'thinking' in delta
      ? delta.thinking
      : 'partial_json' in delta
        ? delta.partial_json
        : '';

/** The Messages API, through any of Anthropic's SDKs. */
export const messagesClient = ({ messages, models }: Sdk): Client => ({
  async send(request, { signal, hear }) {
    const stream = messages.stream(request, { signal });
    // The SDK passes on every event but a ping.
    stream.on('streamEvent', (event, { usage }) =>
      hear(event.type === 'content_block_delta' ? textOf(event) : '', usage),
    );
    return Reply.parse(await stream.finalMessage());
  },
  list: models && ((timeout) => models.list({ limit: 1 }, { timeout })),
});
