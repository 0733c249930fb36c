import { oneLine } from '../domain/text/text.ts';
import { BREAK, defuse, printable, withoutMentions } from './defuse.ts';

const CODE_SPAN = /(?<![`\\])(`+)(?!`)(.+?)(?<!`)\1(?!`)/g;
const BOLD = /(?<!\S)\*\*(?=[\p{L}\p{N}`])[^*]+(?<=\S)\*\*(?![\p{L}\p{N}*])/gu;
/** Stands for `**` while the text around it is escaped. No printable text has it. */
const BOLD_MARK = '\0';
const BULLET = /^( *)([-*+]|\d{1,9}[.)]) +(?=\S)/;
const FENCE = /^( *)(`{3,}(?=[^`]*$)|~{3,})\s*(\S*)/;

const longestBackticks = (source: string): number =>
  (source.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length), 0);

/** `<` and `&` become entities, which hold inside HTML too, where a backslash does not. */
function escapeInline(source: string): string {
  const mayBeMath = source.indexOf('$') !== source.lastIndexOf('$');
  return withoutMentions(source)
    .replace(/&(?=#?\w+;)/g, '&amp;')
    .replaceAll('<', '&lt;')
    .replace(/[\\`*[\]|~]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])/gu, '\\$&')
    .replace(/\$/g, mayBeMath ? '\\$$' : '$$');
}

/** What would begin a heading, quotation, list, rule or table at the start of a line. */
const escapeStart = (line: string): string =>
  line
    .replace(/^(?:#(?=#*(?: |$))|>|\+(?= |$)|-(?= )|[-:](?=[- :]*$)|=(?==*$))/, '\\$&')
    .replace(/^(\d+)([.)])(?= |$)/, '$1\\$2');

/** One line of text that stays text: in a paragraph, a heading, a table's cell or a `details` summary. */
export const text = (source: string): string =>
  escapeStart(escapeInline(defuse(oneLine(printable(source))))).replace(/ (?=#+$)/, ' \\');

function span(content: string): string {
  const ticks = '`'.repeat(longestBackticks(content) + 1);
  const pad = content.startsWith('`') || content.endsWith('`') ? ' ' : '';
  return `${ticks}${pad}${content || ' '}${pad}${ticks}`;
}

export function code(source: string, { inTable = false } = {}): string {
  const content = defuse(printable(source).replaceAll('\n', ' ').trim());
  // Parsers disagree on whether `\\|` ends a cell.
  return span(inTable ? content.replaceAll('\\|', `\\${BREAK}|`).replaceAll('|', '\\|') : content);
}

export function fence(source: string, language = ''): string {
  const content = defuse(printable(source)).replace(/\n$/, '');
  const ticks = '`'.repeat(Math.max(3, longestBackticks(content) + 1));
  return `${ticks}${/^[\w+#.-]+$/.test(language) ? language : ''}\n${content}\n${ticks}`;
}

/** Bold may hold code spans, but neither begins nor ends inside one. */
function withBoldMarked(line: string): string {
  const masked = line.replace(CODE_SPAN, (whole) => '`'.repeat(whole.length));
  let [result, done] = ['', 0];
  for (const { 0: whole, index } of masked.matchAll(BOLD)) {
    result += line.slice(done, index) + BOLD_MARK + line.slice(index + 2, index + whole.length - 2) + BOLD_MARK;
    done = index + whole.length;
  }
  return result + line.slice(done);
}

function proseInline(source: string): string {
  const line = withBoldMarked(source);
  let [result, done] = ['', 0];
  for (const { 0: whole, 2: content = '', index } of line.matchAll(CODE_SPAN)) {
    const before = escapeInline(line.slice(done, index));
    // A bare URL would swallow the opening backtick, and what was code would be live.
    const followsUrl = /:\/\/|www\./i.test(before.slice(before.lastIndexOf(' ') + 1));
    result += `${before}${followsUrl ? ' ' : ''}${span(content.trim())}`;
    done = index + whole.length;
  }
  return escapeStart((result + escapeInline(line.slice(done))).replaceAll(BOLD_MARK, '**'));
}

function proseLine(line: string, isInList: boolean): string {
  const [prefix = '', indent = '', marker] = BULLET.exec(line) ?? [];
  const content = proseInline(oneLine(line.slice(prefix.length)));
  if (!marker) return content;
  return `${isInList && indent.length > 1 ? '   ' : ''}${/\d/.test(marker) ? marker : '-'} ${content}`;
}

/** Text of several lines. Paragraphs, bullets, bold and code are kept; all other Markdown shows as typed. */
export function prose(source: string): string {
  const blocks: string[] = [];
  let open: { marks: string; indent: RegExp; language: string; lines: string[] } | undefined;
  let isInList = false;
  for (const line of defuse(printable(source)).split('\n')) {
    const [, indent = '', marks, language = ''] = FENCE.exec(line) ?? [];
    if (open && marks?.startsWith(open.marks) && !language) {
      blocks.push(fence(open.lines.join('\n'), open.language));
      open = undefined;
    } else if (open) open.lines.push(line.replace(open.indent, ''));
    else if (marks) open = { marks, indent: new RegExp(`^ {0,${indent.length}}`), language, lines: [] };
    else if (line.trim() !== '' || blocks.at(-1)) blocks.push(proseLine(line, isInList));
    isInList = BULLET.test(line);
  }
  if (open) blocks.push(fence(open.lines.join('\n'), open.language));
  return blocks.join('\n').trim();
}

/** The cells are Markdown already, from `text` or `code`. */
export function table(header: readonly string[], rows: readonly (readonly string[])[]): string {
  const cell = (content: string): string => content.replace(/(?<!\\)\|/g, '\\|').replaceAll('\n', '<br>');
  return [header, header.map(() => '---'), ...rows].map((cells) => `| ${cells.map(cell).join(' | ')} |`).join('\n');
}

/** Markdown is not read inside `<summary>`, so escapes and code spans are turned into HTML. */
function asHtml(markdown: string): string {
  const html = (raw: string): string => raw.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  return oneLine(markdown).replace(
    /\\([!-/:-@[-`{-~])|(`+)(?!`)(.+?)(?<!`)\2(?!`)/g,
    (_, escaped?: string, _ticks?: string, content = '') =>
      escaped ? html(escaped) : `<code>${html(content.trim())}</code>`,
  );
}

/** Both parts are Markdown already. */
export const details = (summary: string, body: string): string =>
  `<details>\n<summary>${asHtml(summary)}</summary>\n\n${body}\n\n</details>`;

/** The items are Markdown already, and may have several lines. */
export const bullets = (items: readonly string[]): string =>
  items.map((item) => `- ${item.replace(/\n(?=[^\n])/g, '\n  ')}`).join('\n');

/** For commit messages and PR titles, which are not Markdown. */
export const plain = (source: string): string =>
  withoutMentions(defuse(printable(source).trim()))
    // After the `fix: ` of a title, a reference would close its issue.
    .replace(/^(?=[\w./-]*#\d|gh-\d|https?:\/\/)/i, BREAK)
    // git takes this line for the end of the message, and would not see the trailers below it.
    .replace(/^(?=---(?:\s|$))/gm, BREAK);
