import { createHash } from 'node:crypto';
import { blocksOf, type RequestBody } from './request.ts';
import { digest } from './signature.ts';

export interface CacheUsage {
  input_tokens: number;
  cache_read_input_tokens: number;
  cache_creation_input_tokens: number;
  cache_creation: { ephemeral_1h_input_tokens: number };
}

/** The request up to the end of one block. */
interface Prefix {
  key: string;
  tokens: number;
  /** A run of calls, or of their results, is one position. */
  position: number;
  /** Set where the block has a mark. */
  minutes: number | undefined;
}

const LOOKBACK = 20;
/** The least that Claude Sonnet 5 caches. Later models take less. */
const MIN_TOKENS = 1024;
const IMAGE_TOKENS = 1600;

/** There is no public tokenizer, so four characters count as a token. A signature is no part of the prompt. */
function tokensOf(part: object): number {
  let images = 0;
  const text = JSON.stringify(part, (key, value) => {
    if (key === 'cache_control' || key === 'signature') return undefined;
    return value?.type === 'image' ? ++images : value;
  });
  return Math.ceil(text.length / 4) + images * IMAGE_TOKENS;
}

export const minutesOf = (part: object): number | undefined => {
  const mark = (part as { cache_control?: { ttl?: string } }).cache_control;
  return mark ? (mark.ttl === '1h' ? 60 : 5) : undefined;
};

/**
 * A change of effort drops the cache of the messages, and on some models that of the tools and the system prompt too,
 * which is taken here for all. The first image drops that of the messages.
 */
function prefixesOf(body: RequestBody): Prefix[] {
  const hasImages = JSON.stringify(body.messages).includes('"type":"image"');
  const parts = [
    ...[...body.tools, ...blocksOf(body.system)].map((part) => ({ part })),
    ...body.messages.flatMap(({ role, content }) => blocksOf(content).map((part) => ({ part, role, hasImages }))),
  ];
  const hash = createHash('sha256').update(digest([body.model, body.output_config, body.thinking]));
  let [tokens, position] = [0, 0];
  return parts.map((entry, index) => {
    const { type } = entry.part;
    if (!['tool_use', 'tool_result'].includes(type ?? '') || parts[index - 1]?.part.type !== type) position++;
    tokens += tokensOf(entry.part);
    return { key: hash.update(digest(entry)).copy().digest('hex'), tokens, position, minutes: minutesOf(entry.part) };
  });
}

/** Anthropic's prompt cache, by its documented rules: written only at marks, and read only at or shortly before one. */
export class PromptCache {
  readonly #entries = new Map<string, { minutes: number; until: number }>();

  /** `now` is in minutes. */
  use(body: RequestBody, now: number): CacheUsage {
    for (const [key, { until }] of this.#entries) if (until <= now) this.#entries.delete(key);
    const prefixes = prefixesOf(body);
    const marks = prefixes.filter(({ minutes, tokens }) => minutes && tokens >= MIN_TOKENS);
    const hits = marks.flatMap(
      (mark) =>
        prefixes.findLast(
          ({ key, tokens, position }) =>
            tokens <= mark.tokens && mark.position - position < LOOKBACK && this.#entries.has(key),
        ) ?? [],
    );
    const read = Math.max(0, ...hits.map(({ tokens }) => tokens));
    const writes = marks.filter(({ tokens }) => tokens > read);
    for (const { key, minutes: asked } of [...hits, ...writes]) {
      const minutes = this.#entries.get(key)?.minutes ?? asked ?? 0;
      this.#entries.set(key, { minutes, until: now + minutes });
    }
    const upTo = (some: Prefix[]): number => some.at(-1)?.tokens ?? read;
    return {
      input_tokens: upTo(prefixes) - upTo(writes),
      cache_read_input_tokens: read,
      cache_creation_input_tokens: upTo(writes) - read,
      cache_creation: { ephemeral_1h_input_tokens: upTo(writes.filter(({ minutes }) => minutes === 60)) - read },
    };
  }
}
