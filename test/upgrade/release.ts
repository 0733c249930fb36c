import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { brotliCompressSync, brotliDecompressSync } from 'node:zlib';
import { groupOf } from '../../src/adapters/local/host.ts';
import type { Cluster } from '../support/cluster/cluster.ts';
import { Issue } from '../support/github/issue.ts';
import { Pull } from '../support/github/pull.ts';

// What the program of release 0.1.0 (commit 1c8f277) stored for sprints on `support/doubling.ts`. It is put back byte for
// byte, but for the repository's address, and with none of today's code for stores, which is what is being tested.

const load = (name: string) =>
  JSON.parse(readFileSync(join(import.meta.dirname, 'release-0.1.0', `${name}.generated.json`), 'utf8'));
const bytesOf = (base64: string): Buffer => Buffer.from(base64, 'base64');

function put(path: string, content: string | Buffer): string {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, content);
  return path;
}

export const gitIn =
  (cwd: string) =>
  (...args: string[]): string =>
    execFileSync('git', args, {
      cwd,
      env: { ...process.env, GIT_CONFIG_GLOBAL: '/dev/null' },
      encoding: 'utf8',
      stdio: 'pipe',
    }).trim();

/** A checkout with all of a bundle's branches, as `folder/numbers`. */
function checkOut(folder: string, bundle: string, branch: string): string {
  const root = join(folder, 'numbers');
  gitIn(folder)('init', '--initial-branch=unborn', root);
  gitIn(root)('fetch', put(join(folder, 'bundle'), bytesOf(bundle)), 'refs/heads/*:refs/heads/*');
  gitIn(root)('checkout', branch);
  return root;
}

/** A T3 sprint's branch, with the digest and the gates that the release's own `verify` printed for it. */
export function restoreProof(folder: string): { root: string; digest: string; gates: string[] } {
  const { bundle, branch, digest, gates } = load('proof');
  return { root: checkOut(folder, bundle, branch), digest, gates };
}

/** A local run's repository, and its data folder as `folder/data`. */
export function restoreDisk(folder: string, name: 'mid-fork' | 'waiting'): { root: string; run: string } {
  const stored = load(`disk-${name}`);
  const root = checkOut(folder, stored.bundle, 'main');
  const moved = (text: string): string =>
    text.replaceAll(stored.root, root).replaceAll(/local-[0-9a-f]{12}/g, groupOf({ root, branch: 'main' }));
  for (const [path, text] of Object.entries(stored.documents)) put(join(folder, 'data/runs', moved(path)), moved(text));
  for (const [path, blob] of Object.entries(stored.blobs)) put(join(folder, 'data/runs', path), bytesOf(blob));
  return { root, run: stored.run };
}

function changeDocument(bytes: Buffer, change: (json: string) => string): Buffer {
  if (bytes[0] !== 0) return Buffer.from(change(bytes.toString()));
  return Buffer.concat([Buffer.of(0), brotliCompressSync(change(brotliDecompressSync(bytes.subarray(1)).toString()))]);
}

/** A whole Redis, with its jobs, as it was when the only worker had been given SIGTERM; and GitHub at that moment. */
export async function restoreRedis({ github, redis, dir }: Cluster) {
  const { url, installation, lastId, repositories, keys } = load('redis');
  github.app.installations.push(installation);
  const issues = {} as Record<'in-review' | 'waiting' | 'mid-fork', Issue>;
  let hub: Issue['repository']['hub'];
  for (const [name, { id, bundle, issue, pulls, checkRuns }] of Object.entries(repositories)) {
    const repository = Object.assign(github.createRepository({ name }), { id, checkRuns });
    repository.git.run(['fetch', '--quiet', put(join(dir, 'bundle'), bytesOf(bundle)), 'refs/heads/*:refs/heads/*']);
    issues[name] = Object.assign(new Issue(repository, issue), issue);
    repository.issues.push(issues[name]);
    for (const pull of pulls) repository.pulls.push(Object.assign(new Pull(repository, pull), pull));
    hub = repository.hub;
  }
  while (hub.nextId() < lastId);

  const writes = redis.client.multi();
  for (const [key, { type, value }] of Object.entries(keys)) {
    if (type === 'string') writes.set(key, value);
    else if (type === 'set') writes.sadd(key, value);
    // Members and scores come in turn, and ZADD takes the score first.
    else if (type === 'zset') writes.zadd(key, ...value.toReversed());
    else {
      const fields = Object.fromEntries(Object.entries(value).map(([field, bytes]) => [field, bytesOf(bytes)]));
      if (key.includes(':document:'))
        fields.value = changeDocument(fields.value, (json) => json.replaceAll(url, hub.url));
      writes.hset(key, fields);
    }
  }
  for (const [error] of await writes.exec()) if (error) throw error;
  return issues;
}
