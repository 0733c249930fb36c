import { isReportedByApi } from './faults.ts';
import { estimateInput, type Reply, type Request } from './messages.ts';
import { inputTokensOf, type Tokens, tokensIn } from './prices.ts';

/** The stream stayed open, and sent nothing but pings. */
export class StreamStalled extends Error {}

export interface Listener {
  signal: AbortSignal;
  /** For each event but a ping: the text that it adds, and the count so far where the API gives one. */
  hear(text: string, usage?: Tokens): void;
}

/** One API, behind its SDK. */
export interface Client {
  /** A reply that broke off has no `stop_reason`. */
  send(request: Request, listener: Listener): Promise<Reply>;
  /** Asks for the list of models, which costs nothing. The clouds have none. */
  list?: ((timeout: number) => PromiseLike<unknown>) | undefined;
}

export interface StreamOptions {
  signal: AbortSignal;
  silenceMs: number;
  /** Hears what a reply had used when it broke off. The provider charges for that too. */
  onLoss?(used: Tokens): void;
}

/** A server that counts no tokens would pass every budget, so they are then estimated. */
function counted(request: Request, usage: Tokens, written: number): Tokens {
  if (inputTokensOf(usage) + usage.output_tokens > 0) return usage;
  return { ...usage, input_tokens: estimateInput(request), output_tokens: tokensIn(written) };
}

/** One attempt at one reply. */
export async function streamReply(
  client: Client,
  request: Request,
  { signal, silenceMs, onLoss }: StreamOptions,
): Promise<Reply> {
  const silence = new AbortController();
  const timer = setTimeout(
    () => silence.abort(new StreamStalled(`nothing but pings for ${silenceMs / 1000} s (\`SPRINTWRIGHT_SILENCE_MS\`)`)),
    silenceMs,
  );
  let usage: Tokens | undefined;
  let written = 0;
  try {
    const reply = await client.send(request, {
      signal: AbortSignal.any([signal, silence.signal]),
      hear(text, soFar = { input_tokens: 0, output_tokens: 0 }) {
        timer.refresh();
        usage = soFar;
        written += text.length;
      },
    });
    if (reply.stop_reason === null) throw new Error('the stream ended early');
    return { ...reply, usage: counted(request, reply.usage, written) };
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
