import { createHash } from 'node:crypto';
import { z } from 'zod';
import { readRecord, writeRecord } from '../../domain/records/records.ts';
import { ticketPath } from '../../domain/records/ticket.ts';
import { update } from '../../engine/update.ts';
import { section } from '../kit/agents/describe.ts';
import type { WorkContext } from '../kit/phase.ts';
import { type Found, recordsIn } from '../kit/shipping/records.ts';
import type { Work } from '../kit/state/work.ts';
import { activeEntries, type Entry, MEMORY_PATH, MEMORY_TITLE } from './files/memory.ts';
import { asWaiting, Learned, signed, Waiting, withLearned } from './files/rewrite.ts';
import { SETUP_PATH } from './files/setup.ts';
import type { Crucible, Running } from './state.ts';

const MAX_SHOWN = 30;

/** What a run learned waits here, a file each, while another has the turn to change `memory.md`. */
const WAITING = '.crucible/lessons';

const waitingAt = ({ repository }: WorkContext, commit: string): Promise<Found<{ path: string; learned: Waiting[] }>> =>
  recordsIn(repository, commit, WAITING, (text, path) => ({ path, learned: readRecord(z.array(Waiting), text, path) }));

/** The text of `memory.md`: the base's, with all that has been learned since. */
export async function memoryOf(context: WorkContext, { base, learned, language }: Crucible): Promise<string> {
  const waiting = (await waitingAt(context, base.commit)).records.flatMap((file) => file.learned);
  const text = await context.repository.readText(base.commit, MEMORY_PATH);
  return withLearned(text ?? '', [...waiting, ...learned], language);
}

/** The files that record the set-up and the memory, for the run that has the turn. */
export async function sharedFiles(context: WorkContext, crucible: Crucible): Promise<Record<string, string | null>> {
  const { setupText, base } = crucible;
  return {
    ...Object.fromEntries((await waitingAt(context, base.commit)).records.map(({ path }) => [path, null])),
    ...(setupText && { [SETUP_PATH]: setupText }),
    [MEMORY_PATH]: (await memoryOf(context, crucible)) || `${MEMORY_TITLE}\n`,
  };
}

export async function waitingFiles(
  context: WorkContext,
  crucible: Crucible,
  ticket: string,
): Promise<Record<string, string>> {
  if (crucible.learned.length === 0) return {};
  const before = await memoryOf(context, { ...crucible, learned: [] });
  return { [`${WAITING}/${ticket}.json`]: writeRecord(asWaiting(before, crucible.learned)) };
}

export const lessonsOf = async (context: WorkContext, crucible: Running): Promise<Entry[]> =>
  activeEntries(await memoryOf(context, crucible), crucible.setup.type);

export function lessonsSection(entries: readonly Entry[], newest?: Entry): string {
  // The newest is about to be scored, so it is shown however many rank above it.
  const shown = entries.filter(({ number }, index) => index < MAX_SHOWN || number === newest?.number);
  const texts = shown.map(({ number, contribution, body }) => `#### iter ${number} (${signed(contribution)})\n${body}`);
  return section('lessons', texts.join('\n\n'));
}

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
