import { join } from 'node:path';
import type { Workspace } from '../ports.ts';
import { createWorkspace, type WorkspaceOptions } from '../workspace.ts';
import type { Remote } from './remote.ts';
import { Repository } from './repository.ts';

interface Mirror {
  repository: Repository;
  workspace: Workspace;
}

/** The repositories that this process has worked on, each with its mirror in the data folder. */
export class Mirrors {
  readonly #options: Omit<WorkspaceOptions, 'repository'>;
  readonly #open = new Map<string, Mirror>();

  constructor(options: Omit<WorkspaceOptions, 'repository'>) {
    this.#options = options;
  }

  /** `access` tells apart remotes of one address whose tokens come from different places. */
  async open(name: string, remote: Remote, access?: number): Promise<Mirror> {
    const key = JSON.stringify([name, remote.url, access]);
    const known = this.#open.get(key);
    if (known) return known;
    const repository = await Repository.open(join(this.#options.dataDir, 'mirrors', `${name}.git`), remote);
    const mirror = this.#open.get(key) ?? { repository, workspace: createWorkspace({ ...this.#options, repository }) };
    this.#open.set(key, mirror);
    return mirror;
  }
}
