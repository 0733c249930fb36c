import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { Problem } from '../../domain/problem.ts';
import { digest } from '../checkout/folders.ts';
import { largeFilesOf } from '../lfs/files.ts';
import { withLock } from '../lock.ts';
import type { Machine } from '../sandbox/machine.ts';
import { type Target, targetOf } from '../sandbox/network/allow-list.ts';
import { upstreamFor } from '../sandbox/network/proxy.ts';
import { CONVERSIONS, isAttributesFile } from './attributes.ts';
import { decodePath, recordsOf } from './path-bytes.ts';
import { failureOf, fetchRefs, folderOf, isLocal, type Remote, withoutLogin } from './remote.ts';
import { Repository } from './repository.ts';
import { GITLINK, type TreeEntry, writeBlobs } from './trees.ts';

/** What a tree only points to, by path from the top. */
export interface Borrowed {
  submoduleFiles: [string, TreeEntry][];
  largeFiles: Map<string, string>;
}

interface Submodule {
  path: string;
  url: string;
  commit: string;
}

const SSH_URL = /^ssh:\/\/(?:[^@/]+@)?([^:/]+)(?::\d+)?\/(.*)/;
const SCP_URL = /^[^@/:]+@([^:/]+):(.*)/;

/** Fetches a tree's submodules, nested ones too, and its LFS files. The submodules' blobs are copied into `top`. */
export async function borrowedBy(top: Repository, treeish: string, machine: Machine): Promise<Borrowed> {
  const borrowed: Borrowed = { submoduleFiles: [], largeFiles: new Map() };
  async function visit(parent: Repository, tree: string, prefix: string): Promise<void> {
    for (const [path, file] of await largeFilesOf(parent, tree, prefix)) borrowed.largeFiles.set(path, file);
    for (const submodule of await submodulesOf(parent, tree)) {
      const path = prefix + submodule.path;
      const remote = await remoteOf({ ...submodule, path }, parent.remote, top.remote, machine);
      // What a token of its own fetched must not be found once that token is no longer given.
      const isLent = remote.token && remote.token !== top.remote.token;
      const name = digest(isLent ? ['lent', remote.url] : remote.url);
      const mirror = await Repository.open(join(top.git.dir, 'modules', name), remote);
      await withLock(join(mirror.git.dir, 'borrow'), () => bring(mirror, top, { ...submodule, path }));
      for (const [name, entry] of await mirror.entries(submodule.commit)) {
        borrowed.submoduleFiles.push([`${path}/${name}`, entry]);
      }
      if ((await parent.listFiles(tree)).some(isAttributesFile)) {
        borrowed.submoduleFiles.push([`${path}/.gitattributes`, await ownAttributes(mirror, submodule.commit, top)]);
      }
      await visit(mirror, submodule.commit, `${path}/`);
    }
  }
  await visit(top, treeish, '');
  return borrowed;
}

/** A submodule is checked out as plain files, which its parent's attributes would otherwise convert. */
async function ownAttributes(mirror: Repository, commit: string, top: Repository): Promise<TreeEntry> {
  const own = (await mirror.readText(commit, '.gitattributes')) ?? '';
  const content = Buffer.from(`* !${CONVERSIONS.join(' !')}\n${own.replace(/^\uFEFF/, '')}`);
  const [id = ''] = await writeBlobs(top.git, [content]);
  return { mode: '100644', id, size: content.length };
}

async function submodulesOf(repository: Repository, treeish: string): Promise<Submodule[]> {
  const entries = await repository.entries(treeish);
  const declarations = entries.get('.gitmodules');
  if (!declarations) return [];
  const args = ['config', '--no-includes', '--blob', declarations.id, '-z', '--list'];
  const { exitCode, stdout, stderr } = await repository.git.run(args, { answers: 'any' });
  if (exitCode !== 0) throw new Problem(`Git cannot read .gitmodules. Mend it: ${stderr}`);
  const settings = new Map(recordsOf(stdout).map((record) => decodePath(record).split('\n') as [string, string]));
  return [...settings].flatMap(([key, path]) => {
    const setting = (name: string): string | undefined => settings.get(key.replace(/path$/, name));
    const [entry, url] = [entries.get(path), setting('url')];
    const isWanted = /^submodule\..*\.path$/.test(key) && entry?.mode === GITLINK && setting('update') !== 'none';
    return isWanted && url ? [{ path, url, commit: entry.id }] : [];
  });
}

/** The repository chose this URL and the host fetches it, so it may lead only where the operator allows. */
async function remoteOf({ path, url }: Submodule, parent: Remote, top: Remote, machine: Machine): Promise<Remote> {
  const refusal = (cure: string): Problem =>
    new Problem(`The submodule ${path} is at ${withoutLogin(url)}, which is not allowed. ${cure}`);
  if (isLocal(top.url) && existsSync(join(folderOf(top.url), path, '.git')))
    return { url: join(folderOf(top.url), path) };
  if (isLocal(url) && isLocal(parent.url)) return { url: resolve(folderOf(parent.url), folderOf(url)) };

  const home = URL.parse(top.url);
  const [, sshHost, sshPath] = SSH_URL.exec(url) ?? SCP_URL.exec(url) ?? [];
  const target = sshHost
    ? URL.parse(`${sshHost === home?.hostname ? home.origin : `https://${sshHost}`}/${sshPath}`)
    : URL.parse(url, /^\.\.?\//.test(url) ? parent.url.replace(/\/*$/, '/') : undefined);
  if (!target || !['http:', 'https:'].includes(target.protocol)) throw refusal('Give it an https URL in .gitmodules.');
  const href = withoutLogin(target.href);
  if (target.origin === home?.origin) {
    return { ...top, url: href, token: (await top.tokenForSubmodule?.(target)) ?? top.token };
  }
  const address = targetOf(target.host, target.protocol === 'http:' ? 80 : 443);
  if (address && (await isAllowed(address, machine))) return { url: href, followsRedirects: false };
  const local = isLocal(top.url) ? 'Run `git submodule update --init --recursive`, or add' : 'The operator can add';
  throw refusal(`${local} ${target.host} to SPRINTWRIGHT_ALLOWED_HOSTS.`);
}

/** Behind a proxy, this machine may be unable to look the name up. */
const isAllowed = async (target: Target, { allowList, settings }: Machine): Promise<boolean> =>
  Boolean(allowList.names(target) && upstreamFor(target, settings.hostEnv)) ||
  (await allowList.addressesOf(target)).length > 0;

async function bring(mirror: Repository, top: Repository, { path, commit }: Submodule): Promise<void> {
  const done = `refs/borrowed/${commit}`;
  if (await mirror.resolve(done)) return;
  let result = await fetchRefs(mirror.git, mirror.remote, [commit], ['--depth=1']);
  // Not every server hands out a commit by its id.
  if (result.exitCode !== 0) result = await fetchRefs(mirror.git, mirror.remote, ['+refs/heads/*:refs/heads/*']);
  const what = `Cannot fetch the submodule ${path} from ${mirror.remote.url}`;
  const lending = mirror.remote.tokenForSubmodule
    ? ' If both repositories are private, the operator can allow it in SPRINTWRIGHT_SUBMODULES.'
    : '';
  const cure = `Make it readable without a login, or set \`update = none\` for it in .gitmodules to work without it.${lending}`;
  if (result.exitCode !== 0) throw failureOf(result, what, cure);
  if (!(await mirror.has(commit))) throw new Problem(`${what}: it has no commit ${commit}. Push that commit.`);
  await top.unbundle(await mirror.bundle([await mirror.treeOf(commit)], []));
  await mirror.git.run(['update-ref', done, commit]);
}
