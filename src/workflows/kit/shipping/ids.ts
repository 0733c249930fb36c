import { z } from 'zod';
import { formatId, highestId } from '../../../domain/records/ids.ts';
import { sprintPath } from '../../../domain/records/sprint-record.ts';
import { ticketPath } from '../../../domain/records/ticket.ts';
import { update } from '../../../engine/update.ts';
import type { Branches, PhaseContext } from '../host.ts';
import { requireRoomFor } from './own-files.ts';
import { RECORDS } from './records.ts';

export const Ids = z.object({ ticket: z.string(), sprint: z.string() });
export type Ids = z.infer<typeof Ids>;

export const Ledger = z
  .object({ ticket: z.int(), sprint: z.int(), given: z.array(Ids.extend({ run: z.string() })) })
  .default({ ticket: 0, sprint: 0, given: [] });

/** Enough for a phase that is run again after a crash to find its own ids. */
const REMEMBERED = 200;

/** `stored` is the id of a ticket that the repository already has. */
export async function assignIds(
  context: PhaseContext,
  branches: Branches,
  base: string,
  stored?: string,
): Promise<Ids> {
  const { host, store, run } = context;
  await requireRoomFor(host.repository, base, [ticketPath(formatId('T', 0)), sprintPath(formatId('S', 0))]);
  const ours = [...branches.heads].filter(([name]) => name === branches.defaultBranch || highestId('T', [name]) > 0);
  const names = ours.map(([name]) => name);
  const paths: string[] = [];
  for (const commit of new Set([base, ...ours.map(([, tip]) => tip)])) {
    paths.push(...(await host.repository.listFiles(commit, RECORDS)));
  }
  const highestTicket = highestId('T', [...names, ...paths.filter((path) => path.startsWith(`${RECORDS}/tickets/`))]);
  const highestSprint = highestId(
    'S',
    paths.filter((path) => path.startsWith(`${RECORDS}/sprints/`)),
  );

  const { given } = await update(store, `ids/${run.group}`, Ledger, (ledger) => {
    if (ledger.given.some((entry) => entry.run === run.id)) return ledger;
    const ticket = Math.max(ledger.ticket, highestTicket) + (stored ? 0 : 1);
    const sprint = Math.max(ledger.sprint, highestSprint) + 1;
    const entry = { run: run.id, ticket: stored ?? formatId('T', ticket), sprint: formatId('S', sprint) };
    return { ticket, sprint, given: [...ledger.given, entry].slice(-REMEMBERED) };
  });
  return Ids.parse(given.find((entry) => entry.run === run.id));
}
