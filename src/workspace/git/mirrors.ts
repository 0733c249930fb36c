import { rename, rm, stat, utimes } from 'node:fs/promises';
import { join } from 'node:path';
import { LRUCache } from 'lru-cache';
import { DAY_MS, namesIn } from '../checkout/folders.ts';
import type { Workspace } from '../ports.ts';
import { createWorkspace, type WorkspaceOptions } from '../workspace.ts';
import type { Remote } from './remote.ts';
import { Repository } from './repository.ts';

interface Mirror {
  repository: Repository;
  workspace: Workspace;
}

const KEPT_MS = 90 * DAY_MS;

/** The code of a repository that we no longer serve must not stay. Each is moved first, so that none is found half gone. */
async function removeUnused(folder: string): Promise<void> {
  for (const name of await namesIn(folder)) {
    const dir = join(folder, name);
    // Another process may be doing the same.
    await stat(dir)
      .then(async ({ mtimeMs }) => {
        if (Date.now() - mtimeMs < KEPT_MS) return;
        await rename(dir, `${dir}.old`);
        await rm(`${dir}.old`, { recursive: true, force: true });
      })
      .catch(() => {});
  }
}

/** The repositories that this process has worked on, each with its mirror in the data folder. */
export class Mirrors {
  readonly #options: Omit<WorkspaceOptions, 'repository'>;
  /** Each is opened afresh after a day, which marks its folder as used. */
  readonly #open = new LRUCache<string, Mirror>({ max: 10_000, ttl: DAY_MS });

  constructor(options: Omit<WorkspaceOptions, 'repository'>) {
    this.#options = options;
  }

  /** `access` tells apart remotes of one address whose tokens come from different places. */
  async open(name: string, remote: Remote, access?: number): Promise<Mirror> {
    const key = JSON.stringify([name, remote.url, access]);
    const known = this.#open.get(key);
    if (known) return known;
    const folder = join(this.#options.dataDir, 'mirrors');
    const dir = join(folder, `${name}.git`);
    await utimes(dir, new Date(), new Date()).catch(() => {});
    await removeUnused(folder);
    const repository = await Repository.open(dir, remote);
    const mirror = this.#open.get(key) ?? { repository, workspace: createWorkspace({ ...this.#options, repository }) };
    this.#open.set(key, mirror);
    return mirror;
  }
}
