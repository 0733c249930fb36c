import { decodePath, recordsOf } from './path-bytes.ts';
import type { Repository } from './repository.ts';

export interface Merge {
  /** Conflicted files hold git's markers. */
  tree: string;
  conflicts: string[];
}

/** A three-way merge of trees. It needs no checkout, and runs none of the repository's merge drivers. */
export async function mergeTrees(
  repository: Repository,
  ancestor: string,
  ours: string,
  theirs: string,
): Promise<Merge> {
  const root = await repository.commit({ tree: ancestor, parents: [], message: 'ancestor' });
  const sides = await Promise.all(
    [ours, theirs].map((tree) => repository.commit({ tree, parents: [root], message: 'side' })),
  );
  const args = ['merge-tree', '--write-tree', '--name-only', '--no-messages', '-z', ...sides];
  const [tree = '', ...paths] = recordsOf(await repository.git.bytes(args, { answers: [1] }));
  return { tree, conflicts: paths.map(decodePath) };
}

/** Whether GitHub would show the two commits as conflicting. */
export async function conflict(repository: Repository, one: string, other: string): Promise<boolean> {
  const ancestor = await repository.mergeBase(one, other);
  return ancestor !== undefined && (await mergeTrees(repository, ancestor, one, other)).conflicts.length > 0;
}
