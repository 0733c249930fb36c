import { z } from 'zod';
import { update } from '../../../engine/update.ts';
import { groupOf, type RepoRef } from '../repo-ref.ts';
import { triggerConfig } from './access.ts';
import type { EventContext } from './context.ts';
import type { EventOf } from './events.ts';
import { start } from './start.ts';

/** `doctor --sprint` stores this for an issue that it has opened. `heard` is the webhook that used it. */
export const Checkup = z.object({
  label: z.string(),
  budgetUsd: z.number(),
  until: z.number(),
  heard: z.string().optional(),
});

export const checkupKey = (place: RepoRef, issue: number | ''): string => `checkup/${groupOf(place)}/${issue}`;

/** A label of the App's own starts a run only where the operator has stored leave for it, and only once. */
export async function onOwnLabel(context: EventContext, event: EventOf<'labeled'>): Promise<void> {
  const { engine, client } = context;
  const key = checkupKey(event.place, event.issue.number);
  const checkup = await update(engine.store, key, Checkup.optional(), (stored) =>
    stored && !stored.heard && stored.label.toLowerCase() === event.label.toLowerCase()
      ? { ...stored, heard: event.id }
      : stored,
  );
  if (checkup?.heard !== event.id || checkup.until < Date.now()) return;
  const command = {
    name: 'generate',
    text: '',
    forceTier: 'T1',
    budgetUsd: checkup.budgetUsd,
    isCheckup: true,
  } as const;
  await start(context, event, command, await triggerConfig(client));
}
