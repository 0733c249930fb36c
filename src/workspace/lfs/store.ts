import { createHash, randomUUID } from 'node:crypto';
import { createWriteStream, existsSync } from 'node:fs';
import { chmod, mkdir, readFile, rename, rm } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { messageOf, Problem } from '../../domain/problem.ts';
import type { HostGit } from '../git/host-git.ts';
import { LoginRefused, type Remote } from '../git/remote.ts';
import { readBlobs } from '../git/trees.ts';
import { couldBePointer, objectPath, type Pointer, parsePointer, pointerTo } from './pointer.ts';
import { lfsServerOf } from './server.ts';

const RECORD = 'LFS ';

/** The content that a mirror's LFS pointers stand for. It needs no git-lfs. */
export class LfsStore {
  private readonly git: HostGit;
  private readonly remote: Remote;

  constructor(git: HostGit, remote: Remote) {
    this.git = git;
    this.remote = remote;
  }

  get isEmpty(): boolean {
    return !existsSync(join(this.git.dir, 'lfs'));
  }

  async put(content: Buffer): Promise<Pointer> {
    const pointer = pointerTo(content);
    await this.save(pointer, [content]);
    return pointer;
  }

  async read(pointer: Pointer): Promise<Buffer | undefined> {
    return this.holds(pointer) ? readFile(objectPath(this.git.dir, pointer)) : undefined;
  }

  /** The file with the content, downloaded if need be. `path` names it in a failure. */
  async fileOf(pointer: Pointer, path: string): Promise<string> {
    if (!this.holds(pointer)) {
      await naming(`Cannot get the LFS file ${path}`, async () =>
        this.save(pointer, await lfsServerOf(this.remote).download(pointer)),
      );
    }
    return objectPath(this.git.dir, pointer);
  }

  /** Gives the remote what `commit` points to and no fetched branch does. */
  async upload(commit: string): Promise<void> {
    for (const { path, ...pointer } of await this.heldAmong([commit], ['--not', '--branches'])) {
      const file = objectPath(this.git.dir, pointer);
      await naming(`Cannot upload the LFS file ${path}`, () => lfsServerOf(this.remote).upload(pointer, file));
    }
  }

  /** The content for the pointers that `revisions` reach, to put in front of their pack. */
  async records(revisions: string[]): Promise<Buffer[]> {
    const records: Buffer[] = [];
    for (const pointer of await this.heldAmong(revisions)) {
      const content = await readFile(objectPath(this.git.dir, pointer));
      records.push(Buffer.from(`${RECORD}${content.length}\n`), content);
    }
    return records;
  }

  /** Stores the records at the start of `bundle`, and returns the rest. */
  async takeRecords(bundle: Buffer): Promise<Buffer> {
    let rest = bundle;
    for (;;) {
      const [header, size] = new RegExp(`^${RECORD}(\\d+)\n`).exec(rest.toString('latin1', 0, 32)) ?? [];
      if (!header) return rest;
      const end = header.length + Number(size);
      await this.put(rest.subarray(header.length, end));
      rest = rest.subarray(end);
    }
  }

  private holds(pointer: Pointer): boolean {
    return existsSync(objectPath(this.git.dir, pointer));
  }

  private async heldAmong(revisions: string[], flags: string[] = []): Promise<(Pointer & { path: string })[]> {
    if (this.isEmpty) return [];
    const input = await this.git.bytes(['rev-list', '--objects', '--stdin', ...flags], { input: revisions.join('\n') });
    const sizes = await this.git.line(['cat-file', '--batch-check=%(objectsize) %(objectname) %(rest)'], { input });
    const small = [...sizes.matchAll(/^(\d+) (\w+) (.+)$/gm)].flatMap(([, size, id = '', path = '']) =>
      couldBePointer(Number(size)) ? { id, path } : [],
    );
    return (await readBlobs(this.git, small)).flatMap((content, index) => {
      const pointer = parsePointer(content);
      return pointer && this.holds(pointer) ? [{ ...pointer, path: small[index]?.path ?? '' }] : [];
    });
  }

  private async save(pointer: Pointer, chunks: AsyncIterable<Uint8Array> | Buffer[]): Promise<void> {
    const file = objectPath(this.git.dir, pointer);
    const draft = `${file}.${randomUUID()}`;
    await mkdir(dirname(file), { recursive: true });
    try {
      await pipeline(verified(chunks, pointer), createWriteStream(draft));
      await chmod(draft, 0o444);
      await rename(draft, file);
    } finally {
      await rm(draft, { force: true });
    }
  }
}

async function* verified(
  chunks: AsyncIterable<Uint8Array> | Buffer[],
  { oid, size }: Pointer,
): AsyncIterable<Uint8Array> {
  const hash = createHash('sha256');
  let total = 0;
  for await (const chunk of chunks) {
    hash.update(chunk);
    total += chunk.length;
    if (total > size) break;
    yield chunk;
  }
  if (total !== size || hash.digest('hex') !== oid) throw new Error('Its content is not what its pointer says.');
}

async function naming(what: string, action: () => Promise<void>): Promise<void> {
  try {
    await action();
  } catch (error) {
    throw new ([LoginRefused, Problem].find((kind) => error instanceof kind) ?? Error)(`${what}. ${messageOf(error)}`);
  }
}
