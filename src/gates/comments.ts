import { applyEdits, type LineEdit, linesOf } from './runtime/line-edits.ts';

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
