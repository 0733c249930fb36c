import { z } from 'zod';
import type { Block, Reply } from '../messages.ts';
import type { Tokens } from '../prices.ts';

// A conversation is stored in the Messages API's blocks, whichever API it is held in.

const Fields = z.record(z.string(), z.unknown());

/** What a server wants back with a block, and the block has no field for. */
export const keeping = (block: Block, kept: object | undefined): Block => ({ ...block, ...(kept && { kept }) });
export const keptIn = (block: Block): Record<string, unknown> => ('kept' in block ? Fields.parse(block.kept) : {});

/** Missing where a model wrote something other than a JSON object. */
export function inputFrom(json: string): object | undefined {
  try {
    return Fields.parse(JSON.parse(json.trim() || '{}'));
  } catch {
    return undefined;
  }
}

/** For a reply that ran to its end, with these arguments of its calls. Some servers say `stop` although there are calls. */
export function stopAfter(calls: string[]): Reply['stop_reason'] {
  if (calls.length === 0) return 'end_turn';
  return calls.every(inputFrom) ? 'tool_use' : 'schema_enforcement_failed';
}

export const InputDetails = z
  .object({ cached_tokens: z.number().nullish(), cache_write_tokens: z.number().nullish() })
  .nullish();

/** OpenAI's count of the input includes what was cached, and Anthropic's does not. */
export function tokensFrom(input: number, output: number, details?: z.infer<typeof InputDetails>): Tokens {
  const [read, written] = [details?.cached_tokens ?? 0, details?.cache_write_tokens ?? 0];
  return {
    input_tokens: Math.max(input - read - written, 0),
    output_tokens: output,
    cache_read_input_tokens: read,
    cache_creation_input_tokens: written,
  };
}
