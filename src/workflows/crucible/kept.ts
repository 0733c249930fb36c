import { createHash } from 'node:crypto';
import { z } from 'zod';
import { Learned } from './files/rewrite.ts';
import { ticketPath } from '../../domain/records/ticket.ts';
import { update } from '../../engine/update.ts';
import type { Work } from '../kit/state/work.ts';
import type { WorkTools } from '../kit/phase.ts';

/** What one issue or Story file keeps between its runs, until a merge puts it in the repository. */
const Kept = z
  .object({
    /** The approved text of `config.md`, and the tickets of the branches that hold it. */
    setup: z.object({ text: z.string(), tickets: z.array(z.string()) }).optional(),
    memory: z.object({ learned: z.array(Learned), ticket: z.string().optional() }).optional(),
  })
  .default({});
type Kept = z.infer<typeof Kept>;

export function keyOf({ run }: WorkTools, { story }: Work): string {
  const name = story.specReference ?? story.id;
  return `crucible/${run.group}/${story.issue ?? createHash('sha256').update(name).digest('hex').slice(0, 16)}`;
}

export const keptFor = async (tools: WorkTools, work: Work): Promise<Kept> =>
  Kept.parse((await tools.store.read(keyOf(tools, work)))?.value);

export async function keep(tools: WorkTools, work: Work, change: (kept: Kept) => Kept): Promise<void> {
  await update(tools.store, keyOf(tools, work), Kept, (kept) => ({ ...kept, ...change(kept) }));
}

/** A ticket's file arrives with its branch, however that is merged. */
export async function isMerged({ repository, bench }: WorkTools, tickets: (string | undefined)[]): Promise<boolean> {
  const files = await repository.entries(bench.base);
  return tickets.some((ticket) => ticket && files.has(ticketPath(ticket)));
}
