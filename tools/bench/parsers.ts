// Shows whether our parsers take linear time on hostile input: `npx tsx tools/bench/parsers.ts`.
import { Problem } from '../../src/domain/problem.ts';
import { HOSTILE, type Hostile } from '../../test/support/hostile.ts';

const TIMES = 8;
const LIMIT = 3;

function cpuOf({ read }: Hostile, texts: string[]): number {
  const before = process.cpuUsage();
  for (const text of texts) {
    try {
      read(text);
    } catch (error) {
      if (!(error instanceof Problem)) throw error;
    }
  }
  const { user, system } = process.cpuUsage(before);
  return Math.max(user + system, 1000);
}

/** One whole input against the same bytes in pieces: about 1 for a linear parser, and `TIMES` for a quadratic one. */
function growthOf(hostile: Hostile): number {
  const [whole, piece] = [hostile.textOf(hostile.count), hostile.textOf(hostile.count / TIMES)];
  const ratios = Array.from({ length: 5 }, () => cpuOf(hostile, [whole]) / cpuOf(hostile, Array(TIMES).fill(piece)));
  return ratios.toSorted((a, b) => a - b)[2] ?? Infinity;
}

for (const [name, hostile] of Object.entries(HOSTILE)) {
  const growth = growthOf(hostile);
  console.log(`${growth.toFixed(1).padStart(5)}  ${name}`);
  if (growth >= LIMIT) process.exitCode = 1;
}
