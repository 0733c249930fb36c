import { mkdir } from 'node:fs/promises';
import { join } from 'node:path';
import type { HostGit } from './host-git.ts';

/** Packs exactly what `revisions` reach into a new object folder. Sharing the mirror's would show every commit. */
export async function packInto(git: HostGit, objects: string, revisions: string[]): Promise<void> {
  await mkdir(join(objects, 'pack'), { recursive: true });
  const mirror = JSON.stringify(join(git.dir, 'objects'));
  await git.run(['pack-objects', '--revs', '--quiet', '--delta-base-offset', join(objects, 'pack/pack')], {
    input: `${revisions.join('\n')}\n`,
    env: { GIT_OBJECT_DIRECTORY: objects, GIT_ALTERNATE_OBJECT_DIRECTORIES: mirror },
  });
}
