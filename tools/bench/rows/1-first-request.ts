import { type Row, ratio } from '../row.ts';
import { medianOf, PEER } from '../ten-calls/comparison.ts';

/** The sample's own text is only its list of files and checks, and is not taken off. */
export const row: Row = {
  name: 'first-request',
  async run() {
    const ours = await medianOf(({ ours }) =>
      Number(ours.find(({ role }) => role === 'implementer')?.headers['content-length']),
    );
    const baseline = await medianOf(({ peer }) => peer.firstRequestBytes);
    return [ratio('A fork’s first request', { ours, baseline, unit: 'bytes', beside: PEER }, { atMost: 0.25 })];
  },
};
