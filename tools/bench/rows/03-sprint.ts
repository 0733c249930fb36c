import { type Row, ratio } from '../row.ts';
import { medianOf, PEER } from '../ten-calls/comparison.ts';

/** The sample's own commands take a few milliseconds each, and are not taken off. */
export const row: Row = {
  name: 'sprint',
  async run() {
    const ours = await medianOf(({ ours }) => ours.ms);
    const baseline = await medianOf(({ peer }) => 5 * peer.ms);
    const raw = { ours, baseline, unit: 'ms', beside: `five runs of ${PEER}` };
    return [ratio('A T2 sprint, label to pull request', raw, { atMost: 0.5 })];
  },
};
