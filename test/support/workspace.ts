import { execFileSync } from 'node:child_process';
import { mkdtemp, realpath } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { removeFolder } from '../../src/workspace/checkout/folders.ts';
import { Repository } from '../../src/workspace/git/repository.ts';
import type { Checkout, CheckoutRequest, Preparation } from '../../src/workspace/ports.ts';
import type { SandboxSettings } from '../../src/workspace/sandbox/settings.ts';
import { createWorkspace } from '../../src/workspace/workspace.ts';
import { TOOLCHAINS_DIR } from './toolchains.ts';

export const NO_PREPARATION: Preparation = {
  tools: [],
  setup: [],
  setupInputs: [],
  ignored: [],
  env: {},
  services: [],
};
const EMPTY_TREE = '4b825dc642cb6eb9a060e54bf8d69288fbee4904';

export const sandboxSettings = (changes: Partial<SandboxSettings> = {}): SandboxSettings => ({
  mode: 'bubblewrap',
  allowedHosts: undefined,
  hostEnv: process.env,
  setupEnv: {},
  toolchainsDir: TOOLCHAINS_DIR,
  ...changes,
});

export type WorkspaceFixture = Awaited<ReturnType<typeof workspaceFixture>>;

/** A temporary data folder, with a mirror of an empty local remote and a real workspace. Call `dispose` at the end. */
export async function workspaceFixture(settings: Partial<SandboxSettings> = {}) {
  const dir = await realpath(await mkdtemp(join(tmpdir(), 'sprintwright-test-')));
  const [dataDir, remote] = [join(dir, 'data'), join(dir, 'remote.git')];
  execFileSync('git', ['init', '--quiet', '--bare', '--initial-branch=main', remote]);
  const repository = await Repository.open(join(dataDir, 'mirror.git'), { url: remote });
  const workspace = createWorkspace({ repository, dataDir, settings: sandboxSettings(settings) });
  const opened: Checkout[] = [];
  return {
    dir,
    dataDir,
    remote,
    repository,
    workspace,

    /** `files` on top of `parent`, or alone. `null` deletes. */
    async commit(files: Record<string, string | Buffer | null>, parent?: string, message = 'Change files') {
      const tree = await repository.withFiles(parent ?? EMPTY_TREE, files);
      return repository.commit({ tree, parents: parent ? [parent] : [], message });
    },

    /** A checkout of `commit` as its own base, unless `request` says otherwise. `dispose` closes it. */
    async checkout(
      commit: string,
      request: Partial<Omit<CheckoutRequest, 'preparation'>> & { preparation?: Partial<Preparation> } = {},
    ) {
      const preparation = { ...NO_PREPARATION, ...request.preparation };
      const checkout = await workspace.checkout({ commit, base: commit, setupAt: commit, ...request, preparation });
      opened.push(checkout);
      return checkout;
    },

    async dispose() {
      await Promise.all(opened.map((checkout) => checkout.close()));
      await removeFolder(dir);
    },
  };
}
