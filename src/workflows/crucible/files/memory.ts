import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { type Line, linesOf } from '../../../domain/story/lines.ts';
import { halfWidth } from '../../../domain/text/text.ts';
import { visibleText } from '../../../domain/text/visible-text.ts';
import { checkedText, folded, labelled } from './wording.ts';

export const MEMORY_PATH = '.crucible/memory.md';
export const MEMORY_TITLE = '# crucible-harness Memory';
export const ARCHIVED_AT = -2;
/** For the file that a run starts from. What the run adds to it must never be too much. */
export const MAX_MEMORY_CHARS = 200_000;

/** An entry is known by its task type, its number and its body. */
export const Entry = z.object({ type: z.string(), number: z.int(), contribution: z.int(), body: z.string() });
export type Entry = z.infer<typeof Entry>;

/** Lines are counted from 0, and `end` is the first after it. */
interface Span {
  start: number;
  end: number;
}

export interface Placed extends Entry, Span {
  isInArchive: boolean;
}

export interface Section extends Span {
  type: string;
  /** The line of the archive's heading. */
  archive?: number;
  entries: Placed[];
}

const TYPE = /^(?:tasktype|タスク種別)$/;
const ACTIVE = /^(?:active|アクティブ)/;
const ARCHIVE = /^(?:archive|アーカイブ)/;
const ENTRY = /^[*_ ]{0,4}(?:iter(?:ation)?|反復)[ .#]{0,3}(\d{1,6})(?!\d)/i;
/** Matches a heading in `halfWidth`: all that leads to the number, its sign, and its digits. */
export const CONTRIBUTION =
  /((?:contribution(?: score)?|貢献スコア|貢献度)[*_ ]{0,4}[:=]?[*_ ]{0,4})([-+±−–—‐ー]?) ?(\d{1,6})(?![.,]?\d)/i;

type Mark = { line: Line } & (
  | { kind: 'type'; type: string }
  | { kind: 'entry'; number: number; contribution: number | undefined }
  | { kind: 'active' | 'archive' | 'other' }
);

function markOf(line: Line): Mark | undefined {
  const plain = halfWidth(line.text).replace(/ +/g, ' ');
  const number = ENTRY.exec(plain)?.[1];
  const [, , sign = '', digits] = CONTRIBUTION.exec(plain) ?? [];
  const contribution = digits === undefined ? undefined : Number(`${/^[+±]?$/.test(sign) ? '' : '-'}${digits}`) || 0;
  const isBold = line.kind === 'text' && /^(\*\*|__).+\1$/.test(plain);
  if (line.kind !== 'heading' && !isBold) return undefined;
  const { name, value } = labelled(line.text);
  if (TYPE.test(folded(name)) && value) return { line, kind: 'type', type: value };
  if (number) return { line, kind: 'entry', number: Number(number), contribution };
  const kind = ARCHIVE.test(folded(name)) ? 'archive' : ACTIVE.test(folded(name)) ? 'active' : 'other';
  return { line, kind };
}

/** A heading that is put after the text shows whether an entry could be, or would be swallowed. */
function linesIn(text: string): { lines: string[]; said: Line[] } {
  const visible = visibleText(`${text.replace(/\r$/, '\n')}\n\n# End`);
  const [lines, said] = [visible.split('\n').slice(0, -2), linesOf(visible)];
  if (said.at(-1)?.number === lines.length + 1) return { lines, said: said.slice(0, -1) };
  const line = (said.at(-1)?.number ?? 0) + 1;
  throw new Problem(
    `\`${MEMORY_PATH}\` has a code fence, comment or tag near line ${line} that is never closed. Close it.`,
  );
}

/** Whatever is no entry is a person's note, and is passed over. */
export function readMemory(decoded: string, maxChars = Infinity): { sections: Section[]; warnings: string[] } {
  const { lines, said } = linesIn(checkedText(decoded, MEMORY_PATH, maxChars));
  const sections: Section[] = [];
  const warnings: string[] = [];
  let open: { entry: Placed; rank: number } | undefined;
  let isInArchive = false;
  const close = (end: number): void => {
    if (!open) return;
    const body = lines.slice(open.entry.start + 1, end).map((line) => line.trimEnd());
    Object.assign(open.entry, { end, body: body.join('\n').trim().normalize() });
    open = undefined;
  };

  for (const mark of said.flatMap((line) => markOf(line) ?? [])) {
    const { number: start, rank = 4 } = mark.line;
    const section = sections.at(-1);
    if (mark.kind !== 'other' || (mark.line.rank ?? 7) < (open?.rank ?? 0)) close(start);
    const warn = (what: string): number => warnings.push(`\`${MEMORY_PATH}\` line ${start + 1}: ${what}`);
    if (mark.kind === 'type') {
      if (section) section.end = start;
      sections.push({ type: mark.type, start, end: lines.length, entries: [] });
      isInArchive = false;
    } else if (mark.kind === 'entry' && section) {
      if (mark.contribution === undefined)
        warn('this entry has no whole number as its contribution, so it counts as 0.');
      const { number, contribution = 0 } = mark;
      open = { rank, entry: { type: section.type, number, contribution, body: '', start, end: start, isInArchive } };
      section.entries.push(open.entry);
    } else if (mark.kind === 'entry') warn('this entry is not used, since no `## Task type: …` stands above it.');
    else if (mark.kind !== 'other' && section) {
      isInArchive = mark.kind === 'archive';
      if (isInArchive) section.archive ??= start;
    } else if (mark.line.rank === 4 && !open)
      warn('this is not used. An entry begins `#### iter 1 (contribution: 0)`.');
  }
  close(lines.length);
  return { sections, warnings: warnings.slice(0, 5) };
}

export const isOfType = ({ type }: { type: string }, wanted: string): boolean => folded(type) === folded(wanted);

export const isSame = (one: Entry, other: Entry): boolean =>
  one.number === other.number && isOfType(one, other.type) && folded(one.body) === folded(other.body);

export const entriesOf = (text: string, type: string): Placed[] =>
  readMemory(text).sections.flatMap((section) => (isOfType(section, type) ? section.entries : []));

/** Highest contribution first, and equals as the file has them. */
export const activeEntries = (text: string, type: string): Entry[] =>
  entriesOf(text, type)
    .filter(({ isInArchive, contribution }) => !isInArchive && contribution > ARCHIVED_AT)
    .sort((a, b) => b.contribution - a.contribution)
    .map((entry) => Entry.parse(entry));
