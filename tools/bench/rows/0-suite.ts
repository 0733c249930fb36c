import { setTimeout as sleep } from 'node:timers/promises';
import { type Round, runRound } from '../long-suite/round.ts';
import { median, type Result, type Row, ratio } from '../row.ts';
import { withCluster } from '../sprint.ts';

/** The suite mostly waits, so the rounds overlap. Whatever they take from each other counts against us. */
const STARTS_MS = [0, 20_000, 40_000];

export const row: Row = {
  name: 'suite',
  async run() {
    const rounds = await Promise.all(STARTS_MS.map((ms) => sleep(ms).then(() => withCluster({}, runRound))));
    const seconds = (part: (round: Round) => number): number => median(rounds.map(part)) / 1000;
    const beside = { baseline: seconds(({ suite }) => suite), unit: 's', beside: 'One run of the suite' };
    const of = (measure: string, part: (round: Round) => number, atMost: number): Result =>
      ratio(measure, { ...beside, ours: seconds(part) }, { atMost });
    return [
      of('Time in tests: a sprint on a new base', ({ newBase }) => newBase.tests, 2.3),
      of('Time in tests: a sprint on a known base', ({ knownBase }) => knownBase.tests, 1.3),
      of('Time in tests: a revision of docs', ({ revision }) => revision.tests, 0.2),
      of('Time in tests: a conflict in a changelog', ({ conflict }) => conflict.tests, 0.2),
      of('All else in a sprint on a new base', ({ newBase }) => newBase.other, 0.15),
      of('All else in a sprint on a known base', ({ knownBase }) => knownBase.other, 0.15),
    ];
  },
};
