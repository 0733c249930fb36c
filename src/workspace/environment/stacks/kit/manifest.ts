import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';

/** What lies between each `open` and the next `close`. */
function between(text: string, open: string, close: string): string[] {
  return text
    .split(open)
    .slice(1)
    .flatMap((part) => (part.includes(close) ? part.slice(0, part.indexOf(close)) : []));
}

/** The text without all from each `open` to the next `close`. */
export function without(text: string, open: string, close: string): string {
  const [first = '', ...rest] = text.split(open);
  return (
    first + rest.map((part) => (part.includes(close) ? part.slice(part.indexOf(close) + close.length) : '')).join('')
  );
}

export const withoutComments = (xml: string): string => without(xml, '<!--', '-->');

/** The content of each element of that name that has no attributes. */
export const elements = (xml: string, tag: string): string[] =>
  between(withoutComments(xml), `<${tag}>`, `</${tag}>`).map((inside) => inside.trim());

const PARSERS: Record<'json' | 'toml' | 'yaml', (text: string) => unknown> = {
  json: JSON.parse,
  toml: parseToml,
  yaml: parseYaml,
};

/** Undefined for a missing or broken file: its own package manager explains that better, during setup. */
export function parseManifest<T>(
  format: keyof typeof PARSERS,
  schema: z.ZodType<T>,
  text: string | undefined,
): T | undefined {
  if (text === undefined) return undefined;
  try {
    return schema.parse(PARSERS[format](text));
  } catch {
    return undefined;
  }
}

export const WithScripts = z.object({ scripts: z.record(z.string(), z.string()) });
export const scriptsIn = (packageJson: string | undefined): Record<string, string> =>
  parseManifest('json', WithScripts, packageJson)?.scripts ?? {};

/** A table of which only the keys matter. */
export const Table = z.record(z.string(), z.unknown()).catch({});
export const Strings = z.array(z.string()).catch([]);

export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, '');
