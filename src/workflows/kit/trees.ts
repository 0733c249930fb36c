import { topOf } from '../../engine/family.ts';
import type { Run } from '../../engine/run.ts';
import { fetchRefs } from '../../workspace/git/remote.ts';
import type { PhaseContext } from './host.ts';

// The runs of one tree keep their git objects together, so each can go on from any other's, for as long as the top lives.
const stored = ({ store, run }: PhaseContext, id: string): Promise<Buffer | undefined> =>
  store.getBlob(topOf(run.id), `tree/${id}`);

/** The commit on the remote that a base is, or stands on. */
async function footOf(context: PhaseContext, base: string): Promise<string> {
  const [parent] = (await stored(context, base)) ? await context.host.repository.parentsOf(base) : [];
  return parent ?? base;
}

/** A stored tree's first line names its foot, and the stored trees whose objects it leaves out. The first release wrote none. */
function partsOf(blob: Buffer): { foot?: string | undefined; after: string[]; bundle: Buffer } {
  const [line = '', ids] = /^AFTER ([0-9a-f ]+)\n/.exec(blob.toString('latin1', 0, 1024)) ?? [];
  const [foot, ...after] = ids?.split(' ') ?? [];
  return { foot, after, bundle: blob.subarray(line.length) };
}

const REMEMBERED = 6;
/** The trees that a phase has used last, newest first. Its next tree is made from some of them. */
const recent = new WeakMap<Run, { id: string; foot?: Promise<string | undefined> }[]>();

function remember({ run }: PhaseContext, id: string, blob?: Buffer): void {
  const trees = recent.get(run) ?? [];
  const tree = blob ? { id, foot: Promise.resolve(partsOf(blob).foot) } : trees.find((each) => each.id === id);
  recent.set(run, [tree ?? { id }, ...trees.filter((each) => each.id !== id)].slice(0, REMEMBERED));
}

/** Not those on another foot, which a forced push may have taken from the remote. */
async function recentOn(context: PhaseContext, foot: string): Promise<string[]> {
  const found = (recent.get(context.run) ?? []).map(async (tree) => {
    tree.foot ??= stored(context, tree.id).then((blob) => blob && partsOf(blob).foot);
    return (await tree.foot) === foot ? [tree.id] : [];
  });
  return (await Promise.all(found)).flat();
}

/** Puts what is new in a tree in the store, so that a worker with another disk can go on from it. */
export async function shareTree(
  context: PhaseContext,
  base: string,
  tree: string,
  admit?: (bytes: number) => Promise<void>,
): Promise<string> {
  const put = async (): Promise<Buffer> => {
    const foot = await footOf(context, base);
    const after = await recentOn(context, foot);
    const bundle = await context.host.repository.bundle([tree], [...after, foot]);
    await admit?.(bundle.length);
    const line = Buffer.from(`AFTER ${[foot, ...after].join(' ')}\n`);
    return context.store.putBlob(topOf(context.run.id), `tree/${tree}`, Buffer.concat([line, bundle]));
  };
  remember(context, tree, (await stored(context, tree)) ?? (await put()));
  return tree;
}

/** A commit that only the store has, for work that starts from other work. */
export async function shareAsBase(context: PhaseContext, base: string, tree: string): Promise<string> {
  const parents = [await footOf(context, base)];
  return shareTree(context, base, await context.host.repository.commit({ tree, parents, message: 'Earlier work\n' }));
}

async function restore(context: PhaseContext, id: string): Promise<void> {
  const { repository } = context.host;
  if (await repository.has(id)) return;
  const blob = await stored(context, id);
  if (!blob) throw new Error(`The store no longer has tree ${id}`);
  const { after, bundle } = partsOf(blob);
  for (const earlier of after) await restore(context, earlier);
  await repository.unbundle(bundle);
}

/** Brings commits from the remote or the store, and trees from the store, where this worker lacks them. */
export async function gather(
  context: PhaseContext,
  wanted: { commits?: (string | undefined)[]; trees?: (string | undefined)[] },
): Promise<void> {
  const { host } = context;
  for (const commit of wanted.commits ?? []) {
    if (!commit || (await host.repository.has(commit))) continue;
    await host.branches();
    if (await stored(context, commit)) await restore(context, commit);
    // After a forced push it is on no branch, but the remote may still serve it.
    else if (!(await host.repository.has(commit)))
      await fetchRefs(host.repository.git, host.repository.remote, [commit]);
  }
  for (const tree of wanted.trees ?? []) {
    if (!tree) continue;
    await restore(context, tree);
    remember(context, tree);
  }
}
