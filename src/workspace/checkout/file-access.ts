import { z } from 'zod';
import { Problem } from '../../domain/problem.ts';
import { relativeToWorkspace, type Sandbox } from '../sandbox/sandbox.ts';
import { mebibytes } from '../sandbox/settings.ts';
import { SupervisorError } from '../sandbox/supervisor-client.ts';

const REASONS: Record<string, string> = {
  outside: 'leads outside /workspace through a symlink. Give a path inside it',
  dangling: 'leads through a symlink to nothing. Remove the link, or give another path',
  ENOENT: 'does not exist. Check the name',
  EISDIR: 'is a folder. Name a file',
  ENOTDIR: 'has a file where it needs a folder. Check the path',
  EEXIST: 'has a file where it needs a folder. Check the path',
  ENXIO: 'is not a plain file. Name one that is',
  EACCES: 'is locked by its mode. Change that with chmod',
};

async function onFile<T>(sandbox: Sandbox, path: string, use: (name: string, limit: number) => Promise<T>): Promise<T> {
  const limit = sandbox.machine.limits.keptFileBytes;
  try {
    return await use(relativeToWorkspace(path), limit);
  } catch (error) {
    if (!(error instanceof SupervisorError)) throw error;
    const tooLarge = error.code === 'EFBIG' && `is over the limit of ${mebibytes(limit)}. Work on it with a command`;
    throw new Problem(`${path} ${tooLarge || REASONS[error.code] || `cannot be used (${error.code})`}.`);
  }
}

// Both run inside the sandbox, so even a symlink that is swapped in at the right moment reaches nothing of the host's.
export const readInside = (sandbox: Sandbox, path: string): Promise<Buffer> =>
  onFile(sandbox, path, (name, limit) => sandbox.call('read', { name, limit }, z.instanceof(Buffer)));

export const writeInside = (sandbox: Sandbox, path: string, content: string | Buffer): Promise<void> =>
  onFile(sandbox, path, async (name, limit) => {
    if (Buffer.byteLength(content) > limit) throw new SupervisorError({ code: 'EFBIG', message: path });
    await sandbox.call('write', { name, content }, z.undefined());
  });
