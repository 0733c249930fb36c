import { createHash } from 'node:crypto';
import { z } from 'zod';
import { ticketPath } from '../../domain/records/ticket.ts';
import { update } from '../../engine/update.ts';
import type { WorkContext } from '../kit/phase.ts';
import type { Work } from '../kit/state/work.ts';
import { Learned } from './files/rewrite.ts';

/** What one issue or Story file keeps between its runs, until a merge puts it in the repository. */
export const Kept = z
  .object({
    /** The approved text of `config.md`, and the tickets of the branches that hold it. */
    setup: z.object({ text: z.string(), tickets: z.array(z.string()) }).optional(),
    memory: z.object({ learned: z.array(Learned), ticket: z.string().optional() }).optional(),
  })
  .default({});
export type Kept = z.infer<typeof Kept>;

export function keyOf({ run }: WorkContext, { story }: Work): string {
  const name = story.specReference ?? story.id;
  return `crucible/${run.group}/${story.issue ?? createHash('sha256').update(name).digest('hex').slice(0, 16)}`;
}

export const keptFor = async (context: WorkContext, work: Work): Promise<Kept> =>
  Kept.parse((await context.store.read(keyOf(context, work)))?.value);

export async function keep(context: WorkContext, work: Work, change: (kept: Kept) => Kept): Promise<void> {
  await update(context.store, keyOf(context, work), Kept, (kept) => ({ ...kept, ...change(kept) }));
}

/** A ticket's file arrives with its branch, however that is merged. */
export async function isMerged(
  { repository, gateContext }: WorkContext,
  tickets: (string | undefined)[],
): Promise<boolean> {
  const files = await repository.entries(gateContext.base);
  return tickets.some((ticket) => ticket && files.has(ticketPath(ticket)));
}
