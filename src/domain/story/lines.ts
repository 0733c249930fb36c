import { type Block, blockByLine } from '../text/markdown-blocks.ts';
import { halfWidth, plainSpaces } from '../text/text.ts';

/**
 * A line of a Story. Lists are read from indentation rather than from Markdown's rules, which would take
 * `Notes:` straight after a bullet for part of that bullet, and know nothing of `・`.
 */
export interface Line {
  /** Counted from 0. */
  number: number;
  kind: 'heading' | 'bullet' | 'row' | 'gherkin' | 'text';
  indent: number;
  /** Without its heading, quotation or list marks. */
  text: string;
  /** Of a heading, 1 to 6. */
  rank?: number;
  box?: 'ticked' | 'empty';
}

const BULLET =
  /^(?:[-*+–−](?:\s+|$|(?=\[[ x]?\]))|[・･•●◦]\s*|\(?\d{1,3}[.)](?:\s+|$|(?=[^\0-\x7f]))|[①-⑳]\s*|AC-?\d+[.:)]\s+|(?:<[uo]l>)?<li>\s*)/i;
const BOX = /^(?:\[([ x]?)\](?![([:])|([☐☑☒]))\uFE0F?\s*/i;

function headingOf(text: string, block: Block | undefined, number: number): Pick<Line, 'rank' | 'text'> | undefined {
  const [marks = '', hashes] = /^(#{1,6}(?= )|#{2,6}(?=\p{L}))/u.exec(halfWidth(text.slice(0, 8))) ?? [];
  if (hashes && block?.kind !== 'code')
    return { rank: hashes.length, text: text.slice(marks.length).replace(/ #+$/, '').trim() };
  if (block?.kind === 'heading' && number === block.end - 2) return { rank: block.rank, text };
  const [, rank, inner = ''] = /^<h([1-6])[^>]*>(.*)<\/h\1>$/i.exec(text) ?? [];
  return rank ? { rank: Number(rank), text: inner.trim() } : undefined;
}

function bulletOf(text: string): Pick<Line, 'text' | 'box'> | undefined {
  const plain = halfWidth(text);
  const [marker = ''] = BULLET.exec(plain) ?? [];
  const [box = '', letter, symbol] = BOX.exec(plain.slice(marker.length)) ?? [];
  if (!marker && !box) return undefined;
  const isTicked = /[x☑☒]/i.test(letter ?? symbol ?? '');
  return { text: text.slice(marker.length + box.length), ...(box && { box: isTicked ? 'ticked' : 'empty' }) };
}

function cellsOf(row: string): string {
  const cells = row.split(/(?<!\\)\|/).map((cell) => cell.trim().replaceAll('\\|', '|'));
  return cells.filter(Boolean).join(' | ');
}

function holdsGherkin({ kind, language, content }: Block): boolean {
  if (kind !== 'fence') return false;
  if (/^(?:gherkin|cucumber|feature)\b/.test(language)) return true;
  const isPlain = /^(?:te?xt|plain(?:text)?)?$/.test(language);
  return isPlain && /^[ \t]*(?:given\b|scenario\b|前提|シナリオ)/im.test(content) && /\bthen\b|ならば/i.test(content);
}

function lineOf(
  source: string,
  number: number,
  block: Block | undefined,
  gherkin: Set<Block | undefined>,
): Line | undefined {
  const unquoted = block?.quoted ? source.replace(/^[ >]*> ?/, '') : source;
  const text = unquoted.trim();
  const place = { number, indent: unquoted.slice(0, unquoted.search(/\S/)).replaceAll('\t', '    ').length };
  if (block?.kind === 'fence') {
    const isGherkin = gherkin.has(block) && !/^(?:```|~~~|$)/.test(text);
    return isGherkin ? { ...place, kind: 'gherkin', text } : undefined;
  }
  // Rules, a heading's underline and a table's header and delimiter rows say nothing.
  if (/^[-=_*|: ]*$/.test(text) || block?.kind === 'header' || block?.kind === 'definition') return undefined;
  if (block?.kind === 'row' && text.includes('|')) return { ...place, kind: 'row', text: cellsOf(text) };
  const bullet = bulletOf(text);
  if (bullet) return { ...place, kind: 'bullet', ...bullet };
  const heading = headingOf(text, block, number);
  return heading ? { ...place, kind: 'heading', ...heading } : { ...place, kind: 'text', text };
}

/** The lines of visible Markdown that say something. */
export function linesOf(visible: string): Line[] {
  const spaced = plainSpaces(visible.replace(/^\u3000+/gm, (indent) => '  '.repeat(indent.length))).normalize();
  const blocks = blockByLine(spaced);
  const gherkin = new Set([...new Set(blocks)].filter((block) => block && holdsGherkin(block)));
  return spaced.split('\n').flatMap((source, number) => lineOf(source, number, blocks[number], gherkin) ?? []);
}
