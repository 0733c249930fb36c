import { join } from 'node:path';
import { execa } from 'execa';
import { messageOf } from '../../domain/problem.ts';
import type { Repository } from '../git/repository.ts';
import { borrowedBy } from '../git/submodules.ts';
import type { CheckoutRequest, Log } from '../ports.ts';
import { shareFolder } from '../sandbox/bubblewrap.ts';
import { diskUseOf } from '../sandbox/disk-watch.ts';
import type { Machine } from '../sandbox/machine.ts';
import { Sandbox, type SandboxOptions } from '../sandbox/sandbox.ts';
import type { Toolset } from '../sandbox/settings.ts';
import { digest, makeOwnedFolder, namesIn, removeFolder } from './folders.ts';
import { runSetup, type SetupPlan } from './setup.ts';
import { SharedFolders } from './shared-folders.ts';
import { checkOut, clearTracked, packInto, type WorkTree } from './work-tree.ts';

export interface Site {
  repository: Repository;
  machine: Machine;
  dataDir: string;
  log?: Log | undefined;
}

export async function workTreeOf(
  { repository, machine }: Site,
  { base, preparation }: CheckoutRequest,
  commit: string,
  files?: string,
): Promise<WorkTree> {
  const anchor = commit === base ? base : ((await repository.mergeBase(base, commit)) ?? commit);
  const { submoduleFiles, largeFiles } = await borrowedBy(repository, files ?? commit, machine);
  const whole = submoduleFiles.length > 0 ? await repository.edit(files ?? commit, submoduleFiles) : files;
  return { commit, anchor, files: whole, largeFiles, ignored: preparation.ignored };
}

export interface RequestWithTools extends CheckoutRequest {
  toolset: Toolset;
}

/** Starts sandboxes that hold what setup leaves, but nothing of the commit's. */
export class Preparer {
  private readonly site: Site;
  private canOverlay = true;

  constructor(site: Site) {
    this.site = site;
  }

  async start(request: RequestWithTools, anchor: string, plan: SetupPlan | undefined): Promise<Sandbox> {
    const dir = await makeOwnedFolder(this.site.dataDir);
    try {
      return await this.startIn(await this.optionsFor(request, anchor, dir), request, plan);
    } catch (error) {
      await removeFolder(dir);
      throw error;
    }
  }

  /** The history up to the anchor is packed once, and shared read-only by the checkouts that descend from it. */
  private async optionsFor(
    { preparation, toolset, signal }: RequestWithTools,
    anchor: string,
    dir: string,
  ): Promise<SandboxOptions> {
    const { repository, dataDir } = this.site;
    const claim = { key: digest([repository.git.dir, anchor]), user: dir, signal };
    const history = await new SharedFolders(dataDir, 'histories').obtain(claim, async (draft) => {
      await packInto(repository.git, draft, [anchor]);
      await shareFolder(draft);
    });
    return { dir, history, toolset, env: preparation.env, signal };
  }

  private async startIn(
    options: SandboxOptions,
    request: RequestWithTools,
    plan: SetupPlan | undefined,
  ): Promise<Sandbox> {
    const { repository, machine, dataDir } = this.site;
    if (!machine.view) {
      // Each checkout is at another path, and a virtual environment or an editable install cannot be moved.
      const sharedHome = join(dataDir, 'homes', digest(repository.git.dir));
      if (plan) await this.setUp(request, plan.commit, { dir: options.dir, sharedHome });
      return Sandbox.start(machine, { ...options, sharedHome });
    }
    if (!plan) return Sandbox.start(machine, options);
    const claim = { key: plan.key, user: options.dir, signal: request.signal };
    const layer = await new SharedFolders(dataDir, 'layers').obtain(claim, async (dir) => {
      await this.setUp(request, plan.commit, { dir });
      const others = (await namesIn(dir)).filter((name) => name !== 'work' && name !== 'home');
      await Promise.all(others.map((name) => removeFolder(join(dir, name))));
    });
    return this.startOn(layer, options);
  }

  private async setUp(request: RequestWithTools, commit: string, place: SandboxOptions): Promise<void> {
    const { repository, machine, log } = this.site;
    const { preparation } = request;
    log?.info({ commit, steps: preparation.setup.map(({ run }) => run) }, 'Running setup');
    const tree = await workTreeOf(this.site, request, commit);
    const sandbox = await Sandbox.start(machine, {
      ...place,
      ...(await this.optionsFor(request, tree.anchor, place.dir)),
      // An installer may carry CAs of its own, and know of the system's only through these.
      env: { ...machine.certificateEnv, ...preparation.env },
    });
    try {
      await checkOut(repository, sandbox, tree);
      await runSetup(sandbox, preparation.setup, !request.isUntrusted || commit === request.base, request.onStep);
      await clearTracked(sandbox, tree);
    } finally {
      await sandbox.stop();
    }
  }

  private async startOn(layer: string, options: SandboxOptions): Promise<Sandbox> {
    const { machine, log } = this.site;
    if (this.canOverlay) {
      try {
        return await Sandbox.start(machine, { ...options, layer });
      } catch (error) {
        if (!/overlay/.test(messageOf(error))) throw error;
        log?.info({ reason: messageOf(error) }, 'Overlays do not work here, so setup results are copied');
        this.canOverlay = false;
      }
    }
    await execa('cp', ['-a', '--reflink=auto', join(layer, 'work'), join(layer, 'home'), options.dir]);
    return Sandbox.start(machine, { ...options, copied: await diskUseOf(options.dir) });
  }
}
