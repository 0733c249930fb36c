import { blocksOf, type ModelRequest } from '../../../test/support/model/request.ts';
import { type Row, result } from '../row.ts';
import { medianOf } from '../ten-calls/comparison.ts';

/** In the order in which the API reads them. A mark is no part of what is cached. */
const partsOf = ({ model, body: { tools, system, messages } }: ModelRequest): { text: string; isMarked: boolean }[] =>
  [{ model }, ...tools, ...blocksOf(system), ...messages.flatMap(({ content }) => blocksOf(content))].map(
    ({ cache_control, ...part }: Record<string, unknown>) => ({
      text: JSON.stringify(part),
      isMarked: Boolean(cache_control),
    }),
  );

/** The cache starts empty, so nothing is owed to an earlier sprint. */
function percentRepeated(requests: ModelRequest[]): number {
  const cached = new Set<string>();
  let [repeated, all] = [0, 0];
  for (const request of requests) {
    let [prefix, found, usable] = ['', 0, 0];
    for (const { text, isMarked } of partsOf(request)) {
      prefix += text;
      if (cached.has(prefix)) found = Buffer.byteLength(prefix);
      if (!isMarked) continue;
      // The API looks for an earlier prefix only backwards from a mark.
      usable = found;
      cached.add(prefix);
    }
    repeated += usable;
    all += Buffer.byteLength(prefix);
  }
  return (100 * repeated) / all;
}

export const row: Row = {
  name: 'cache',
  async run() {
    const percent = await medianOf(({ ours }) => percentRepeated(ours));
    return [result('Input that repeats a cached prefix', percent, '%', { atLeast: 85 })];
  },
};
