export interface Bound {
  /** A version is compared on as many numbers as the bound has, so `<=20` takes 20.1 and `=20` any 20.x. */
  is: '=' | '!=' | '>=' | '>' | '<=' | '<';
  to: number[];
}

/** Alternatives, the preferred one first. Each holds when all of its bounds do. */
export type Range = Bound[][];

export const MAX_RANGE_LENGTH = 200;

const BOUND = /^(===?|=|!=|>=|>|<=|<|\^|~[=>]?)?v?((?:\d+|[x*])(?:\.(?:\d+|[x*]))*)(?:\+\d+)?$/i;

export const numbersOf = (version: string): number[] =>
  (/^\d+(\.\d+)*/.exec(version)?.[0].split('.') ?? []).map(Number);

export function compare(a: number[], b: number[], length = Math.max(a.length, b.length)): number {
  return Array.from({ length }, (_, index) => (a[index] ?? 0) - (b[index] ?? 0)).find(Boolean) ?? 0;
}

function boundsOf(word: string): Bound[] | undefined {
  const [, sign = '=', version] = BOUND.exec(word) ?? [];
  if (version === undefined) return undefined;
  const to = numbersOf(version);
  if (to.length === 0) return [];
  const from = (kept: number): Bound[] => [
    { is: '>=', to },
    { is: '=', to: to.slice(0, kept) },
  ];
  if (sign === '^') return from(to.findIndex(Boolean) + 1 || to.length);
  if (sign === '~') return from(2);
  if (sign.startsWith('~')) return from(Math.max(1, to.length - 1));
  return [{ is: sign.startsWith('=') ? '=' : (sign as Bound['is']), to }];
}

/** Takes the forms of conda, npm, pip, Cargo and Bundler. Undefined for anything else. */
export function parseRange(text: string): Range | undefined {
  if (text.length > MAX_RANGE_LENGTH) return undefined;
  const range: Range = [];
  for (const alternative of text.split(/\|\|?/)) {
    const words = alternative
      .trim()
      .replace(/^(\S+)\s+-\s+(\S+)$/, '>=$1 <=$2')
      .replace(/([<>=^~])\s+/g, '$1')
      .split(/[\s,]+/);
    const bounds = words.map(boundsOf);
    if (bounds.includes(undefined)) return undefined;
    range.push(bounds.flatMap((each) => each ?? []));
  }
  return range;
}

function holds({ is, to }: Bound, version: string): boolean {
  const order = compare(numbersOf(version), to, to.length);
  return { '=': order === 0, '!=': order !== 0, '>=': order >= 0, '>': order > 0, '<=': order <= 0, '<': order < 0 }[
    is
  ];
}

/** A version with no numbers fits only `*`. */
export const fits = (range: Range, version: string): boolean =>
  range.some((bounds) => bounds.every((bound) => /^\d/.test(version) && holds(bound, version)));

/** The range itself, then with each exact version cut to its minor, and so on down to a release line. */
export function loosenings(range: Range, lineLength: number): Range[] {
  const cut = (length: number): Range =>
    range.map((bounds) => bounds.map(({ is, to }) => ({ is, to: is === '=' ? to.slice(0, length) : to })));
  return [range, ...[2, 1].filter((length) => length >= lineLength).map(cut)];
}

export interface Lines {
  /** How many numbers name a release line: 1 for Node 22, 2 for Python 3.12. */
  lineLength: number;
  /** An open range is not met with an older line than this while a later one fits. */
  established?: string | undefined;
}

/** The releases that may be installed, newest first. Of an open range only the oldest line: more is built for it. */
export function choose(range: Range, offered: string[], { lineLength, established }: Lines): string[] {
  const releases = offered
    .filter((version) => /^\d+(\.\d+)*[a-z]?$/.test(version))
    .sort((a, b) => compare(numbersOf(b), numbersOf(a)));
  for (const bounds of range) {
    const fitting = releases.filter((version) => fits([bounds], version));
    const isOpen = bounds.some(({ is }) => is.startsWith('>'));
    if (fitting.length === 0) continue;
    if (!isOpen && !established) return fitting;
    const oldest = fitting.findLast((version) => compare(numbersOf(version), numbersOf(established ?? '0')) >= 0);
    const line = numbersOf(oldest ?? fitting[0] ?? '');
    return fitting.filter((version) => compare(numbersOf(version), line, lineLength) === 0);
  }
  return [];
}
