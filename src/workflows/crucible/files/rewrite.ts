import { z } from 'zod';
import { withoutInvisible } from '../../../domain/text/invisible.ts';
import { LINE_BREAK } from '../../../domain/text/markdown-blocks.ts';
import { cut, halfWidth, oneLine } from '../../../domain/text/text.ts';
import {
  ARCHIVED_AT,
  CONTRIBUTION,
  Entry,
  entriesOf,
  isOfType,
  isSame,
  MEMORY_TITLE,
  type Placed,
  readMemory,
} from './memory.ts';
import { type Language, languageIn, WORDING } from './wording.ts';

/** An entry as a run leaves it. Applying it twice changes nothing, so it holds on a file that has moved on. */
export const Learned = Entry.extend({ isNew: z.boolean() });
export type Learned = z.infer<typeof Learned>;

/** Others may score the entry while this waits, so `change` is added to what the file then has. */
export const Waiting = Learned.extend({ change: z.int() });
export type Waiting = z.infer<typeof Waiting>;

export interface Lesson {
  cause: string;
  changes: string[];
}

export const signed = (contribution: number): string => `${contribution > 0 ? '+' : ''}${contribution}`;

/** One line that begins no heading, fence, tag or link definition. */
const inert = (text: string): string =>
  cut(oneLine(withoutInvisible(oneLine(text)).replaceAll('\uFFFD', '?')), 600)
    .replace(/<(?=[!?/a-z])/gi, '&lt;')
    .replace(/^(?=[#＃>*_=[-]|`{3}|~{3})/, '\\')
    .replace(/\](?=:)/g, '] ');

/** Its number follows the highest of its task type, so that no two runs give the same. */
export function newEntry(text: string, type: string, lesson: Lesson, fallback: Language): Learned {
  const words = WORDING[languageIn(text) ?? fallback];
  const number = entriesOf(text, type).reduce((highest, entry) => Math.max(highest, entry.number), 0) + 1;
  const changes = lesson.changes.map((change) => `- ${inert(change)}`).join('\n');
  const body = `##### ${words.cause}\n${inert(lesson.cause)}\n\n##### ${words.changes}\n${changes}`;
  return { type, number, contribution: 0, body, isNew: true };
}

/** A file's lines, each with its own line end, so that those which stay are not touched. */
const linesIn = (text: string): string[] => text.match(/[^\r\n]*(?:\r\n?|\n)|[^\r\n]+/g) ?? [];
const isBlank = (line: string | undefined): boolean => !line?.trim();

/** Puts `block` before line `at`, set apart by blank lines. */
function inserted(text: string, at: number, block: string): string {
  const end = /\r\n?|\n/.exec(text)?.[0] ?? '\n';
  const lines = linesIn(text);
  const before = lines.slice(0, at).join('');
  const gap = `${/[^\r\n\uFEFF]$/.test(before) ? end : ''}${isBlank(lines.slice(0, at).at(-1)) ? '' : end}`;
  const given = block.split(LINE_BREAK);
  const said = given.slice(0, given.findLastIndex((line) => !isBlank(line)) + 1);
  const own = said.join(end) + end + (at < lines.length ? end : '');
  return before + gap + own + lines.slice(at).join('');
}

function rescored(heading: string, contribution: number, language: Language): string {
  const found = CONTRIBUTION.exec(halfWidth(heading));
  if (!found)
    return heading.replace(/[#*_ ]{0,8}[\r\n]*$/, (end) => WORDING[language].score(signed(contribution)) + end);
  const start = found.index + (found[1]?.length ?? 0);
  return heading.slice(0, start) + signed(contribution) + heading.slice(found.index + found[0].length);
}

/** Puts an entry's text among the active ones in order of contribution, or at the end of the archive. */
function placed(text: string, entry: Entry, block: string, language: Language): string {
  const words = WORDING[language];
  const section = readMemory(text).sections.findLast((each) => isOfType(each, entry.type));
  const isArchived = entry.contribution <= ARCHIVED_AT;
  const archive = `### ${words.archive}`;
  if (!section) {
    const title = text.trim() ? [] : [MEMORY_TITLE];
    const lists = isArchived ? [archive, block] : [block, archive];
    const whole = [...title, `## ${words.type}: ${entry.type}`, `### ${words.active}`, ...lists];
    return inserted(text, Infinity, whole.join('\n\n'));
  }
  const last = (entries: Placed[]): number | undefined => entries.at(-1)?.end;
  const active = section.entries.filter(({ isInArchive }) => !isInArchive);
  if (!isArchived) {
    const lower = active.find(({ contribution }) => contribution < entry.contribution);
    return inserted(text, lower?.start ?? last(active) ?? section.archive ?? section.end, block);
  }
  const archived = section.entries.filter(({ isInArchive }) => isInArchive);
  const isLast = section.archive !== undefined && section.archive >= (last(active) ?? 0);
  if (archived.length > 0 || isLast) return inserted(text, last(archived) ?? section.end, block);
  return inserted(text, section.end, `${archive}\n\n${block}`);
}

const copiesOf = (text: string, wanted: Entry): Placed[] =>
  entriesOf(text, wanted.type).filter((entry) => isSame(entry, wanted));

/** `learned` as its difference from `text`. */
export const asWaiting = (text: string, learned: readonly Learned[]): Waiting[] =>
  learned.map((entry) => {
    const known = copiesOf(text, entry).find(({ isInArchive }) => !isInArchive);
    return { ...entry, change: known ? entry.contribution - known.contribution : 0 };
  });

function withEntry(text: string, learned: Learned | Waiting, language: Language): string {
  const { number, body, isNew } = learned;
  const same = copiesOf(text, learned);
  const known = same.find(({ isInArchive }) => !isInArchive);
  // A person has since removed, reworded or archived it.
  if (!known && (same.length > 0 || !isNew)) return text;
  const contribution = known && 'change' in learned ? known.contribution + learned.change : learned.contribution;
  if (known?.contribution === contribution && contribution > ARCHIVED_AT) return text;

  const lines = linesIn(text);
  const [heading = '', ...rest] = known
    ? lines.splice(known.start, known.end - known.start)
    : [`#### iter ${number}\n`, body];
  const block = rescored(heading, contribution, language) + rest.join('');
  return placed(lines.join(''), { ...learned, contribution }, block, language);
}

/** Only the entries in `learned` change or move. All else stays as it was typed. */
export function withLearned(text: string, learned: readonly (Learned | Waiting)[], fallback: Language): string {
  const language = languageIn(text) ?? fallback;
  return learned.reduce<string>((current, entry) => withEntry(current, entry, language), text);
}
