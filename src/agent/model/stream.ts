import type Anthropic from '@anthropic-ai/sdk';
import { isReportedByApi } from './faults.ts';
import { inputTokensOf, type Tokens, tokensIn } from './prices.ts';
import type { Client } from './providers.ts';

/** The stream stayed open, and sent nothing but pings. */
export class StreamStalled extends Error {}

export interface StreamOptions {
  signal: AbortSignal;
  silenceMs: number;
  /** Hears what a reply had used when it broke off. The provider charges for that too. */
  onLoss?(used: Tokens): void;
}

/** A server that counts no tokens would pass every budget, so they are then estimated. */
function counted(request: Anthropic.MessageStreamParams, usage: Tokens, written: number): Tokens {
  if (inputTokensOf(usage) + usage.output_tokens > 0) return usage;
  return { ...usage, input_tokens: tokensIn(JSON.stringify(request).length), output_tokens: tokensIn(written) };
}

const textOf = ({ delta }: Anthropic.RawContentBlockDeltaEvent): string =>
  'text' in delta
    ? delta.text
    : 'thinking' in delta
      ? delta.thinking
      : 'partial_json' in delta
        ? delta.partial_json
        : '';

/** One attempt at one reply. */
export async function streamReply(
  client: Client,
  request: Anthropic.MessageStreamParams,
  { signal, silenceMs, onLoss }: StreamOptions,
): Promise<Omit<Anthropic.Message, 'usage'> & { usage: Tokens }> {
  const silence = new AbortController();
  const timer = setTimeout(
    () => silence.abort(new StreamStalled(`nothing but pings for ${silenceMs / 1000} s (\`SPRINTWRIGHT_SILENCE_MS\`)`)),
    silenceMs,
  );
  let usage: Tokens | undefined;
  let written = 0;
  try {
    const stream = client.messages.stream(request, { signal: AbortSignal.any([signal, silence.signal]) });
    // The SDK passes on every event but a ping.
    stream.on('streamEvent', (event, soFar) => {
      timer.refresh();
      usage = soFar.usage;
      if (event.type === 'content_block_delta') written += textOf(event).length;
    });
    const message = await stream.finalMessage();
    if (message.stop_reason === null) throw new Error('the stream ended early');
    return { ...message, usage: counted(request, message.usage, written) };
  } catch (error) {
    if (usage && !isReportedByApi(error)) {
      const used = counted(request, usage, written);
      onLoss?.({ ...used, output_tokens: Math.max(used.output_tokens, tokensIn(written)) });
    }
    throw silence.signal.aborted ? silence.signal.reason : error;
  } finally {
    clearTimeout(timer);
  }
}
