import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { Converter } from '../git/attributes.ts';
import type { Edit } from '../git/listing.ts';
import { objectId, writeObject } from '../git/objects.ts';
import type { Repository } from '../git/repository.ts';
import { GITLINK, type TreeEntry } from '../git/trees.ts';
import type { Sandbox } from '../sandbox/sandbox.ts';
import { MIB, mebibytes } from '../sandbox/settings.ts';
import { type FoundFile, TICK_MS, Walker } from './walk.ts';

/** Turns a file's content into what git stores for it. */
export type Clean = (files: { path: string; content: Buffer }[]) => Promise<Buffer[]>;

export interface SnapshotSource {
  repository: Repository;
  sandbox: Sandbox;
  /** What was checked out. */
  tree: string;
  clean: Clean;
}

type Blob = Omit<TreeEntry, 'mode'>;

const contentsSchema = z.array(z.instanceof(Buffer).optional());
const BATCH_BYTES = 16 * MIB;

/**
 * Stores a checkout's files. The sandbox only lists and reads them: what is known of them is kept out here, and no git
 * on either side is given a filter, index or nested repository of the fork's to obey.
 */
export class Snapshots {
  private readonly source: SnapshotSource;
  private readonly tracked: ReadonlyMap<string, TreeEntry>;
  private readonly walker: Walker;
  private readonly converter: Converter;
  /** By path, for as long as the signature holds. */
  private readonly known = new Map<string, { signature: string; blob: Blob }>();
  private readonly leftBySetup = new Map<string, string>();
  private readonly ignoredAtFirst = new Set<string>();
  private startedAt = 0;
  private last: { edits: string; tree: string } | undefined;

  private constructor(source: SnapshotSource, tracked: ReadonlyMap<string, TreeEntry>) {
    this.source = source;
    this.tracked = tracked;
    this.walker = new Walker(source.sandbox, tracked);
    this.converter = new Converter(source.repository, source.tree);
  }

  /** Call before the first command that counts: whatever is untracked now is taken to be setup's. */
  static async begin(source: SnapshotSource): Promise<Snapshots> {
    const snapshots = new Snapshots(source, await source.repository.entries(source.tree));
    const listedAt = Date.now();
    const { files, ignored } = await snapshots.walker.walk();
    for (const { path } of ignored) snapshots.ignoredAtFirst.add(path);
    for (const file of files) {
      const entry = snapshots.tracked.get(file.path);
      if (entry) snapshots.remember(file, entry, listedAt);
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
    const present = new Map<string, TreeEntry>();
    const unread: FoundFile[] = [];
    for (const file of files) {
      const known = this.known.get(file.path);
      const blob =
        file.mode === GITLINK ? this.tracked.get(file.path) : known?.signature === file.signature && known.blob;
      if (blob) present.set(file.path, { mode: file.mode, id: blob.id, size: blob.size });
      else unread.push(file);
    }
    for (const batch of this.batchesOf(unread)) {
      for (const [file, blob] of await this.store(batch)) {
        present.set(file.path, { mode: file.mode, ...blob });
        this.remember(file, blob, listedAt);
      }
    }

    const isChanged = ([path, { mode, id }]: [string, TreeEntry]): boolean =>
      this.tracked.get(path)?.id !== id || this.tracked.get(path)?.mode !== mode;
    const edits: Edit[] = [
      ...[...this.tracked.keys()]
        .filter((path) => !present.has(path))
        .map((path): [string, undefined] => [path, undefined]),
      ...[...present].filter(isChanged),
    ];
    const key = JSON.stringify(edits.toSorted(([a], [b]) => (a < b ? -1 : 1)));
    if (this.last?.edits === key) return this.last.tree;
    const stored =
      edits.length > 0
        ? await this.converter.convert(await repository.edit(tree, edits))
        : await repository.treeOf(tree);
    this.last = { edits: key, tree: stored };
    return stored;
  }

  private remember({ path, signature, changedAt, size }: FoundFile, blob: Blob, listedAt: number): void {
    // A file too large to read again was in the commit, and takes longer than a tick to rewrite.
    const isSettled = changedAt < listedAt - TICK_MS || size > this.source.sandbox.machine.limits.keptFileBytes;
    if (isSettled) this.known.set(path, { signature, blob });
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

  private async store(batch: FoundFile[]): Promise<[FoundFile, Blob][]> {
    const { repository, sandbox, clean } = this.source;
    const request = { names: batch.map(({ name }) => name), limit: sandbox.machine.limits.keptFileBytes };
    const contents = await sandbox.call('contents', request, contentsSchema);
    const read = batch.flatMap((file, index) => {
      const content = contents[index];
      return content ? [{ ...file, content, id: objectId('blob', content) }] : [];
    });
    const changed = read.filter(({ path, id }) => this.tracked.get(path)?.id !== id);
    const plain = changed.filter(({ mode }) => mode !== '120000');
    for (const [index, content] of (await clean(plain)).entries()) Object.assign(plain[index] ?? {}, { content });
    for (const file of changed) file.id = await writeObject(repository.git, 'blob', file.content);
    return read.map((file) => [file, { id: file.id, size: file.content.length }]);
  }
}
