import { createHash } from 'node:crypto';
import { z } from 'zod';
import { Contract } from '../../domain/contract.ts';
import { update } from '../../engine/update.ts';
import type { PhaseContext } from '../kit/host.ts';
import { Ids } from '../kit/shipping/ids.ts';
import type { With } from '../kit/state/work.ts';
import { type Agreed, Offer, Sprint } from './state.ts';

export const Kept = z
  .object({
    ids: Ids,
    contract: Contract,
    offers: z.array(Offer),
    forced: Sprint.shape.forced,
    /** The words that the dry run was given. */
    advice: z.array(z.string()).default([]),
    takenBy: z.string().optional(),
  })
  .optional();

function keyOf({ run }: PhaseContext, { story, base }: Sprint): string {
  const unchanged = [story.issue, story.id, story.title, story.body, story.items, base.branch];
  return `kept/${run.group}/${createHash('sha256').update(JSON.stringify(unchanged)).digest('hex')}`;
}

const wordsOf = ({ request, advice }: Sprint): string[] => [request.text, ...advice].filter(Boolean);

/** Keeps a dry run's ticket for the next `/generate` on the same Story. */
export async function keepTicket(context: PhaseContext, sprint: With<Agreed, 'ids'>): Promise<void> {
  const { offers, forced } = sprint;
  await update(context.store, keyOf(context, sprint), Kept, () => ({
    ids: sprint.ids,
    contract: sprint.contract,
    offers,
    forced: forced.filter((what) => what === 'contract'),
    advice: wordsOf(sprint),
  }));
}

/** Only one run can take it, since its ids go with it. New words need a planner that has read them. */
export async function takeKeptTicket(context: PhaseContext, sprint: Sprint): Promise<z.infer<typeof Kept>> {
  const { id } = context.run;
  const kept = await update(context.store, keyOf(context, sprint), Kept, (found) =>
    found && !found.takenBy && wordsOf(sprint).every((words) => found.advice.includes(words))
      ? { ...found, takenBy: id }
      : found,
  );
  return kept?.takenBy === id ? kept : undefined;
}
