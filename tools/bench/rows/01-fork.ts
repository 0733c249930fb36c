import { type Row, ratio } from '../row.ts';
import { medianOf, PEER } from '../ten-calls/comparison.ts';

export const row: Row = {
  name: 'fork',
  async run() {
    const ours = await medianOf(({ ours }) => ours.implementMs);
    const baseline = await medianOf(({ peer }) => peer.ms);
    return [ratio('One fork of 10 tool calls', { ours, baseline, unit: 'ms', beside: PEER }, { atMost: 0.25 })];
  },
};
