import { stripVTControlCharacters } from 'node:util';
import { LRUCache } from 'lru-cache';
import { redact } from '../../../domain/secrets.ts';

/** Gives a copy in which no string holds a secret, or anything that a terminal would act on. */
export type Clean = <Value>(value: Value) => Promise<Value>;

const REMEMBERED_CHARS = 20_000_000;
/** Control characters, and those that turn the direction of what follows. */
const UNPRINTABLE = /[^\P{Cc}\n\t]|[\u202A-\u202E\u2066-\u2069]/gu;

const printable = (text: string): string =>
  stripVTControlCharacters(text).replace(/\r\n?/g, '\n').replace(UNPRINTABLE, '\uFFFD').toWellFormed();

export function cleaner(secrets: readonly string[]): Clean {
  // A live page asks for the same text every few seconds.
  const known = new LRUCache<string, string>({
    maxSize: REMEMBERED_CHARS,
    sizeCalculation: (cleaned, text) => cleaned.length + text.length + 100,
  });
  async function clean(value: unknown): Promise<unknown> {
    if (typeof value === 'string') {
      const cleaned = known.get(value) ?? (await redact(printable(value), secrets));
      known.set(value, cleaned);
      return cleaned;
    }
    if (Array.isArray(value)) return Promise.all(value.map(clean));
    if (typeof value !== 'object' || value === null) return value;
    return Object.fromEntries((await clean(Object.entries(value))) as [string, unknown][]);
  }
  return clean as Clean;
}
