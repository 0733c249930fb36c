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

/** U+FFFD is escaped, since in a file it would look like a wrong encoding. */
export const writeRecord = (record: object): string =>
  `${JSON.stringify(record, null, 2).replaceAll('\uFFFD', '\\ufffd')}\n`;
