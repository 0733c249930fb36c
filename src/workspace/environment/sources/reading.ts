import { type ParseError, parse as parseJsonc, printParseErrorCode } from 'jsonc-parser';
import { parse as parseToml, TomlError } from 'smol-toml';
import type { z } from 'zod';
import { Problem } from '../../../domain/problem.ts';
import { fileText, inCode, plainSpaces } from '../../../domain/text/text.ts';
import type { Declared } from '../declared.ts';
import type { Files } from '../stacks/stack.ts';

const MAX_KIB = 512;

/** With plain line ends and spaces, and no byte order mark. Undefined for a missing file. */
export async function textOf(files: Files, path: string): Promise<string | undefined> {
  const text = files.paths.includes(path) ? await files.read(path) : undefined;
  if (text === undefined) return undefined;
  if (text.length > MAX_KIB * 1024) throw new Problem(`${path} is larger than ${MAX_KIB} KiB. Make it shorter.`);
  return plainSpaces(fileText(text, path)).replace(/\r\n?/g, '\n');
}

/** Trimmed, and without empty lines or `#` comments. */
export const linesOf = (text: string): string[] =>
  text
    .split('\n')
    .map((line) => line.replace(/(^|\s)#.*/s, '').trim())
    .filter(Boolean);

export function shaped<T>(path: string, schema: z.ZodType<T>, value: unknown): T {
  const { data, error } = schema.safeParse(value);
  if (!error) return data;
  const [issue] = error.issues;
  const place = issue?.path.length ? inCode(issue.path.join('.')) : 'its content';
  throw new Problem(`${path}: ${place} has the wrong form (${issue?.message}). Correct it.`);
}

export function tomlIn<T>(path: string, schema: z.ZodType<T>, text: string): T {
  try {
    return shaped(path, schema, parseToml(text));
  } catch (error) {
    if (!(error instanceof TomlError)) throw error;
    const cause = error.message.split('\n')[0]?.replace('Invalid TOML document: ', '');
    throw new Problem(`${path}, line ${error.line}: not valid TOML (${cause}). Correct that line.`);
  }
}

/** Comments and trailing commas are allowed. */
export function jsonIn<T>(path: string, schema: z.ZodType<T>, text: string): T {
  const errors: ParseError[] = [];
  const value: unknown = parseJsonc(text, errors, { allowTrailingComma: true });
  const [first] = errors;
  if (!first) return shaped(path, schema, value);
  const line = text.slice(0, first.offset).split('\n').length;
  throw new Problem(`${path}, line ${line}: not valid JSON (${printParseErrorCode(first.error)}). Correct that line.`);
}

/** A file that cannot be read stops nothing else: its `Problem` becomes a sentence. */
export async function orNotRun(path: string, read: () => Promise<Partial<Declared>>): Promise<Partial<Declared>> {
  try {
    return await read();
  } catch (error) {
    if (error instanceof RangeError) return { notRun: [`${path} is nested too deeply to read. Simplify it.`] };
    if (error instanceof Problem) return { notRun: [error.message] };
    throw error;
  }
}
