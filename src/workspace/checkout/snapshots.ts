import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { converted } from '../git/attributes.ts';
import type { Repository } from '../git/repository.ts';
import { type Edit, GITLINK, isSameEntry, type TreeEntry, writeBlobs } from '../git/trees.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { MIB, mebibytes } from '../sandbox/settings.ts';
import { type FoundFile, Walker } from './walk.ts';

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
const BATCH_BYTES = 16 * MIB;
/** File times move in ticks, so a file written this recently may be written again and look the same. */
const TICK_MS = 20;

/**
 * Stores a checkout's files. The sandbox only lists and reads them: what is known of them is kept out here, and no git
 * on either side is given a filter, index or nested repository of the fork's to obey.
 */
export class Snapshots {
  private readonly source: SnapshotSource;
  private readonly tracked: ReadonlyMap<string, TreeEntry>;
  private readonly walker: Walker;
  /** By path, for as long as the signature holds. */
  private readonly known = new Map<string, { signature: string; id: string }>();
  private readonly leftBySetup = new Map<string, string>();
  private readonly ignoredAtFirst = new Set<string>();
  private startedAt = 0;

  private constructor(source: SnapshotSource, tracked: ReadonlyMap<string, TreeEntry>) {
    this.source = source;
    this.tracked = tracked;
    this.walker = new Walker(source.sandbox, tracked);
  }

  /** Call before the first command that counts: whatever is untracked now is taken to be setup's. */
  static async begin(source: SnapshotSource): Promise<Snapshots> {
    const snapshots = new Snapshots(source, await source.repository.entries(source.tree));
    const listedAt = Date.now();
    const { files, ignored } = await snapshots.walker.walk();
    for (const { path } of ignored) snapshots.ignoredAtFirst.add(path);
    for (const file of files) {
      const entry = snapshots.tracked.get(file.path);
      if (entry) snapshots.remember(file, entry.id, listedAt);
      else snapshots.leftBySetup.set(file.path, file.signature);
    }
    snapshots.startedAt = listedAt;
    return snapshots;
  }

  async take(): Promise<string> {
    const { repository, tree } = this.source;
    const listedAt = Date.now();
    const files = (await this.walker.walk()).files.filter((file) => !this.isFromSetup(file));
    this.refuseTooMany(files.filter(({ path }) => !this.tracked.has(path)));
    const present = new Map<string, { mode: string; id: string }>();
    const unread: FoundFile[] = [];
    for (const file of files) {
      const known = this.known.get(file.path);
      const id =
        file.mode === GITLINK ? this.tracked.get(file.path)?.id : known?.signature === file.signature && known.id;
      if (id) present.set(file.path, { mode: file.mode, id });
      else unread.push(file);
    }
    for (const batch of this.batchesOf(unread)) {
      for (const [file, id] of await this.store(batch)) {
        present.set(file.path, { mode: file.mode, id });
        this.remember(file, id, listedAt);
      }
    }

    const edits: Edit[] = [
      ...[...this.tracked.keys()].filter((path) => !present.has(path)).map((path): Edit => [path, undefined]),
      ...[...present].filter(([path, entry]) => !isSameEntry(entry, this.tracked.get(path))),
    ];
    return edits.length > 0 ? converted(repository, tree, await repository.edit(tree, edits)) : repository.treeOf(tree);
  }

  private remember({ path, signature, changedAt, size }: FoundFile, id: string, listedAt: number): void {
    // A file too large to read again was in the commit, and takes longer than a tick to rewrite.
    const isSettled = changedAt < listedAt - TICK_MS || size > this.source.sandbox.machine.limits.keptFileBytes;
    if (isSettled) this.known.set(path, { signature, id });
  }

  private isFromSetup(file: FoundFile): boolean {
    const { path, signature, changedAt } = file;
    if (this.tracked.has(path)) return false;
    if (this.leftBySetup.get(path) === signature) return true;
    // Dropping a line from .gitignore does not make what setup installed the fork's work.
    const folders = path.split('/').map((_, index, parts) => parts.slice(0, index + 1).join('/'));
    return changedAt < this.startedAt + 1 && folders.some((folder) => this.ignoredAtFirst.has(folder));
  }

  private refuseTooMany(added: FoundFile[]): void {
    const limit = this.source.sandbox.machine.limits.snapshotFiles;
    if (added.length <= limit) return;
    const example = added[Math.floor(added.length / 2)]?.path;
    throw new Problem(
      `There are ${added.length} new files, such as ${example}, over the limit of ${limit}. Remove what is not source, or add it to .gitignore.`,
    );
  }

  private batchesOf(files: FoundFile[]): FoundFile[][] {
    const { keptFileBytes, snapshotBytes } = this.source.sandbox.machine.limits;
    const cure = 'Remove what is not source, or add it to .gitignore.';
    const [largest] = files.toSorted((a, b) => b.size - a.size);
    if (largest && largest.size > keptFileBytes) {
      const limit = mebibytes(keptFileBytes);
      throw new Problem(`${largest.path} has ${mebibytes(largest.size)}, and a kept file may have ${limit}. ${cure}`);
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
      throw new Problem(`The changed files have ${sizes}. The largest is ${largest?.path}. ${cure}`);
    }
    return batches.filter(Boolean);
  }

  private async store(batch: FoundFile[]): Promise<[FoundFile, string][]> {
    const { repository, sandbox, clean } = this.source;
    const request = { names: batch.map(({ name }) => name), limit: sandbox.machine.limits.keptFileBytes };
    const contents = await sandbox.call('contents', request, contentsSchema);
    const read = batch.flatMap((file, index) => {
      const content = contents[index];
      return content ? [{ ...file, content }] : [];
    });
    const contentsOf = (files: typeof read): Buffer[] => files.map(({ content }) => content);
    const ids = await writeBlobs(repository.git, contentsOf(read), { isDryRun: true });
    const changed = read.filter(({ path }, index) => this.tracked.get(path)?.id !== ids[index]);
    const plain = changed.filter(({ mode }) => mode !== '120000');
    for (const [index, content] of (await clean(plain)).entries()) Object.assign(plain[index] ?? {}, { content });
    const written = await writeBlobs(repository.git, contentsOf(changed));
    const newIds = new Map(changed.map((file, index) => [file, written[index]]));
    return read.map((file, index) => [file, newIds.get(file) ?? ids[index] ?? '']);
  }
}
