import { createHash } from 'node:crypto';
import { z } from 'zod';
import { withoutInvisible } from '../text/invisible.ts';
import { cut, fileText, oneLine } from '../text/text.ts';

export const GOTCHAS_PATH = '.agent-core/gotchas/project.md';

export const Gotcha = z.object({
  hash: z.string(),
  date: z.string(),
  event: z.string(),
  action: z.string(),
  hits: z.int(),
  sources: z.array(z.string()),
});
export type Gotcha = z.infer<typeof Gotcha>;
export type Lesson = Pick<Gotcha, 'event' | 'action'>;

const MARKER = '<!-- post-mortem agent appends entries here -->';
const SOURCES_KEPT = 3;
const MONTHS_KEPT = 3;
const MAX_FIELD = 500;
const ENTRY =
  /^\s*[-*+]\s+\[([0-9a-f]{8})\]\s+\[(\d{4}-\d\d-\d\d)\]\s(.*)\(hits:\s*(\d{1,9})(?:,\s*sources?:([^()]*))?\)(.*)$/is;

/** Only ASCII is folded, as the agent-core plugin's shell script does, so that both give one hash. */
export function gotchaHash(event: string, action: string): string {
  const key = `${event} + ${action}`
    .replace(/[A-Z]/g, (letter) => letter.toLowerCase())
    .replace(/[ \t\n\v\f\r]+/g, ' ')
    .replace(/^ | $/g, '');
  return createHash('sha1').update(key).digest('hex').slice(0, 8);
}

function entryOf(line: string): Gotcha | undefined {
  const [, hash, date = '', lesson = '', hits, sources = ''] = ENTRY.exec(withoutInvisible(line)) ?? [];
  if (!hash) return undefined;
  const [event = '', ...action] = oneLine(lesson).split(': ');
  return {
    hash: hash.toLowerCase(),
    date,
    event,
    action: action.join(': '),
    hits: Number(hits),
    sources: sources.split(',').map(oneLine).filter(Boolean),
  };
}

const lineOf = ({ hash, date, event, action, hits, sources }: Gotcha): string =>
  `- [${hash}] [${date}] ${action ? `${event}: ${action}` : event} (hits: ${hits}, source: ${sources.join(', ')})`;

const linesOf = (text: string): string[] => fileText(text, GOTCHAS_PATH).split(/\r\n?|\n/);
const lineEndOf = (text: string | undefined): string => (text?.includes('\r\n') ? '\r\n' : '\n');

/** Lines that are not entries are people's notes, and are passed over. */
export const readGotchas = (text: string | undefined): Gotcha[] =>
  linesOf(text ?? '').flatMap((line) => entryOf(line) ?? []);

export const mostHit = (gotchas: readonly Gotcha[], count: number): Gotcha[] =>
  gotchas.toSorted((a, b) => b.hits - a.hits || b.date.localeCompare(a.date)).slice(0, count);

/** One line that holds neither a comment nor anything that reads as the entry's own fields. */
const field = (text: string): string =>
  cut(oneLine(withoutInvisible(oneLine(text)).replaceAll('\uFFFD', '?')), MAX_FIELD)
    .replaceAll('<!--', '<! --')
    .replace(/\((hits):/gi, '($1');

function isStale(date: string, today: string): boolean {
  const months = (day: string): number => Number(day.slice(0, 4)) * 12 + Number(day.slice(5, 7));
  const age = months(today) - months(date);
  return age > MONTHS_KEPT || (age === MONTHS_KEPT && today.slice(8) > date.slice(8));
}

const archivePathOf = (date: string): string =>
  `.agent-core/gotchas/archive/${date.slice(0, 4)}-Q${Math.ceil(Number(date.slice(5, 7)) / 3)}.md`;

function withEntries(lines: string[], added: string[]): string[] {
  if (added.length === 0) return lines;
  const heading = lines.findIndex((line) => /^##\s+Gotchas\s*$/i.test(line));
  const marker = lines.findIndex((line, index) => index > heading && oneLine(line) === MARKER);
  if (marker >= 0) return lines.toSpliced(marker + 1, 0, ...added);
  if (heading >= 0) return lines.toSpliced(heading + 1, 0, '', MARKER, ...added);
  return [lines.join('\n').trimEnd() || '# Project Gotchas', '', '## Gotchas', '', MARKER, ...added, ''];
}

export interface Lessons {
  text: string | undefined;
  lessons: readonly Lesson[];
  /** Hashes of known entries that applied again. Unknown ones are ignored. */
  cited: readonly string[];
  ticketId: string;
  /** As YYYY-MM-DD. */
  today: string;
}

export interface Recorded {
  text: string;
  /** Of the entries that were added or hit. */
  hashes: string[];
  /** The lines that left the file, by the path of the archive for the quarter of their last use. */
  archived: Record<string, string[]>;
}

export function recordLessons({ text, lessons, cited, ticketId, today }: Lessons): Recorded {
  const known = readGotchas(text);
  const used = new Set(cited.map((hash) => hash.replace(/[[\]\s]/g, '').toLowerCase()));
  const added = new Map<string, string>();
  for (const lesson of lessons) {
    const hash = gotchaHash(lesson.event, lesson.action);
    // The first `: ` of a line ends its event.
    const [event, action] = [field(lesson.event).replace(/:+(?= |$)/g, ' -'), field(lesson.action)];
    const same = known.find((entry) => entry.hash === hash || (entry.event === event && entry.action === action));
    if (same) used.add(same.hash);
    else if (event && action && !added.has(hash)) {
      added.set(hash, lineOf({ hash, date: today, event, action, hits: 1, sources: [ticketId] }));
    }
  }

  const archived: Recorded['archived'] = {};
  const kept = linesOf(text ?? '').flatMap((line) => {
    const entry = entryOf(line);
    if (entry && used.has(entry.hash)) {
      const sources = [...entry.sources.filter((source) => source !== ticketId), ticketId].slice(-SOURCES_KEPT);
      const remark = ENTRY.exec(line)?.[6] ?? '';
      // Lessons that waited may be older than the entry's last use.
      const date = entry.date > today ? entry.date : today;
      return lineOf({ ...entry, date, hits: entry.hits + 1, sources }) + remark;
    }
    if (!entry || !isStale(entry.date, today)) return line;
    const path = archivePathOf(entry.date);
    archived[path] ??= [];
    archived[path].push(line);
    return [];
  });

  const hit = known.map(({ hash }) => hash).filter((hash) => used.has(hash));
  return {
    text: withEntries(kept, [...added.values()])
      .join('\n')
      .replaceAll('\n', lineEndOf(text)),
    hashes: [...new Set([...added.keys(), ...hit])],
    archived,
  };
}

export function appendToArchive(existing: string | undefined, lines: readonly string[]): string {
  const end = lineEndOf(existing);
  const before = fileText(existing ?? '', 'An archive in .agent-core/gotchas/archive').trimEnd();
  const known = new Set(linesOf(before).map((line) => line.trim()));
  const fresh = lines.filter((line) => !known.has(line.trim()));
  return [before || `# Archived Gotchas${end}`, ...fresh, ''].join(end);
}
