import { Problem } from '../problem.ts';

const graphemes = new Intl.Segmenter();
const words = new Intl.Segmenter(undefined, { granularity: 'word' });
const CUT_MARK = '… [cut]';

export const wellFormed = (text: string): string => text.toWellFormed();

export const oneLine = (text: string): string => text.replace(/[\s\u0085]+/g, ' ').trim();

/** Where the character that covers `index` starts and ends. An emoji with its modifiers is one character. */
function characterAt(text: string, index: number): { start: number; end: number } {
  const found = graphemes.segment(text.slice(0, index + 64)).containing(index);
  return found ? { start: found.index, end: found.index + found.segment.length } : { start: index, end: index };
}

/** The longest start of the text that has only whole characters. Lengths here are `string.length`. */
export const headOf = (text: string, maxChars: number): string =>
  text.slice(0, characterAt(text, Math.max(0, Math.floor(maxChars))).start);

function tailOf(text: string, maxChars: number): string {
  if (maxChars >= text.length) return text;
  return text.slice(characterAt(text, text.length - maxChars - 1).end);
}

/** The result, with the mark that says it was cut, is never longer than `maxChars`. */
export function cut(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const mark = maxChars > 2 * CUT_MARK.length ? CUT_MARK : '…';
  return maxChars < 1 ? '' : headOf(text, maxChars - mark.length) + mark;
}

/** For a title. Only a word that would take half of it away is cut. */
export function cutAtWord(text: string, maxChars: number): string {
  if (text.length <= maxChars) return text;
  const afterSpace = text.lastIndexOf(' ', maxChars - 1);
  // Not every script puts spaces between its words.
  const atWord = words.segment(text).containing(maxChars - 1)?.index ?? 0;
  const end = [afterSpace, atWord].find((at) => at > maxChars / 2) ?? maxChars - 1;
  return `${headOf(text, end).replace(/[ ,;:]+$/, '')}…`;
}

/** Keeps both ends, where a command's output has its first error and its summary. */
export function cutMiddle(text: string, maxChars: number, noteAtCut = ''): string {
  if (text.length <= maxChars) return text;
  const mark = (count: number): string => `\n[… ${count} characters cut …]\n${noteAtCut}`;
  const half = Math.floor((maxChars - mark(text.length).length) / 2);
  if (half < 1) return cut(text, maxChars);
  const [head, tail] = [headOf(text, half), tailOf(text, half)];
  return head + mark(text.length - head.length - tail.length) + tail;
}

/** A final line break neither counts as a line nor is kept. */
export function lastLines(text: string, count: number): string {
  if (count < 1) return '';
  const lines = text.replace(/\r?\n$/, '').split('\n');
  return lines.slice(-count).join('\n');
}

/** The text of a file without its byte order mark. Decoding another encoding as UTF-8 leaves NUL or U+FFFD. */
export function fileText(decoded: string, name: string): string {
  const damage = decoded.search(/[\0\uFFFD]/);
  if (damage < 0) return decoded.replace(/^\uFEFF+/, '');
  const line = decoded.slice(0, damage).split('\n').length;
  throw new Problem(`${name} is not UTF-8 text (line ${line}). Save it as UTF-8.`);
}

/** No-break and ideographic spaces become plain ones. */
export const plainSpaces = (text: string): string => text.replace(/\p{Zs}/gu, ' ');

/** Full-width letters, signs and spaces become ASCII. Every offset stays, so a match can be cut from the original. */
export const halfWidth = (text: string): string =>
  plainSpaces(text).replace(/[\uFF01-\uFF5E]/g, (wide) => String.fromCharCode(wide.charCodeAt(0) - 0xfee0));

/** What someone typed, made short and put in backticks for a Problem's message. */
export const inCode = (text: string): string => `\`${cut(oneLine(text).replaceAll('`', "'"), 80)}\``;
