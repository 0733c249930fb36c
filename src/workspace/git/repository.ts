import { hash } from 'node:crypto';
import { join, resolve as resolvePath } from 'node:path';
import { LRUCache } from 'lru-cache';
import type { AddedLines } from '../../domain/secrets.ts';
import { couldBePointer, parsePointer } from '../lfs/pointer.ts';
import { LfsStore } from '../lfs/store.ts';
import { withLock } from '../lock.ts';
import type { FileChange } from '../ports.ts';
import { unfitClone } from './clone-kinds.ts';
import { listAddedLines, listChanges, patchOf } from './diffs.ts';
import { type HostGit, isRevision, openBare, repackIfScattered, revision } from './host-git.ts';
import { decodePath, encodePath, recordsOf } from './path-bytes.ts';
import { failureOf, fetchRefs, isLocal, pushCommit, type Remote, withoutLogin } from './remote.ts';
import {
  type Edit,
  editTree,
  GITLINK,
  isSameEntry,
  listEntries,
  readBlobs,
  type TreeEntry,
  writeBlobs,
} from './trees.ts';

export interface NewCommit {
  tree: string;
  parents: string[];
  message: string;
  author?: { name: string; email: string };
  date?: string;
}

const DEFAULT_AUTHOR = { name: 'Sprintwright', email: 'sprintwright@noreply.invalid' };
const DEFAULT_DATE = '2000-01-01T00:00:00Z';

const isObjectId = (revision: string): boolean => /^[0-9a-f]{40}$/.test(revision);

export const identityEnv = ({ name, email }: typeof DEFAULT_AUTHOR, date: string): Record<string, string> => ({
  ...{ GIT_AUTHOR_NAME: name, GIT_AUTHOR_EMAIL: email, GIT_AUTHOR_DATE: date },
  ...{ GIT_COMMITTER_NAME: name, GIT_COMMITTER_EMAIL: email, GIT_COMMITTER_DATE: date },
});

/** A bare mirror of one repository. Only host code writes it, and several processes may share it. */
export class Repository {
  readonly git: HostGit;
  readonly remote: Remote;
  readonly lfs: LfsStore;
  // Every phase reads the manifests and CI files again, one at a time. What an id names never changes.
  private readonly listings = new LRUCache<string, ReadonlyMap<string, TreeEntry>>({ max: 24 });
  private readonly blobs = new LRUCache<string, Buffer>({
    max: 300,
    maxEntrySize: 32_768,
    sizeCalculation: ({ length }) => length + 1,
  });
  // Each gate builds the same few trees again, which took two in five of a sprint's processes. No object is ever removed.
  private readonly ids = new LRUCache<string, string>({ max: 300 });

  private constructor(git: HostGit, remote: Remote) {
    this.git = git;
    this.remote = remote;
    this.lfs = new LfsStore(git, remote);
  }

  static async open(dir: string, remote: Remote): Promise<Repository> {
    const isPath = isLocal(remote.url) && !remote.url.startsWith('file://');
    return new Repository(
      await openBare(resolvePath(dir)),
      isPath ? { ...remote, url: resolvePath(remote.url) } : remote,
    );
  }

  /** Brings every branch, and returns their heads. The remote's `HEAD`, detached or not, resolves as `origin/HEAD`. */
  fetch(): Promise<Map<string, string>> {
    return withLock(join(this.git.dir, 'fetch'), async () => {
      // As a pattern, HEAD may match nothing: an empty repository has none.
      const refspecs = ['+refs/heads/*:refs/heads/*', '+HEAD*:refs/remotes/origin/HEAD*'];
      const result = await fetchRefs(this.git, this.remote, refspecs);
      if (result.exitCode !== 0) {
        const unfit = isLocal(this.remote.url) && (await unfitClone(this.remote.url));
        if (unfit) throw unfit;
        const cure = 'Check that it is a git repository and that we may read it.';
        throw failureOf(result, `Cannot fetch ${withoutLogin(this.remote.url)}`, cure);
      }
      await repackIfScattered(this.git);
      const refs = await this.git.line(['for-each-ref', '--format=%(refname:lstrip=2) %(objectname)', 'refs/heads']);
      return new Map(refs ? refs.split('\n').map((line) => line.split(' ') as [string, string]) : []);
    });
  }

  /** Never forced. A refusal is a `Problem`; a failure that may pass is an ordinary error. */
  async push(commit: string, branch: string): Promise<void> {
    await this.lfs.upload(revision(commit));
    await pushCommit(this.git, this.remote, commit, branch);
  }

  async has(id: string): Promise<boolean> {
    const find = async (): Promise<string> =>
      (await this.git.run(['cat-file', '-e', id], { answers: 'any' })).exitCode === 0 ? id : '';
    return isRevision(id) && (await this.remember([id], 'has', find)) !== '';
  }

  /** The commit that `rev` names, if any. */
  async resolve(rev: string): Promise<string | undefined> {
    if (!isRevision(rev)) return undefined;
    return (await this.git.line(['rev-parse', '--verify', '-q', `${rev}^{commit}`], { answers: 'any' })) || undefined;
  }

  async treeOf(commit: string): Promise<string> {
    return this.remember([commit], 'tree', () =>
      this.git.line(['rev-parse', '--verify', `${revision(commit)}^{tree}`]),
    );
  }

  async parentsOf(commit: string): Promise<string[]> {
    return (await this.readCommit(commit)).header.match(/(?<=^parent )\w+$/gm) ?? [];
  }

  async messageOf(commit: string): Promise<string> {
    return (await this.readCommit(commit)).message;
  }

  async isAncestor(ancestor: string, descendant: string): Promise<boolean> {
    const args = ['merge-base', '--is-ancestor', revision(ancestor), revision(descendant)];
    return (await this.git.run(args, { answers: [1] })).exitCode === 0;
  }

  async mergeBase(one: string, other: string): Promise<string | undefined> {
    return (await this.git.line(['merge-base', revision(one), revision(other)], { answers: [1] })) || undefined;
  }

  /** Every file, symlink and submodule, by path. */
  async entries(treeish: string): Promise<ReadonlyMap<string, TreeEntry>> {
    const entries = this.listings.get(treeish) ?? (await listEntries(this.git, treeish));
    if (isObjectId(treeish)) this.listings.set(treeish, entries);
    return entries;
  }

  async readFile(treeish: string, path: string): Promise<Buffer | undefined> {
    const entry = (await this.entries(treeish)).get(path);
    if (!entry || entry.mode === GITLINK) return undefined;
    const content = this.blobs.get(entry.id) ?? (await readBlobs(this.git, [entry]))[0];
    this.blobs.set(entry.id, content);
    return content;
  }

  async readText(treeish: string, path: string): Promise<string | undefined> {
    return (await this.readFile(treeish, path))?.toString();
  }

  /** Paths that are not files are left out. */
  async readFiles(treeish: string, paths: string[]): Promise<Map<string, Buffer>> {
    const entries = await this.entries(treeish);
    const found = paths.flatMap((path) => {
      const entry = entries.get(path);
      return entry && entry.mode !== GITLINK ? [{ path, id: entry.id }] : [];
    });
    const blobs = await readBlobs(this.git, found);
    return new Map(found.map(({ path }, index) => [path, blobs[index] ?? Buffer.of()]));
  }

  async readTexts(treeish: string, paths: string[]): Promise<Map<string, string>> {
    return new Map([...(await this.readFiles(treeish, paths))].map(([path, content]) => [path, String(content)]));
  }

  /** Full paths, at any depth. */
  async listFiles(treeish: string, folder = ''): Promise<string[]> {
    const prefix = folder === '' || folder === '.' ? '' : folder.replace(/\/*$/, '/');
    return [...(await this.entries(treeish)).keys()].filter((path) => path.startsWith(prefix));
  }

  /** The files that hold `text`. Several lines are alternatives, as in git. */
  async grep(treeish: string, text: string): Promise<string[]> {
    const output = await this.git.bytes(['grep', '-lzF', '-e', text, revision(treeish), '--'], { answers: [1] });
    return recordsOf(output).map((record) => decodePath(record.slice(Buffer.byteLength(treeish) + 1)));
  }

  async changes(from: string, to: string): Promise<FileChange[]> {
    return listChanges(this.git, from, to);
  }

  /** In git's order. */
  async changedPaths(from: string, to: string): Promise<string[]> {
    const [before, after] = await Promise.all([this.entries(from), this.entries(to)]);
    const paths = [...new Set([...before.keys(), ...after.keys()])];
    const changed = paths.filter((path) => !isSameEntry(before.get(path), after.get(path)));
    return changed.sort((a, b) => encodePath(a).compare(encodePath(b)));
  }

  async diff(from: string, to: string, paths?: string[]): Promise<string> {
    // A name that is not UTF-8 cannot be passed to git as an argument.
    return patchOf(this.git, from, paths ? await this.overlay(from, to, paths) : to);
  }

  /** Binary files are read as text too, and so is the content behind a new LFS pointer. */
  async addedLines(from: string, to: string): Promise<AddedLines[]> {
    const files = await listAddedLines(this.git, from, to);
    if (this.lfs.isEmpty) return files;
    const entries = await this.entries(to);
    for (const file of files.filter(({ path }) => couldBePointer(entries.get(path)?.size ?? 0))) {
      const pointer = parsePointer((await this.readFile(to, file.path)) ?? Buffer.of());
      const content = pointer && (await this.lfs.read(pointer));
      if (content)
        file.lines = String(content)
          .split(/\r?\n/)
          .map((text, index) => ({ number: index + 1, text }));
    }
    return files;
  }

  /** `onto`'s tree, with each of `paths` as `from` has it, or without it where `from` has no such file. */
  async overlay(onto: string, from: string, paths: string[]): Promise<string> {
    if (paths.length === 0) return this.treeOf(onto);
    const source = await this.entries(from);
    const edits = paths.map((path): Edit => [path, source.get(path)]);
    return this.edit(onto, edits);
  }

  edit(treeish: string, edits: Edit[]): Promise<string> {
    return this.remember([treeish], edits, () => editTree(this.git, treeish, edits));
  }

  /** `null` deletes. An executable stays executable. */
  async withFiles(treeish: string, files: Record<string, string | Buffer | null>): Promise<string> {
    const existing = await this.entries(treeish);
    const contents = Object.values(files).flatMap((content) => (content === null ? [] : [Buffer.from(content)]));
    const ids = await writeBlobs(this.git, contents);
    const edits = Object.entries(files).map(([path, content]): Edit => {
      const mode = existing.get(path)?.mode === '100755' ? '100755' : '100644';
      return [path, content === null ? undefined : { mode, id: ids.shift() ?? '' }];
    });
    return this.edit(treeish, edits);
  }

  /** The same input gives the same commit, so a phase that runs twice makes no second one. */
  async commit({ tree, parents, message, author = DEFAULT_AUTHOR, date = DEFAULT_DATE }: NewCommit): Promise<string> {
    const env = identityEnv(author, date);
    const args = ['commit-tree', ...parents.flatMap((parent) => ['-p', revision(parent)]), `${revision(tree)}^{tree}`];
    const options = { env, input: message.replaceAll('\0', '') };
    return this.remember([tree, ...parents], options, () => this.git.line(args, options));
  }

  /**
   * What `commits` (or trees) reach and `exclude` does not, with the content of their LFS files. A changed file may be
   * stored as its difference from `exclude`'s, so whoever unbundles it must have those.
   */
  async bundle(commits: string[], exclude: string[]): Promise<Buffer> {
    const revisions = [...commits.map(revision), ...exclude.map(revision).flatMap((id) => [`^${id}`, `^${id}^{tree}`])];
    const objects = await this.git.bytes(['rev-list', '--objects', '--stdin'], { input: `${revisions.join('\n')}\n` });
    // Git's own `--thin` finds such bases only for commits.
    const bases = await Promise.all(exclude.map(async (id) => `-${await this.treeOf(id)}\n`));
    const pack = await this.git.bytes(['pack-objects', '--stdout', '--quiet', '--delta-base-offset'], {
      input: Buffer.concat([Buffer.from(bases.join('')), objects]),
    });
    return Buffer.concat([...(await this.lfs.records(revisions)), pack]);
  }

  /** Refuses malformed objects, and objects that point at something we lack. */
  async unbundle(bytes: Buffer): Promise<void> {
    await this.git.run(['unpack-objects', '--strict', '-q'], { input: await this.lfs.takeRecords(bytes) });
  }

  /** The id that `find` gives for this question. A branch moves and a missing object may arrive, so neither is kept. */
  private async remember(about: string[], question: unknown, find: () => Promise<string>): Promise<string> {
    const key = hash('sha256', JSON.stringify([about, question]));
    const id = this.ids.get(key) ?? (await find());
    if (id && about.every(isObjectId)) this.ids.set(key, id);
    return id;
  }

  private async readCommit(commit: string): Promise<{ header: string; message: string }> {
    const text = (await this.git.bytes(['cat-file', 'commit', revision(commit)])).toString();
    const end = text.indexOf('\n\n');
    return { header: text.slice(0, end), message: text.slice(end + 2) };
  }
}
