import type { z } from 'zod';
import { messageOf, Problem } from '../problem.ts';
import { fileText, oneLine } from '../text/text.ts';

const MAX_MIB = 4;

/** Gives the file's own value, not the schema's copy of it, so that its keys keep their order. */
export function readRecord<T>(schema: z.ZodType<T, T>, text: string, path: string): T {
  const unreadable = (cause: string): Problem => new Problem(`${path} cannot be read: ${cause}. Mend or remove it.`);
  if (Buffer.byteLength(text) > MAX_MIB * 1024 * 1024) throw unreadable(`it is larger than ${MAX_MIB} MiB`);
  const json = fileText(text, path);
  let value: unknown;
  try {
    value = JSON.parse(json);
  } catch (error) {
    throw unreadable(`it is not JSON (${oneLine(messageOf(error))})`);
  }
  const issue = schema.safeParse(value).error?.issues[0];
  if (issue) throw unreadable(`${issue.path.join('.') || 'its content'} is wrong (${issue.message})`);
  return value as T;
}

type IsOneLine = (path: string[]) => boolean;

function layOut(value: unknown, path: string[], isOneLine: IsOneLine): string {
  if (value === null || typeof value !== 'object' || Object.keys(value).length === 0) return JSON.stringify(value);
  // Only layout has line breaks, since those in strings are escaped.
  if (isOneLine(path)) return JSON.stringify(value, null, 1).replace(/\n */g, ' ');
  const isList = Array.isArray(value);
  const parts = Object.entries(value).map(
    ([key, inner]) => `${isList ? '' : `${JSON.stringify(key)}: `}${layOut(inner, [...path, key], isOneLine)}`,
  );
  const lines = `\n${parts.join(',\n')}`.replaceAll('\n', '\n  ');
  return isList ? `[${lines}\n]` : `{${lines}\n}`;
}

/** U+FFFD is escaped, since in a file it would look like a wrong encoding. */
export const writeRecord = (record: object, isOneLine: IsOneLine = () => false): string =>
  `${layOut(JSON.parse(JSON.stringify(record)), [], isOneLine).replaceAll('\uFFFD', '\\ufffd')}\n`;
