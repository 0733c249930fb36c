import { isUtf8 } from 'node:buffer';
import { z } from 'zod';
import { redact } from '../../domain/secrets.ts';
import type { Repository } from '../../workspace/git/repository.ts';
import { type Edit, GITLINK, writeBlobs } from '../../workspace/git/trees.ts';
import { parsePointer } from '../../workspace/lfs/pointer.ts';

const PLAIN = '100644';
/** JSON may take six bytes for one, and a record of over 4 MiB cannot be read. */
const MOST_BYTES = 512 * 1024;

/** A held-out file that the record keeps, in place of the repository's own folders. */
export const HeldOutFile = z.object({
  path: z.string(),
  /** Git's mode, for an executable or a symlink. */
  mode: z.enum(['100755', '120000']).optional(),
  encoding: z.literal('base64').optional(),
  text: z.string(),
});
export type HeldOutFile = z.infer<typeof HeldOutFile>;

export async function fitInRecord(repository: Repository, tree: string, paths: string[]): Promise<boolean> {
  const entries = await repository.entries(tree);
  const files = paths.flatMap((path) => entries.get(path) ?? []);
  if (files.some(({ mode }) => mode === GITLINK) || files.reduce((sum, { size }) => sum + size, 0) > MOST_BYTES)
    return false;
  // What a pointer stands for is uploaded only with a commit that has it.
  return ![...(await repository.readTexts(tree, paths)).values()].some((text) => parsePointer(Buffer.from(text)));
}

export async function heldOutFilesOf(repository: Repository, tree: string, paths: string[]): Promise<HeldOutFile[]> {
  const entries = await repository.entries(tree);
  const files = paths.map(async (path) => {
    const bytes = (await repository.readFile(tree, path)) ?? Buffer.of();
    const written = JSON.stringify(String(bytes));
    // `secretsAllowedIn` may allow a dummy credential at this path, but not at the record's.
    const isText = isUtf8(bytes) && (await redact(written)) === written;
    const { mode } = entries.get(path) ?? {};
    const content = isText ? { text: String(bytes) } : { encoding: 'base64', text: bytes.toString('base64') };
    return HeldOutFile.parse({ path, ...(mode !== PLAIN && { mode }), ...content });
  });
  return Promise.all(files);
}

export async function withHeldOutFiles(repository: Repository, tree: string, files: HeldOutFile[]): Promise<string> {
  if (files.length === 0) return tree;
  const contents = files.map(({ text, encoding }) => Buffer.from(text, encoding));
  const ids = await writeBlobs(repository.git, contents);
  const edits = files.map(({ path, mode = PLAIN }, at): Edit => [path, { mode, id: ids[at] ?? '' }]);
  return repository.edit(tree, edits);
}
