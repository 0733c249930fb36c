import { z } from 'zod';
import { Journal } from '../../../agent/journal.ts';
import { cut } from '../../../domain/text/text.ts';
import { withPrompt } from '../../../engine/first-release.ts';
import type { Store } from '../../../engine/ports.ts';
import type { Run } from '../../../engine/run.ts';
import { Evidence } from '../../../gates/proof/results.ts';
import type { PhaseContext } from '../host.ts';

// What a worker leaves in the store for the run's page, whose process may have no git mirror.

export const Patch = z.object({
  text: z.string(),
  files: z.array(z.object({ path: z.string(), added: z.int(), removed: z.int() })),
});
export type Patch = z.infer<typeof Patch>;

const MAX_FILE_CHARS = 50_000;
const MAX_PATCH_CHARS = 500_000;

export const patchesIn = (text: string): string[] => text.split(/(?<=\n)(?=diff --git )/).filter(Boolean);

/** `visible` is the work as the roles that write code may see it. */
export async function keepPatch({ host, store, run }: PhaseContext, base: string, visible: string): Promise<void> {
  const [whole, files] = await Promise.all([
    host.repository.diff(base, visible),
    host.repository.changes(base, visible),
  ]);
  // A lock file must not crowd out the code.
  const parts = patchesIn(whole).map((part) => `${cut(part.replace(/\n$/, ''), MAX_FILE_CHARS)}\n`);
  const patch: Patch = { text: cut(parts.join(''), MAX_PATCH_CHARS), files };
  await store.putBlob(run.id, `patch/${run.visit}`, Buffer.from(JSON.stringify(patch)));
}

export async function latestPatch(store: Store, run: Run): Promise<Patch | undefined> {
  for (const { visit } of run.trail.toReversed()) {
    const bytes = await store.getBlob(run.id, `patch/${visit}`);
    if (bytes) return Patch.parse(JSON.parse(bytes.toString()));
  }
  return undefined;
}

export const Output = z.array(Evidence);

/** The commands of a failed round. The state holds only the latest round's. */
export async function keepOutput({ store, run }: PhaseContext, evidence: Evidence[]): Promise<void> {
  await store.putBlob(run.id, `output/${run.visit}`, Buffer.from(JSON.stringify(evidence)));
}

export async function outputOf(store: Store, runId: string, visit: number): Promise<Evidence[] | undefined> {
  const bytes = await store.getBlob(runId, `output/${visit}`);
  return bytes && Output.parse(JSON.parse(bytes.toString()));
}

export const journalIn = (store: Store, runId: string, fork: string): Journal =>
  new Journal({
    async put(name, bytes) {
      const kept = await store.putBlob(runId, `fork/${fork}/${name}`, bytes);
      return name === 'opening' ? withPrompt(store, kept) : kept;
    },
    async get(name) {
      const bytes = await store.getBlob(runId, `fork/${fork}/${name}`);
      return bytes && name === 'opening' ? withPrompt(store, bytes) : bytes;
    },
  });

/** For a fork that neither reads nor writes held-out tests. Without this mark a transcript counts as sealed. */
export async function markUnsealed({ store, run }: PhaseContext, fork: string): Promise<void> {
  await store.putBlob(run.id, `fork/${fork}/unsealed`, Buffer.from('1'));
}

export const isMarkedUnsealed = async (store: Store, runId: string, fork: string): Promise<boolean> =>
  (await store.getBlob(runId, `fork/${fork}/unsealed`)) !== undefined;
