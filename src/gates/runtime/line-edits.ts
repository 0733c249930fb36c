import { z } from 'zod';
import type { Repository } from '../../workspace/git/repository.ts';

/** Replaces `remove` lines from `start`, which counts from 0. `insert` has one character for each byte. */
export const LineEdit = z.object({ start: z.int().nonnegative(), remove: z.int().nonnegative(), insert: z.string() });
export type LineEdit = z.infer<typeof LineEdit>;

export const linesOf = (bytes: Buffer | undefined): string[] =>
  bytes?.toString('latin1').match(/[^\n]*\n|[^\n]+/g) ?? [];

/** The edits, a hunk each, that turn `from`'s file into `to`'s. A file that is absent counts as empty. */
export async function editsBetween(
  repository: Repository,
  from: string,
  to: string,
  path: string,
): Promise<LineEdit[]> {
  const [was, wanted] = [await repository.readFile(from, path), await repository.readFile(to, path)];
  const lines = linesOf(wanted);
  if (!was || !wanted) return [{ start: 0, remove: linesOf(was).length, insert: lines.join('') }];
  const blobs = await Promise.all([from, to].map(async (at) => (await repository.entries(at)).get(path)?.id ?? ''));
  const patch = (await repository.git.bytes(['diff', '-U0', '--text', '--no-ext-diff', ...blobs])).toString('latin1');
  return [...patch.matchAll(/\n@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/g)].map(([, ...numbers]) => {
    const [start = 0, remove = 1, source = 0, count = 1] = numbers.map((text) => (text ? Number(text) : undefined));
    // Git numbers an empty range by the line before it.
    return {
      start: remove ? start - 1 : start,
      remove,
      insert: count ? lines.slice(source - 1, source - 1 + count).join('') : '',
    };
  });
}

export function applyEdits(bytes: Buffer | undefined, edits: LineEdit[]): Buffer {
  const lines = linesOf(bytes);
  for (const { start, remove, insert } of edits.toReversed()) lines.splice(start, remove, insert);
  return Buffer.from(lines.join(''), 'latin1');
}
