// Names in `list` and `contents` are bytes, as Latin-1.
import fs from 'node:fs';
import path from 'node:path';
import { attempt, config } from './config.ts';

const { O_CREAT, O_NOFOLLOW, O_NONBLOCK, O_RDONLY, O_TRUNC, O_WRONLY } = fs.constants;

type Entry = [name: string, mode: number, size: number, changedAt: number, inode: number];

/** Its message is the code that the worker gets. */
class Refusal extends Error {}

function resolveInside(name: string): string {
  const missing: string[] = [];
  let existing = path.join(config.root, name);
  while (!attempt(() => fs.lstatSync(existing))) {
    missing.unshift(path.basename(existing));
    existing = path.dirname(existing);
  }
  const real = attempt(() => fs.realpathSync.native(existing));
  if (!real) throw new Refusal('dangling');
  if (!`${real}/`.startsWith(`${config.root}/`)) throw new Refusal('outside');
  return path.join(real, ...missing);
}

/** Without O_NONBLOCK, opening a named pipe would wait for ever. */
function withPlainFile<T>(file: fs.PathLike, flags: number, use: (fd: number, stat: fs.Stats) => T): T {
  const fd = fs.openSync(file, flags | O_NOFOLLOW | O_NONBLOCK);
  try {
    const stat = fs.fstatSync(fd);
    if (!stat.isFile()) throw new Refusal(stat.isDirectory() ? 'EISDIR' : 'ENXIO');
    return use(fd, stat);
  } finally {
    fs.closeSync(fd);
  }
}

const readPlainFile = (file: fs.PathLike, limit: number): Buffer =>
  withPlainFile(file, O_RDONLY, (fd, { size }) => {
    if (size > limit) throw new Refusal('EFBIG');
    return fs.readFileSync(fd);
  });

export const read = ({ name, limit }: { name: string; limit: number }): Buffer =>
  readPlainFile(resolveInside(name), limit);

export function write({ name, content }: { name: string; content: string | Buffer }): void {
  const file = resolveInside(name);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  withPlainFile(file, O_WRONLY | O_CREAT | O_TRUNC, (fd) => fs.writeFileSync(fd, content));
}

const bytePath = (name: string): Buffer => Buffer.concat([Buffer.from(`${config.root}/`), Buffer.from(name, 'latin1')]);

/** What a running server removes meanwhile is simply not there. What its owner locked is unlocked. */
function ifPresent<T>(file: Buffer, mode: number, use: () => T): T | undefined {
  try {
    return use();
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    if (code === 'ENOENT' || code === 'ENOTDIR') return undefined;
    if (code !== 'EACCES') throw error;
    fs.chmodSync(file, fs.lstatSync(file).mode | mode);
    return use();
  }
}

export function list({ folders }: { folders: string[] }): Entry[] {
  const entries: Entry[] = [];
  for (const folder of folders) {
    const dir = bytePath(folder);
    for (const base of ifPresent(dir, 0o500, () => fs.readdirSync(dir, 'latin1')) ?? []) {
      const name = folder + base;
      const stat = ifPresent(dir, 0o500, () => fs.lstatSync(bytePath(name)));
      if (!stat) continue;
      if (stat.isFile() || stat.isDirectory() || stat.isSymbolicLink()) {
        entries.push([name, stat.mode, stat.size, stat.ctimeMs, stat.ino]);
      } else if (base === '.gitignore' || base === '.gitattributes') {
        // Git would wait for ever on a named pipe.
        fs.unlinkSync(bytePath(name));
      }
    }
  }
  return entries;
}

const contentOf = (file: Buffer, limit: number): Buffer =>
  fs.lstatSync(file).isSymbolicLink() ? fs.readlinkSync(file, 'buffer') : readPlainFile(file, limit);

export const contents = ({ names, limit }: { names: string[]; limit: number }): (Buffer | undefined)[] =>
  names.map(bytePath).map((file) => ifPresent(file, 0o400, () => contentOf(file, limit)));
