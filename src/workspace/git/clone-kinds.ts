import { execa } from 'execa';
import { Problem } from '../../domain/problem.ts';
import { quoted } from '../environment/stacks/kit/shell.ts';
import { folderOf } from './remote.ts';

/** Git's answer about a person's own repository, which is only read. */
export async function askClone(cwd: string, ...args: string[]): Promise<string | undefined> {
  const { failed, stdout } = await execa('git', ['-c', 'safe.directory=*', ...args], { cwd, reject: false });
  return failed ? undefined : stdout;
}

/** The top of the work tree that holds `folder`, or the folder of a bare repository. */
export async function cloneAround(folder: string): Promise<string | undefined> {
  const top = await askClone(folder, 'rev-parse', '--show-toplevel');
  if (top) return top;
  const gitDir = await askClone(folder, 'rev-parse', '--absolute-git-dir');
  return gitDir && ((await isBare(folder)) ? gitDir : gitDir.replace(/\/\.git$/, ''));
}

export const isBare = async (folder: string): Promise<boolean> =>
  (await askClone(folder, 'rev-parse', '--is-bare-repository')) === 'true';

/** Why a fetch from this local repository failed, where its kind is the cause. Git's own words for these mislead. */
export async function unfitClone(url: string): Promise<Problem | undefined> {
  const folder = folderOf(url);
  if ((await askClone(folder, 'rev-parse', '--show-object-format')) === 'sha256') {
    const cure = 'git init --object-format=sha1 ../copy && git fast-export --all | git -C ../copy fast-import';
    return new Problem(
      `${folder} is a SHA-256 repository, and Sprintwright works only with SHA-1. Make a copy with \`${cure}\`, and check out your branch there.`,
    );
  }
  const promisors = await askClone(folder, 'config', '--type=bool', '--get-regexp', '^remote\\..*\\.promisor$');
  const remote =
    /^remote\.(.*)\.promisor true$/m.exec(promisors ?? '')?.[1] ??
    (await askClone(folder, 'config', 'extensions.partialClone'));
  if (!remote) return undefined;
  const cure = `git config --unset ${quoted(`remote.${remote}.partialclonefilter`)}; git fetch --refetch ${quoted(remote)}`;
  return new Problem(
    `${folder} is a partial clone, which lacks some of its history's files. Make it a full one with \`${cure}\`, or work in a clone made without \`--filter\`.`,
  );
}
