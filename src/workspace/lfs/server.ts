import { createReadStream, existsSync } from 'node:fs';
import { copyFile, mkdir, readFile } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { askClone } from '../git/clone-kinds.ts';
import { basicAuthorization, folderOf, isLocal, LoginRefused, type Remote } from '../git/remote.ts';
import { objectPath, type Pointer } from './pointer.ts';

/** Where a remote keeps its LFS objects. */
export interface LfsServer {
  download(pointer: Pointer): Promise<AsyncIterable<Uint8Array>>;
  upload(pointer: Pointer, file: string): Promise<void>;
}

const MEDIA_TYPE = 'application/vnd.git-lfs+json';
const JSON_HEADERS = { accept: MEDIA_TYPE, 'content-type': MEDIA_TYPE };
const ASK_MS = 20_000;
const TRANSFER_MS = 900_000;

const actionSchema = z.object({ href: z.url(), header: z.record(z.string(), z.string()).nullish() });
type Action = z.infer<typeof actionSchema>;

const batchSchema = z.object({
  objects: z.tuple([
    z.object({
      actions: z.object({ download: actionSchema, upload: actionSchema, verify: actionSchema }).partial().nullish(),
      error: z.object({ message: z.string() }).nullish(),
    }),
  ]),
});

export const lfsServerOf = (remote: Remote): LfsServer =>
  isLocal(remote.url) ? folderServer(folderOf(remote.url)) : httpServer(remote);

function folderServer(root: string): LfsServer {
  // In a linked worktree or a submodule, `.git` is a file.
  const gitDir = async (): Promise<string> =>
    resolve(root, (await askClone(root, 'rev-parse', '--git-common-dir')) ?? '');
  return {
    async download(pointer) {
      const file = objectPath(await gitDir(), pointer);
      if (!existsSync(file)) throw new Problem(`${root} lacks its content. Run \`git lfs fetch\` there.`);
      return createReadStream(file);
    },
    async upload(pointer, file) {
      const target = objectPath(await gitDir(), pointer);
      await mkdir(dirname(target), { recursive: true });
      if (!existsSync(target)) await copyFile(file, target);
    },
  };
}

/** The address comes from the remote's own URL. A repository's `.lfsconfig` could send our token anywhere. */
function httpServer(remote: Remote): LfsServer {
  const href = `${remote.url.replace(/(\.git)?\/*$/, '.git')}/info/lfs/objects/batch`;

  async function send(action: Action, init: RequestInit, timeoutMs: number): Promise<Response> {
    const headers = new Headers(init.headers);
    for (const [name, value] of Object.entries(action.header ?? {})) headers.set(name, value);
    const needsToken = !headers.has('authorization') && new URL(action.href).origin === new URL(href).origin;
    if (needsToken && remote.token) headers.set('authorization', basicAuthorization(await remote.token()));
    const response = await fetch(action.href, { ...init, headers, signal: AbortSignal.timeout(timeoutMs) });
    if (response.ok) return response;
    await response.body?.cancel();
    const answer = `The LFS server answered ${response.status}.`;
    if (response.status >= 500 || response.status === 429) throw new Error(answer);
    const Refusal = response.status === 401 ? LoginRefused : Problem;
    throw new Refusal(`${answer} Check that the App has access to it, and the repository's LFS quota.`);
  }

  async function ask(
    operation: 'download' | 'upload',
    { oid, size }: Pointer,
  ): Promise<Partial<Record<string, Action>>> {
    const body = JSON.stringify({ operation, transfers: ['basic'], objects: [{ oid, size }] });
    const response = await send({ href }, { method: 'POST', headers: JSON_HEADERS, body }, ASK_MS);
    const [{ actions, error }] = batchSchema.parse(await response.json()).objects;
    if (error)
      throw new Problem(`The LFS server said "${error.message}". \`git lfs push --all\` restores lost objects.`);
    return actions ?? {};
  }

  return {
    async download(pointer) {
      const { download } = await ask('download', pointer);
      const body = download && (await send(download, {}, TRANSFER_MS)).body;
      if (!body) throw new Error('The LFS server offered no download.');
      return body;
    },
    async upload({ oid, size }, file) {
      const { upload, verify } = await ask('upload', { oid, size });
      if (!upload) return;
      const headers = { 'content-type': 'application/octet-stream' };
      await send(upload, { method: 'PUT', headers, body: await readFile(file) }, TRANSFER_MS);
      const body = JSON.stringify({ oid, size });
      if (verify) await send(verify, { method: 'POST', headers: JSON_HEADERS, body }, ASK_MS);
    },
  };
}
