import { mkdir, mkdtemp } from 'node:fs/promises';
import { join } from 'node:path';
import { parseDocument } from 'yaml';
import { CONFIG_PATH, type Config } from '../../src/domain/config/config.ts';
import type { GateContext } from '../../src/gates/runtime/context.ts';
import { HostGit } from '../../src/workspace/git/host-git.ts';

/** What the trial sets in each repository's configuration. */
export interface Settings {
  coldStart: Config['coldStart'] | undefined;
  budget: Partial<Config['budget']>;
}

export interface Clone {
  root: string;
  merge(branch: string): Promise<void>;
  /** Checks out a new branch with `tree` of the bench's repository, under the trial's settings. */
  propose(tree: string): Promise<void>;
  /** Copies what was merged to the bench's repository, and returns its commit. */
  handBack(): Promise<string>;
}

async function withTrialSettings({ repository, base }: GateContext, { coldStart, budget }: Settings): Promise<string> {
  if (!coldStart && Object.values(budget).every((value) => value === undefined)) return base;
  const settings = parseDocument((await repository.readText(base, CONFIG_PATH)) ?? '');
  if (coldStart) settings.set('coldStart', coldStart);
  for (const [key, value] of Object.entries(budget)) {
    if (value !== undefined) settings.setIn(['budget', key], value);
  }
  const tree = await repository.withFiles(base, { [CONFIG_PATH]: String(settings) });
  return repository.commit({ tree, parents: [base], message: 'Configure Sprintwright\n' });
}

const copy = (commit: string, from: HostGit, to: HostGit): Promise<unknown> =>
  to.run(['fetch', '--quiet', '--no-tags', '--update-shallow', from.dir, commit]);

/** A repository with the base's history and nothing later. It has no files checked out, since a run needs none. */
export async function cloneAtBase(gateContext: GateContext, folder: string, settings: Settings): Promise<Clone> {
  const root = await mkdtemp(join(folder, 'clone-'));
  const git = new HostGit(join(root, '.git'));
  await mkdir(git.dir);
  await git.run(['init', '--quiet', '--template=', '--initial-branch=main']);
  await git.run(['config', 'core.bare', 'false']);
  const start = await withTrialSettings(gateContext, settings);
  await copy(start, gateContext.repository.git, git);
  await git.run(['update-ref', 'HEAD', start]);
  return {
    root,
    async merge(branch) {
      await git.run(['update-ref', 'HEAD', `refs/heads/${branch}`]);
    },
    async propose(tree) {
      const { repository } = gateContext;
      const configured = await repository.overlay(tree, start, [CONFIG_PATH]);
      const commit = await repository.commit({ tree: configured, parents: [start], message: 'A change\n' });
      await copy(commit, repository.git, git);
      await git.run(['update-ref', 'refs/heads/change', commit]);
      await git.run(['symbolic-ref', 'HEAD', 'refs/heads/change']);
    },
    async handBack() {
      const head = await git.line(['rev-parse', 'HEAD']);
      await copy(head, git, gateContext.repository.git);
      return head;
    },
  };
}
