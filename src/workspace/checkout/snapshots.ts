import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { converted } from '../git/attributes.ts';
import type { Repository } from '../git/repository.ts';
import { type Edit, GITLINK, isSameEntry, writeBlobs } from '../git/trees.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { MIB, mebibytes, type SandboxLimits } from '../sandbox/settings.ts';
import { type FoundFile, stepsTo, walk } from './walk.ts';

/** Turns a file's content into what git stores for it. */
export type Clean = (files: { path: string; content: Buffer }[]) => Promise<Buffer[]>;

export interface SnapshotSource {
  repository: Repository;
  sandbox: Sandbox;
  /** What was checked out. */
  tree: string;
  clean: Clean;
}

const contentsSchema = z.array(z.instanceof(Buffer).optional());
const CURE = 'Remove what is not source, or add it to .gitignore.';
const BATCH_BYTES = 16 * MIB;
/** File times move in ticks, so a file written this recently may be written again and look the same. */
const TICK_MS = 20;

/**
 * Stores a checkout's files. The sandbox only lists and reads them: what is known of them is kept out here, and no git
 * on either side is given a filter, index or nested repository of the fork's to obey.
 * Call before the first command that counts: whatever is untracked now is taken to be setup's.
 */
export async function beginSnapshots(source: SnapshotSource): Promise<() => Promise<string>> {
  const { repository, sandbox, tree } = source;
  const { limits } = sandbox.machine;
  const tracked = await repository.entries(tree);
  /** By path, for as long as the signature holds. */
  const known = new Map<string, { signature: string; id: string }>();
  const remember = ({ path, signature, changedAt, size }: FoundFile, id: string, listedAt: number): void => {
    // A file too large to read again was in the commit, and takes longer than a tick to rewrite.
    if (changedAt < listedAt - TICK_MS || size > limits.keptFileBytes) known.set(path, { signature, id });
  };

  const startedAt = Date.now();
  const first = await walk(sandbox, tracked);
  const ignoredAtFirst = new Set(first.ignored.map(({ path }) => path));
  const leftBySetup = new Map<string, string>();
  for (const file of first.files) {
    const entry = tracked.get(file.path);
    if (entry) remember(file, entry.id, startedAt);
    else leftBySetup.set(file.path, file.signature);
  }

  function isFromSetup({ path, signature, changedAt }: FoundFile): boolean {
    if (tracked.has(path)) return false;
    if (leftBySetup.get(path) === signature) return true;
    // Dropping a line from .gitignore does not make what setup installed the fork's work.
    return changedAt < startedAt + 1 && stepsTo(path).some((folder) => ignoredAtFirst.has(folder));
  }

  return async () => {
    const listedAt = Date.now();
    const files = (await walk(sandbox, tracked)).files.filter((file) => !isFromSetup(file));
    const added = files.filter(({ path }) => !tracked.has(path));
    refuseTooMany(added, limits.snapshotFiles);
    const present = new Map<string, { mode: string; id: string }>();
    const unread: FoundFile[] = [];
    for (const file of files) {
      const last = known.get(file.path);
      const id = file.mode === GITLINK ? tracked.get(file.path)?.id : last?.signature === file.signature && last.id;
      if (id) present.set(file.path, { mode: file.mode, id });
      else unread.push(file);
    }
    for (const batch of batchesOf(unread, limits)) {
      for (const [file, id] of await store(source, batch)) {
        present.set(file.path, { mode: file.mode, id });
        remember(file, id, listedAt);
      }
    }
    const edits: Edit[] = [
      ...[...tracked.keys()].filter((path) => !present.has(path)).map((path): Edit => [path, undefined]),
      ...[...present].filter(([path, entry]) => !isSameEntry(entry, tracked.get(path))),
    ];
    return edits.length > 0 ? converted(repository, tree, await repository.edit(tree, edits)) : repository.treeOf(tree);
  };
}

function refuseTooMany(added: FoundFile[], limit: number): void {
  if (added.length <= limit) return;
  const example = added[Math.floor(added.length / 2)]?.path;
  throw new Problem(`There are ${added.length} new files, such as ${example}, over the limit of ${limit}. ${CURE}`);
}

function batchesOf(files: FoundFile[], { keptFileBytes, snapshotBytes }: SandboxLimits): FoundFile[][] {
  const [largest] = files.toSorted((a, b) => b.size - a.size);
  if (largest && largest.size > keptFileBytes) {
    const limit = mebibytes(keptFileBytes);
    throw new Problem(`${largest.path} has ${mebibytes(largest.size)}, and a kept file may have ${limit}. ${CURE}`);
  }
  const batches: FoundFile[][] = [];
  let total = 0;
  for (const file of files) {
    const index = Math.floor(total / BATCH_BYTES);
    batches[index] ??= [];
    batches[index].push(file);
    total += file.size;
  }
  if (total > snapshotBytes) {
    const sizes = `${mebibytes(total)}, over the limit of ${mebibytes(snapshotBytes)}`;
    throw new Problem(`The changed files have ${sizes}. The largest is ${largest?.path}. ${CURE}`);
  }
  return batches.filter(Boolean);
}

async function store(
  { repository, sandbox, tree, clean }: SnapshotSource,
  batch: FoundFile[],
): Promise<[FoundFile, string][]> {
  const tracked = await repository.entries(tree);
  const request = { names: batch.map(({ name }) => name), limit: sandbox.machine.limits.keptFileBytes };
  const contents = await sandbox.call('contents', request, contentsSchema);
  const read = batch.flatMap((file, index) => {
    const content = contents[index];
    return content ? [{ ...file, content }] : [];
  });
  const contentsOf = (files: typeof read): Buffer[] => files.map(({ content }) => content);
  const ids = await writeBlobs(repository.git, contentsOf(read), { isDryRun: true });
  const changed = read.filter(({ path }, index) => tracked.get(path)?.id !== ids[index]);
  const plain = changed.filter(({ mode }) => mode !== '120000');
  for (const [index, content] of (await clean(plain)).entries()) Object.assign(plain[index] ?? {}, { content });
  const written = await writeBlobs(repository.git, contentsOf(changed));
  const newIds = new Map(changed.map((file, index) => [file, written[index]]));
  return read.map((file, index) => [file, newIds.get(file) ?? ids[index] ?? '']);
}
