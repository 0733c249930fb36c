import { createHash } from 'node:crypto';
import { blockByLine, LINE_BREAK } from '../domain/text/markdown-blocks.ts';
import { trailerOffset } from './fit.ts';

// People can edit a description or a comment of ours anywhere: in a template's box, between two paragraphs, at the end.
// So a hidden mark lists a short hash of each line that we wrote, and every line that it does not list is a person's.

const MARK = /^<!-- sprintwright:wrote ([a-z]*):([a-z ]*) -->\s*$/;
/** Stands for the mark while texts are compared, so that it keeps its place like any line of ours. */
const BLANK_MARK = '<!-- sprintwright:wrote : -->';
/** Without vowels or digits, a hash spells nothing that a search could hit. */
const LETTERS = 'bcdfghjklmnpqrstvwxz';
const HASH_CHARS = 6;

/** A browser saves a text with other line ends, which is no edit. */
const hashOf = (line: string): string =>
  [...createHash('sha256').update(line.trimEnd()).digest().subarray(0, HASH_CHARS)]
    .map((byte) => LETTERS[byte % LETTERS.length])
    .join('');

const isBlank = (line: string): boolean => line.trim() === '';

/** The text's runs of lines between blank ones. A code fence is never parted. */
function paragraphsOf(text: string): string[][] {
  const blocks = blockByLine(text);
  const paragraphs: string[][] = [[]];
  for (const [index, line] of text.split(LINE_BREAK).entries()) {
    if (isBlank(line) && blocks[index]?.kind !== 'fence') paragraphs.push([]);
    else paragraphs.at(-1)?.push(line);
  }
  return paragraphs.filter((lines) => lines.length > 0);
}

const keyOf = (paragraph: string[]): string =>
  paragraph.flatMap((line) => (isBlank(line) ? [] : hashOf(line))).join('');
const hashesIn = (key: string): string[] => key.match(new RegExp(`.{${HASH_CHARS}}`, 'g')) ?? [];

/** The longest sequence that two lists have in common, as a map from the first's indexes to the second's. */
function align(left: readonly string[], right: readonly string[]): Map<number, number> {
  const places = new Map<string, number[]>();
  for (const [index, value] of right.entries()) places.set(value, [index, ...(places.get(value) ?? [])]);
  type Link = { from: number; to: number; before: Link | undefined };
  // For each length, the common sequence that ends earliest in `right`.
  const best: Link[] = [];
  for (const [from, value] of left.entries()) {
    let length = best.length;
    for (const to of places.get(value) ?? []) {
      while ((best[length - 1]?.to ?? -1) >= to) length--;
      if (best[length]?.to !== to) best[length] = { from, to, before: best[length - 1] };
    }
  }
  const pairs = new Map<number, number>();
  for (let link = best.at(-1); link; link = link.before) pairs.set(link.from, link.to);
  return pairs;
}

/** Applies the paragraphs that we changed to the lines as they now stand. Nothing if none of ours is left. */
function patched(lines: string[], wrote: string[], ours: string[][]): string[] | undefined {
  const owners = wrote.flatMap((key, paragraph) => hashesIn(key).map(() => paragraph));
  const found = align(lines.map(hashOf), wrote.flatMap(hashesIn));
  if (found.size <= 1) return undefined;
  const kept = align(wrote, ours.map(keyOf));
  const stays = new Set(kept.values());
  const result: string[] = [];
  let [next, needsGap] = [0, false];
  const put = (line: string): void => {
    if (needsGap && isBlank(line)) return;
    if (needsGap && !isBlank(result.at(-1) ?? '')) result.push('');
    needsGap = false;
    result.push(line);
  };
  const putNewBefore = (end: number): void => {
    for (; next < end; next++) {
      if (stays.has(next)) continue;
      needsGap = true;
      for (const line of ours[next] ?? []) put(line);
      needsGap = true;
    }
  };
  for (const [index, line] of lines.entries()) {
    const owner = owners[found.get(index) ?? -1];
    if (owner !== undefined) {
      const following = wrote.findIndex((_, paragraph) => paragraph >= owner && kept.has(paragraph));
      putNewBefore(kept.get(following) ?? ours.length);
    }
    if (owner === undefined || kept.has(owner)) put(line);
    else needsGap = true;
  }
  putNewBefore(ours.length);
  return result;
}

const markFor = (ours: string, title: string | undefined): string =>
  `<!-- sprintwright:wrote ${title ? hashOf(title) : ''}:${paragraphsOf(ours).map(keyOf).join(' ')} -->`;

/** Above the trailers, which git reads only in the last paragraph of a squashed commit. */
function withBlankMark(text: string): string {
  const at = trailerOffset(text);
  return [text.slice(0, at).trimEnd(), BLANK_MARK, text.slice(at)].filter(Boolean).join('\n\n');
}

const markIn = (text: string): RegExpExecArray | undefined =>
  text
    .split(LINE_BREAK)
    .map((line) => MARK.exec(line))
    .findLast(Boolean) ?? undefined;

export const isMarked = (text: string): boolean => markIn(text) !== undefined;

/** Whether `title` is the one that the text's mark was written with. */
export const isOwnTitle = (text: string, title: string): boolean => markIn(text)?.[1] === hashOf(title);

export interface Rewrite {
  /** The text as it stands, with whatever people have done to it. */
  current?: string | undefined;
  /** What we wrote last, for a text that has no mark. */
  earlier?: string | undefined;
  title?: string | undefined;
}

const NOT_KEPT_UP = '_What follows was here before, and is not kept up to date._';

/** The text with `ours` in place of what we wrote before, and every line of a person's where it stood. */
export function withOwnLines(text: string, { current = '', earlier = '', title }: Rewrite = {}): string {
  const ours = withBlankMark(text);
  const wrote = markIn(current)?.[2]?.split(' ') ?? paragraphsOf(earlier).map(keyOf);
  const lines = current.split(LINE_BREAK).map((line) => (MARK.test(line) ? BLANK_MARK : line));
  const theirs = lines.join('\n').replaceAll(BLANK_MARK, '').trim();
  const merged = patched(lines, wrote, paragraphsOf(ours))?.join('\n');
  const whole = merged ?? (theirs ? [ours, NOT_KEPT_UP, theirs].join('\n\n') : ours);
  return whole.trimEnd().replaceAll(BLANK_MARK, markFor(ours, title));
}
