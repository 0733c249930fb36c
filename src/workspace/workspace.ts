import { mkdirSync, realpathSync } from 'node:fs';
import { Problem } from '../domain/problem.ts';
import { readInside, writeInside } from './checkout/file-access.ts';
import { digest, removeFolder } from './checkout/folders.ts';
import { Preparer, type Site, workTreeOf } from './checkout/preparer.ts';
import { startServices } from './checkout/services.ts';
import { planSetup } from './checkout/setup.ts';
import { Snapshots } from './checkout/snapshots.ts';
import { checkOut, type WorkTree } from './checkout/work-tree.ts';
import { ToolProvider } from './environment/toolchains/provider.ts';
import type { Repository } from './git/repository.ts';
import { lfsClean } from './lfs/files.ts';
import type { Checkout, CheckoutRequest, Log, ProvidedTools, Tool, Workspace } from './ports.ts';
import { describeMachine } from './sandbox/machine.ts';
import type { Sandbox } from './sandbox/sandbox.ts';
import type { SandboxSettings } from './sandbox/settings.ts';

export { sweepCheckouts } from './checkout/folders.ts';
export type { SandboxSettings } from './sandbox/settings.ts';

export interface WorkspaceOptions {
  repository: Repository;
  dataDir: string;
  settings: SandboxSettings;
  log?: Log;
}

export const createWorkspace = (options: WorkspaceOptions): Workspace => new SandboxedWorkspace(options);

class SandboxedWorkspace implements Workspace {
  readonly sandboxed: boolean;
  private readonly site: Site;
  private readonly preparer: Preparer;
  private readonly tools: ToolProvider;
  private readonly noteLeft = (error: unknown): void => this.site.log?.info({ error }, 'A checkout was left');

  constructor({ repository, dataDir: given, settings, log }: WorkspaceOptions) {
    mkdirSync(given, { recursive: true, mode: 0o700 });
    const dataDir = realpathSync(given);
    const ours = [dataDir, settings.toolchainsDir ?? dataDir, repository.git.dir, repository.remote.url];
    const machine = describeMachine(settings, ours);
    this.sandboxed = settings.mode !== 'none';
    this.site = { repository, machine, dataDir, log };
    this.preparer = new Preparer(this.site);
    this.tools = new ToolProvider(machine, dataDir);
  }

  async checkout(wanted: CheckoutRequest): Promise<Checkout> {
    // A signal of our own, so that parallel checkouts do not pile listeners on their caller's.
    const signal = wanted.signal && AbortSignal.any([wanted.signal]);
    signal?.throwIfAborted();
    const [commit, base, setupAt] = await this.commitsOf([wanted.commit, wanted.base, wanted.setupAt] as const);
    const { used, toolset } = await this.tools.provide(wanted.preparation.tools, { onStep: wanted.onStep, signal });
    const toolsKey = digest([used, toolset]);
    const request = { ...wanted, commit, base, setupAt, toolset, signal };
    const { repository, machine } = this.site;
    const tree = await workTreeOf(this.site, request, commit, request.files);
    const plan =
      request.preparation.setup.length > 0 ? await planSetup(repository, machine, request, toolsKey) : undefined;
    const inside = await this.preparer.start(request, tree.anchor, plan);
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => {
      signal?.removeEventListener('abort', closeOnAbort);
      closing ??= this.remove(inside);
      return closing;
    };
    const closeOnAbort = (): void => void close().catch(this.noteLeft);
    try {
      await checkOut(repository, inside, tree);
      await startServices(inside, request.preparation.services);
      const snapshots = request.isThrowaway ? undefined : await this.snapshotsOf(request, inside, tree);
      signal?.throwIfAborted();
      signal?.addEventListener('abort', closeOnAbort);
      return {
        run: (command, options) => inside.run(command, options),
        readFile: (path) => readInside(inside, path),
        writeFile: (path, content) => writeInside(inside, path, content),
        snapshot: () => snapshots?.take() ?? Promise.reject(new Error('A throwaway checkout keeps no files')),
        close,
      };
    } catch (error) {
      await close();
      throw error;
    }
  }

  async provide(tools: Tool[], options?: Pick<CheckoutRequest, 'onStep' | 'signal'>): Promise<ProvidedTools> {
    const { used, missing } = await this.tools.provide(tools, options);
    return { used, missing };
  }

  private async remove(sandbox: Sandbox): Promise<void> {
    await sandbox.stop();
    await removeFolder(sandbox.dir);
  }

  private async snapshotsOf(request: CheckoutRequest, sandbox: Sandbox, tree: WorkTree): Promise<Snapshots> {
    const { repository } = this.site;
    const { base, commit, files } = request;
    return Snapshots.begin({
      repository,
      sandbox,
      tree: files ?? commit,
      clean: lfsClean(repository, base, tree.largeFiles),
    });
  }

  private async commitsOf<T extends readonly string[]>(names: T): Promise<{ [K in keyof T]: string }> {
    const resolve = async (name: string): Promise<string> => {
      const id = /^[0-9a-f]{40}$/.test(name) ? name : await this.site.repository.resolve(name);
      if (id) return id;
      throw new Problem(`The repository has no commit ${JSON.stringify(name)}. Name a branch or commit that it has.`);
    };
    return (await Promise.all(names.map(resolve))) as { [K in keyof T]: string };
  }
}
