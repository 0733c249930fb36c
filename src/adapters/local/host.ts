import { createHash } from 'node:crypto';
import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import type { Run } from '../../engine/run.ts';
import type { Host } from '../../workflows/kit/host.ts';
import { NO_CONVERSATION } from '../../workflows/kit/state/conversation.ts';
import { askClone, cloneAround } from '../../workspace/git/clone-kinds.ts';
import type { Mirrors } from '../../workspace/git/mirrors.ts';

/** A local run's `origin`. `branch` is `HEAD` when none was checked out. */
export const Origin = z.object({ root: z.string(), branch: z.string() });
export type Origin = z.infer<typeof Origin>;

export const groupOf = ({ root }: Pick<Origin, 'root'>): string =>
  `local-${createHash('sha256').update(root).digest('hex').slice(0, 12)}`;

export async function originAt(folder: string): Promise<Origin> {
  const root = await cloneAround(folder);
  if (!root)
    throw new Problem(`${folder} is not in a git repository. Run this in the repository that the Story is for.`);
  const branch = (await askClone(root, 'symbolic-ref', '-q', 'HEAD'))?.replace('refs/heads/', '');
  return { root, branch: branch ?? 'HEAD' };
}

export async function refuseCheckedOut(root: string, branch: string): Promise<void> {
  const worktrees = await askClone(root, 'worktree', 'list', '--porcelain');
  if (!worktrees?.split('\n').includes(`branch refs/heads/${branch}`)) return;
  throw new Problem(
    `\`${branch}\` is checked out, and a run never moves your HEAD. Leave it (\`git switch --detach\` keeps your files), and reply again.`,
  );
}

/** Work happens in a mirror. All that is ever written to the repository itself is the sprint's branch. */
export async function localHost(mirrors: Mirrors, run: Pick<Run, 'origin' | 'group'>): Promise<Host> {
  const { root, branch: start } = Origin.parse(run.origin);
  const { repository, workspace } = await mirrors.open(run.group, { url: root });
  return {
    repository,
    workspace,
    author: { name: 'Sprintwright', email: 'sprintwright@noreply.invalid' },
    conversation: async () => NO_CONVERSATION,
    async branches() {
      const heads = await repository.fetch();
      const detached = start === 'HEAD' && (await repository.resolve('origin/HEAD'));
      return { defaultBranch: start, heads: detached ? heads.set(start, detached) : heads };
    },
    async push(commit, branch) {
      await refuseCheckedOut(root, branch);
      await repository.push(commit, branch);
      return { head: commit };
    },
  };
}
