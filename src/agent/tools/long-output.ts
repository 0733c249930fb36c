import { cutMiddle } from '../../domain/text/text.ts';
import type { Checkout } from '../../workspace/ports.ts';
import { MIB } from '../../workspace/sandbox/settings.ts';
import { isMendable } from '../failure.ts';
import { MAX_OUTPUT_CHARS, type Output } from './tool.ts';

/** For each of stdout and stderr. It passes through the worker's memory. */
export const MAX_SAVED_BYTES = 32 * MIB;

/** Saves a text that is too long to show, and names the file where the middle is cut. */
export async function withLongSaved(output: Output, checkout: () => Promise<Checkout>): Promise<Output> {
  if (typeof output !== 'string' || output.length <= MAX_OUTPUT_CHARS) return output;
  const note = await (await checkout()).saveAside(output).then(
    (path) => `[The whole output is in ${path} for you to look into with \`search\` or bash.]\n`,
    (error: unknown) => {
      if (!isMendable(error)) throw error;
      return '[The whole output could not be saved. Make room in /tmp.]\n';
    },
  );
  return cutMiddle(output, MAX_OUTPUT_CHARS, note);
}
