const BOM = '\uFEFF';

export interface Line {
  text: string;
  /** Empty for a last line that has none. */
  end: string;
}

/** Without the byte-order mark. A lone CR ends a line only in a text that has no LF. */
export function splitLines(text: string): Line[] {
  const parts = text.replace(/^\uFEFF/, '').split(text.includes('\n') ? /(\r?\n)/ : /(\r)/);
  const lines = parts.flatMap((part, index) => (index % 2 ? [] : { text: part, end: parts[index + 1] ?? '' }));
  return parts.at(-1) ? lines : lines.slice(0, -1);
}

/** For each new line, the index of the old one that it is, or stands in place of. */
function originsOf(old: Line[], lines: Line[]): number[] {
  const unique = new Map<string, number | undefined>();
  for (const [index, { text }] of old.entries()) unique.set(text, unique.has(text) ? undefined : index);
  let at = -1;
  const origins = lines.map(({ text }) => {
    at = unique.get(text) ?? at + 1;
    return at;
  });
  // A repeated line that follows an insertion or a deletion is found from the line after it.
  for (let index = lines.length - 1; index >= 0; index--) {
    const before = (origins[index + 1] ?? old.length) - 1;
    const isAt = (origin = -1): boolean => old[origin]?.text === lines[index]?.text;
    if (!isAt(origins[index]) && isAt(before)) origins[index] = before;
  }
  return origins;
}

/** `text` with each LF replaced by the end that the line has among `old`, or else by the end before it. */
export function withEndsOf(old: Line[], text: string, usual: string): string {
  const lines = splitLines(text);
  const origins = originsOf(old, lines);
  let last = usual;
  const ended = lines.map(({ text: line, end }, index) => {
    last = old[origins[index] ?? -1]?.end || last;
    return line + (end === '\n' ? last : end);
  });
  return (text.startsWith(BOM) ? BOM : '') + ended.join('');
}

export const usualEnd = (lines: Line[]): string => lines[0]?.end || '\n';

/** `text` as an editor would save it over `old`: with its byte-order mark, and the ends of the lines that stay. */
export function savedOver(old: string, text: string): string {
  const lines = splitLines(old);
  const [was, is] = [lines.at(-1), splitLines(text).at(-1)];
  if (!was || !is) return text && old === BOM ? BOM + text.replace(/^\uFEFF/, '') : text;
  const isEndLost = is.text !== '' && is.text === was.text && !is.end !== !was.end;
  const whole = isEndLost ? text.slice(0, text.length - is.end.length) + was.end : text;
  const mark = old.startsWith(BOM) && !text.startsWith(BOM) ? BOM : '';
  return mark + withEndsOf(lines, whole, usualEnd(lines));
}
