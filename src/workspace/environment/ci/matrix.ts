import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';

export type Entry = Record<string, unknown>;

/** GitHub's own limit is 256, after exclusions. */
const MAX_ENTRIES = 1024;

const Entries = z.array(z.record(z.string(), z.unknown())).catch([]);
const Matrix = z.looseObject({ include: Entries, exclude: Entries });

function covers(part: unknown, whole: unknown): boolean {
  if (typeof part !== 'object' || !part || typeof whole !== 'object' || !whole) return String(part) === String(whole);
  return Object.entries(part).every(([key, value]) => covers(value, Reflect.get(whole, key)));
}

/** The entries in GitHub's order. Undefined for a matrix that another job computes. */
export function expand(matrix: unknown): Entry[] | undefined {
  const parsed = Matrix.safeParse(matrix ?? {});
  if (!parsed.success) return undefined;
  const { include, exclude, ...axes } = parsed.data;
  const lists = Object.entries(axes).map(([key, values]) => ({ key, values: [values].flat() }));
  if (lists.reduce((count, { values }) => count * values.length, 1) + include.length + exclude.length > MAX_ENTRIES) {
    throw new Problem(`its matrix has over ${MAX_ENTRIES} entries`);
  }
  let product: Entry[] = [{}];
  for (const { key, values } of lists) {
    product = product.flatMap((entry) => values.map((value) => ({ ...entry, [key]: value })));
  }
  const entries = lists.length ? product.filter((entry) => !exclude.some((part) => covers(part, entry))) : [];
  const added: Entry[] = [];
  for (const extra of include) {
    const fitting = entries.filter((entry) =>
      lists.every(({ key }) => !(key in extra) || isDeepStrictEqual(extra[key], entry[key])),
    );
    for (const entry of fitting) Object.assign(entry, extra);
    if (!fitting.length) added.push(extra);
  }
  return entries.length + added.length ? [...entries, ...added] : [{}];
}

export const valuesOf = (value: unknown): string[] =>
  typeof value === 'object' && value ? Object.values(value).flatMap(valuesOf) : value ? [String(value)] : [];

const UNUSUAL =
  /(?<![a-z])(nightly|beta|alpha|rc|dev|devel|head|tip|main|master|next|canary|pre|ea|pypy|graalpy|jruby|truffleruby|min|minimum|minimal|msrv|lowest|oldest|musl|wasm|[atm]san|ubsan)(?![a-z])|\dt$/i;
/** A database server, or a bound on a dependency's version. */
const COSTLY = /^[~<=]|postgres|pgsql|mysql|maria|mongo|mssql|oracle|redis/i;

export const isUnusual = (entry: Entry): boolean => valuesOf(entry).some((value) => UNUSUAL.test(value));

export const isNotable = (value: string): boolean =>
  /^[a-z][\w.+-]{0,24}$/i.test(value) && (UNUSUAL.test(value) || COSTLY.test(value) || /^(windows|macos)/i.test(value));

/** Lower for an entry with stable versions, no database server and few options. */
export const weightOf = (entry: Entry): number =>
  Number(isUnusual(entry)) * 1000 + valuesOf(entry).reduce((sum, value) => sum + (COSTLY.test(value) ? 20 : 1), 0);

export const newestFirst = (a: string, b: string): number => b.localeCompare(a, 'en', { numeric: true });

const versionsOf = (entry: Entry): string =>
  valuesOf(entry)
    .filter((value) => /^\W{0,2}\d/.test(value))
    .join(' ');

export const plainestFirst = (a: Entry, b: Entry): number =>
  weightOf(a) - weightOf(b) || newestFirst(versionsOf(a), versionsOf(b));
