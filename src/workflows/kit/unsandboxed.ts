import { topOf } from '../../engine/family.ts';
import type { PhaseContext } from './host.ts';

const MARK = 'unsandboxed';

/**
 * Workers can differ, and one phase without a sandbox puts the proof in doubt. The mark is stored before that phase
 * begins, since its files outlive a failure, a crash or a hand-over to another worker, and its state does not.
 */
export async function isStillSandboxed({ host, store, run }: PhaseContext): Promise<boolean> {
  if (host.workspace.sandboxed) return (await store.getBlob(topOf(run.id), MARK)) === undefined;
  await store.putBlob(topOf(run.id), MARK, Buffer.from('1'));
  return false;
}
