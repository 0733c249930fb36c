import { mkdirSync, realpathSync } from 'node:fs';
import { z } from 'zod';
import { Problem } from '../domain/problem.ts';
import { digest, removeFolder } from './checkout/folders.ts';
import { Preparer, workTreeOf } from './checkout/preparer.ts';
import { planSetup, startService } from './checkout/setup.ts';
import { beginSnapshots } from './checkout/snapshots.ts';
import { checkOut } from './checkout/work-tree.ts';
import { ToolProvider } from './environment/toolchains/provider.ts';
import type { Repository } from './git/repository.ts';
import { lfsClean } from './lfs/files.ts';
import type { Checkout, CheckoutRequest, Log, Workspace } from './ports.ts';
import { describeMachine } from './sandbox/machine.ts';
import { relativeToWorkspace, type Sandbox } from './sandbox/sandbox.ts';
import { mebibytes, type SandboxSettings } from './sandbox/settings.ts';
import { SupervisorError } from './sandbox/supervisor-client.ts';

const REASONS: Record<string, string> = {
  outside: 'leads outside /workspace through a symlink. Give a path inside it',
  dangling: 'leads through a symlink to nothing. Remove the link, or give another path',
  ENOENT: 'does not exist. Check the name',
  EISDIR: 'is a folder. Name a file',
  ENOTDIR: 'has a file where it needs a folder. Check the path',
  EEXIST: 'has a file where it needs a folder. Check the path',
  ENXIO: 'is not a plain file. Name one that is',
  EACCES: 'is locked by its mode. Change that with chmod',
};

async function onFile<T>(sandbox: Sandbox, path: string, use: (name: string, limit: number) => Promise<T>): Promise<T> {
  const limit = sandbox.machine.limits.keptFileBytes;
  try {
    return await use(relativeToWorkspace(path), limit);
  } catch (error) {
    if (!(error instanceof SupervisorError)) throw error;
    const tooLarge = error.code === 'EFBIG' && `is over the limit of ${mebibytes(limit)}. Work on it with a command`;
    throw new Problem(`${path} ${tooLarge || REASONS[error.code] || `cannot be used (${error.code})`}.`);
  }
}

// Both run inside the sandbox, so even a symlink that is swapped in at the right moment reaches nothing of the host's.
const readInside = (sandbox: Sandbox, path: string): Promise<Buffer> =>
  onFile(sandbox, path, (name, limit) => sandbox.call('read', { name, limit }, z.instanceof(Buffer)));

const writeInside = (sandbox: Sandbox, path: string, content: string | Buffer): Promise<void> =>
  onFile(sandbox, path, async (name, limit) => {
    if (Buffer.byteLength(content) > limit) throw new SupervisorError({ code: 'EFBIG', message: path });
    await sandbox.call('write', { name, content }, z.undefined());
  });

const SAVE_ASIDE = 'file=$(mktemp "$1/output-XXXXXX"); cat > "$file" || { rm "$file"; exit 1; }; printf %s "$file"';

const saveAside = async (sandbox: Sandbox, content: string): Promise<string> =>
  (await sandbox.script(SAVE_ASIDE, [sandbox.paths.tmp], Buffer.from(content))).toString();

export interface WorkspaceOptions {
  repository: Repository;
  dataDir: string;
  settings: SandboxSettings;
  log?: Log;
}

async function commitOf(repository: Repository, name: string): Promise<string> {
  const id = /^[0-9a-f]{40}$/.test(name) ? name : await repository.resolve(name);
  if (id) return id;
  throw new Problem(`The repository has no commit ${JSON.stringify(name)}. Name a branch or commit that it has.`);
}

export function createWorkspace({ repository, dataDir: given, settings, log }: WorkspaceOptions): Workspace {
  mkdirSync(given, { recursive: true, mode: 0o700 });
  const dataDir = realpathSync(given);
  const ours = [dataDir, settings.toolchainsDir ?? dataDir, repository.git.dir, repository.remote.url];
  const machine = describeMachine(settings, ours);
  const site = { repository, machine, dataDir, log };
  const preparer = new Preparer(site);
  const provider = new ToolProvider(machine, dataDir);

  async function checkout(wanted: CheckoutRequest): Promise<Checkout> {
    // A signal of our own, so that parallel checkouts do not pile listeners on their caller's.
    const signal = wanted.signal && AbortSignal.any([wanted.signal]);
    signal?.throwIfAborted();
    const commit = await commitOf(repository, wanted.commit);
    const [base, setupAt] = [await commitOf(repository, wanted.base), await commitOf(repository, wanted.setupAt)];
    const { files, preparation, onStep, isThrowaway } = wanted;
    const { used, toolset } = await provider.provide(preparation.tools, { onStep, signal });
    const request = { ...wanted, commit, base, setupAt, toolset, signal };
    const tree = await workTreeOf(site, request, commit, files);
    const toolsKey = digest([used, toolset]);
    const plan = preparation.setup.length > 0 ? await planSetup(repository, machine, request, toolsKey) : undefined;
    const sandbox = await preparer.start(request, tree.anchor, plan);
    let closing: Promise<void> | undefined;
    const close = (): Promise<void> => {
      signal?.removeEventListener('abort', closeOnAbort);
      closing ??= sandbox.stop().then(() => removeFolder(sandbox.dir));
      return closing;
    };
    const closeOnAbort = (): void => void close().catch((error) => log?.info({ error }, 'A checkout was left'));
    try {
      await checkOut(repository, sandbox, tree);
      // In order, since one may need another.
      for (const service of preparation.services) await startService(sandbox, service);
      const source = { repository, sandbox, tree: files ?? commit, clean: lfsClean(repository, base, tree.largeFiles) };
      const snapshot = isThrowaway ? undefined : await beginSnapshots(source);
      signal?.throwIfAborted();
      signal?.addEventListener('abort', closeOnAbort);
      return {
        run: (command, options) => sandbox.run(command, options),
        readFile: (path) => readInside(sandbox, path),
        writeFile: (path, content) => writeInside(sandbox, path, content),
        saveAside: (content) => saveAside(sandbox, content),
        snapshot: () => snapshot?.() ?? Promise.reject(new Error('A throwaway checkout keeps no files')),
        close,
      };
    } catch (error) {
      await close();
      throw error;
    }
  }

  const provide: Workspace['provide'] = async (tools, options) => {
    const { used, missing } = await provider.provide(tools, options);
    return { used, missing };
  };
  return { sandboxed: settings.mode !== 'none', checkout, provide };
}
