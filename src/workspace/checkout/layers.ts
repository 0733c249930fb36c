import { readdir, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import type { Repository } from '../git/repository.ts';
import type { Machine } from '../sandbox/machine.ts';
import { Sandbox, type SandboxOptions } from '../sandbox/sandbox.ts';
import { digest, removeFolder } from './folders.ts';
import { SharedFolders } from './shared-folders.ts';
import { checkOut } from './work-tree.ts';

/** Fewer files are quickly written, and their folders can then be renamed, which a layer's cannot. */
export const FILES_FOR_A_LAYER = 2000;

const INDEX = 'work/.git/index';

/** No file of the layer, or of the setup result below it, changed after this. Every write in a checkout does. */
export const frozenAt = async (tracked: string): Promise<number> => (await stat(join(tracked, INDEX))).ctimeMs;

export async function keepOnly(dir: string, kept: string[]): Promise<void> {
  const others = (await readdir(dir)).filter((name) => !kept.includes(name));
  await Promise.all(others.map((name) => removeFolder(join(dir, name))));
}

/** A large commit's files with git's index of them, so that a checkout writes only what differs. */
export async function trackedLayer(
  { repository, machine, dataDir }: { repository: Repository; machine: Machine; dataDir: string },
  commit: string,
  { dir: user, layer, history, signal }: SandboxOptions,
): Promise<string | undefined> {
  if ((await repository.entries(commit)).size < FILES_FOR_A_LAYER) return undefined;
  // A build tool must find every source newer than what setup built, perhaps from another commit.
  const below = layer && [layer, (await stat(join(layer, 'work'))).ctimeMs];
  const claim = { key: digest([repository.git.dir, commit, below]), user, signal };
  return new SharedFolders(dataDir, 'tracked').obtain(claim, async (dir) => {
    const sandbox = await Sandbox.start(machine, { dir, history, signal });
    const tree = { commit, anchor: commit, largeFiles: new Map(), ignored: [] };
    await checkOut(repository, sandbox, tree).finally(() => sandbox.stop());
    await keepOnly(dir, ['work']);
    await keepOnly(join(dir, 'work/.git'), ['index']);
    // Git reads every file again that was written in the same second as the index.
    const later = Date.now() / 1000 + 1;
    await utimes(join(dir, INDEX), later, later);
  });
}
