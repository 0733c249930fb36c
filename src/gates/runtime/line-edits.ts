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

/** Go's directives look like comments, and `#` begins one only before a space. */
const LINE_COMMENT = /^(?:$|\/\/(?!go:)|#(?:\s|$))/;

function areComments(lines: string[], startsInBlock: boolean): boolean {
  let isInBlock = startsInBlock;
  const holdNoCode = lines.every((raw) => {
    const line = raw.trim();
    if (!line.startsWith(isInBlock ? '*' : '/*')) return !isInBlock && LINE_COMMENT.test(line);
    const end = line.indexOf('*/');
    isInBlock = end < 0;
    return isInBlock || end === line.length - 2;
  });
  return holdNoCode && isInBlock === startsInBlock;
}

/** Whether an edit touches only comments and blank lines, which no test could miss. In doubt, it does not. */
export function isOnlyComments(file: Buffer | undefined, { start, remove, insert }: LineEdit): boolean {
  const lines = linesOf(file);
  const opening = lines.slice(0, start).findLast((line) => !/^\s*\*(?!.*\*\/)/.test(line)) ?? '';
  const isInBlock = /^\s*\/\*(?!.*\*\/)/.test(opening);
  return [lines.slice(start, start + remove), insert.split('\n').filter(Boolean)].every((side) =>
    areComments(side, isInBlock),
  );
}

/** A string that opens a Python file, or follows the line that ends a `def` or a `class`. */
const DOCSTRING = /(^|(?:^|\n)[ \t]*(?:(?:async def|def|class) |\)).{0,200}:\r?\n)[ \t]*r?"""[\s\S]*?"""/g;

const withoutDocstrings = (file: Buffer | undefined): string | undefined =>
  file?.toString('latin1').replace(DOCSTRING, '$1');

export const isOnlyDocstrings = (path: string, file: Buffer | undefined, edit: LineEdit): boolean =>
  path.endsWith('.py') && withoutDocstrings(file) === withoutDocstrings(applyEdits(file, [edit]));
