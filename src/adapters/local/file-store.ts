import { randomUUID } from 'node:crypto';
import { link, mkdir, readdir, readFile, rename, rm, stat, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { lock } from 'proper-lockfile';
import { z } from 'zod';
import { BLOB_DAYS, type Store, type Stored } from '../../engine/ports.ts';
import type { Eraser } from '../../engine/retention.ts';

const Document = z.object({ revision: z.int(), value: z.unknown() });
const RETIRED = '.retired';

const unless =
  (code: string) =>
  (error: NodeJS.ErrnoException): undefined => {
    if (error.code !== code) throw error;
  };

/** Runs on disk. A file is written beside its place and then moved there, so a crash leaves no half of one. */
export class FileStore implements Store, Eraser {
  readonly #documents: string;
  readonly #blobs: string;

  constructor(folder: string) {
    this.#documents = join(folder, 'documents');
    this.#blobs = join(folder, 'blobs');
  }

  async read(key: string): Promise<Stored | undefined> {
    const json = await readFile(this.#documentPath(key), 'utf8').catch(unless('ENOENT'));
    return json === undefined ? undefined : Document.parse(JSON.parse(json));
  }

  async write(key: string, revision: number, value: unknown): Promise<boolean> {
    const path = this.#documentPath(key);
    const draft = await draftBeside(path, JSON.stringify({ revision: revision + 1, value }));
    const release = await lock(path, { realpath: false, retries: { retries: 200, minTimeout: 5, maxTimeout: 100 } });
    try {
      if (((await this.read(key))?.revision ?? 0) !== revision) return false;
      await rename(draft, path);
      return true;
    } finally {
      await Promise.all([release(), rm(draft, { force: true })]);
    }
  }

  async keys(prefix: string): Promise<string[]> {
    const names = (await readdir(this.#documents).catch(unless('ENOENT'))) ?? [];
    return names
      .filter((name) => name.endsWith('.json'))
      .map((name) => decodeURIComponent(name.slice(0, -'.json'.length)))
      .filter((key) => key.startsWith(prefix));
  }

  async putBlob(runId: string, name: string, bytes: Buffer): Promise<Buffer> {
    const path = this.blobPath(runId, name);
    const draft = await draftBeside(path, bytes);
    await link(draft, path).catch(unless('EEXIST'));
    await rm(draft);
    return readFile(path);
  }

  getBlob(runId: string, name: string): Promise<Buffer | undefined> {
    return readFile(this.blobPath(runId, name)).catch(unless('ENOENT'));
  }

  async blobBytes(runId: string): Promise<number> {
    const folder = join(this.#blobs, encodeURIComponent(runId));
    const names = (await readdir(folder).catch(unless('ENOENT'))) ?? [];
    const files = await Promise.all(names.map((name) => stat(join(folder, name)).catch(unless('ENOENT'))));
    return files.reduce((sum, file) => sum + (file?.size ?? 0), 0);
  }

  /** Nothing runs between commands, so each retirement also clears out those that are due. */
  async retireBlobs(runId: string): Promise<void> {
    await this.putBlob(runId, RETIRED, Buffer.alloc(0));
    for (const folder of await readdir(this.#blobs)) {
      const retired = await stat(join(this.#blobs, folder, RETIRED)).catch(unless('ENOENT'));
      if (retired && Date.now() - retired.mtimeMs > BLOB_DAYS * 86_400_000) {
        await rm(join(this.#blobs, folder), { recursive: true, force: true });
      }
    }
  }

  remove(key: string): Promise<void> {
    return rm(this.#documentPath(key), { force: true });
  }

  removeBlobs(runId: string): Promise<void> {
    return rm(join(this.#blobs, encodeURIComponent(runId)), { recursive: true, force: true });
  }

  #documentPath(key: string): string {
    return join(this.#documents, `${encodeURIComponent(key)}.json`);
  }

  blobPath(runId: string, name: string): string {
    return join(this.#blobs, encodeURIComponent(runId), encodeURIComponent(name));
  }
}

async function draftBeside(path: string, content: string | Buffer): Promise<string> {
  await mkdir(dirname(path), { recursive: true, mode: 0o700 });
  const draft = `${path}.${randomUUID()}.draft`;
  await writeFile(draft, content, { flush: true });
  return draft;
}
