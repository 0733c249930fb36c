import { topOf } from '../engine/family.ts';
import { fetchRefs } from '../workspace/git/remote.ts';
import type { Tools } from './host.ts';

// The runs of one tree keep their git objects together, so each can go on from any other's, for as long as the top lives.
const stored = ({ store, run }: Tools, id: string): Promise<Buffer | undefined> =>
  store.getBlob(topOf(run.id), `tree/${id}`);

/** The commit on the remote that a base is, or stands on. */
async function footOf(tools: Tools, base: string): Promise<string> {
  const [parent] = (await stored(tools, base)) ? await tools.host.repository.parentsOf(base) : [];
  return parent ?? base;
}

/** Puts a tree in the store, so that a worker with another disk can go on from it. */
export async function shareTree(tools: Tools, base: string, tree: string): Promise<string> {
  const { host, store, run } = tools;
  if (await stored(tools, tree)) return tree;
  await store.putBlob(topOf(run.id), `tree/${tree}`, await host.repository.bundle([tree], [await footOf(tools, base)]));
  return tree;
}

/** A commit that only the store has, for work that starts from other work. */
export async function shareAsBase(tools: Tools, base: string, tree: string): Promise<string> {
  const parents = [await footOf(tools, base)];
  return shareTree(tools, base, await tools.host.repository.commit({ tree, parents, message: 'Earlier work\n' }));
}

/** Brings commits from the remote or the store, and trees from the store, where this worker lacks them. */
export async function gather(
  tools: Tools,
  wanted: { commits?: (string | undefined)[]; trees?: (string | undefined)[] },
): Promise<void> {
  const { host } = tools;
  for (const commit of wanted.commits ?? []) {
    if (!commit || (await host.repository.has(commit))) continue;
    await host.branches();
    const bundle = await stored(tools, commit);
    if (bundle) await host.repository.unbundle(bundle);
    // After a forced push it is on no branch, but the remote may still serve it.
    else if (!(await host.repository.has(commit)))
      await fetchRefs(host.repository.git, host.repository.remote, [commit]);
  }
  for (const tree of wanted.trees ?? []) {
    if (!tree || (await host.repository.has(tree))) continue;
    const bundle = await stored(tools, tree);
    if (!bundle) throw new Error(`The store no longer has tree ${tree}`);
    await host.repository.unbundle(bundle);
  }
}
