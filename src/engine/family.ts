import type { Run } from './run.ts';

export async function familyOf(id: string, read: (id: string) => Promise<Run | undefined>): Promise<Run[]> {
  const run = await read(id);
  if (!run) return [];
  return [run, ...(await Promise.all(run.children.map((child) => familyOf(child, read)))).flat()];
}

/** The root's child that a run is, or descends from. */
export const topOf = (id: string): string => id.split('.', 2).join('.');

/** Of the runs that wait, only the one that began first is shown and answered. */
export const askerOf = (family: readonly Run[]): Run | undefined =>
  family.filter(({ status }) => status === 'waiting').sort((a, b) => a.enteredAt - b.enteredAt)[0];

/** The run, as if it had done the work of all these runs itself. */
export const asWhole = (run: Run, runs: readonly Run[]): Run => ({
  ...run,
  workedMs: runs.reduce((sum, { workedMs }) => sum + workedMs, 0),
  tallies: Object.fromEntries(
    runs.flatMap(({ id, tallies }) => Object.entries(tallies).map(([key, tally]) => [`${id}/${key}`, tally])),
  ),
});

/** Nothing works and no run owes another any news, so only a message can give the family something to do. */
export function isAtRest(family: readonly Run[]): boolean {
  const hasAllItIsOwed = (id: string, { inbox }: Run): boolean => {
    const child = family.find((run) => run.id === id);
    return child !== undefined && child.status !== 'ended' && inbox.every((kept) => child.heard.includes(kept.id));
  };
  return family.every(
    (run) => run.status !== 'working' && run.awaited.every(({ id, hasEnded }) => hasEnded || hasAllItIsOwed(id, run)),
  );
}
