import { parse as parseToml } from 'smol-toml';
import { parse as parseYaml } from 'yaml';
import { z } from 'zod';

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

/** A table of which only the keys matter. */
export const Table = z.record(z.string(), z.unknown()).catch({});
export const Strings = z.array(z.string()).catch([]);

export const withoutBom = (text: string): string => text.replace(/^\uFEFF/, '');
