import { stringify } from 'yaml';
import type { z } from 'zod';
import { oneLine } from '../text/text.ts';
import { CONFIG_PATH, type Config, parseConfig } from './config.ts';
import { readYaml } from './yaml.ts';

type Check = NonNullable<Config['checks']>[string];

/** An environment that was found, with what each check did on the base. */
export interface Found extends Pick<z.input<typeof Config>, 'tools' | 'services' | 'testPaths'> {
  setup: string[];
  checks: Record<string, Check & { base: 'passes' | 'fails' | 'dead' | 'slow' }>;
  format: string[];
  notRun: string[];
}

const OFFERED = ['tools', 'setup', 'services', 'checks', 'format', 'testPaths'] as const;

const comment = (text: string): string => `# ${oneLine(text)}\n`;
const asYaml = (key: string, value: unknown): string =>
  stringify({ [key]: value }, { lineWidth: 0, singleQuote: true });

/** A dead check is left out, since one that is configured has to start. */
function checksText(checks: Found['checks']): string {
  const all = Object.entries(checks);
  const alive = all.flatMap(([name, { base, ...check }]) => {
    const isShort = Object.values(check).filter(Boolean).length === 1;
    return base === 'dead' ? [] : [[name, isShort ? check.run : check]];
  });
  const remarks = all.flatMap(([name, { base, run }]) => {
    if (base === 'passes') return [];
    return comment(base === 'dead' ? `Left out, as it cannot start: ${run}` : `Does not pass on the base: ${name}`);
  });
  return alive.length > 0 ? remarks.join('') + asYaml('checks', Object.fromEntries(alive)) : '';
}

/** The configuration file for `found`. What a person wrote in `existing` stays as it is, and only keys are added. */
export function configText(found: Found, existing = ''): string {
  const { document } = readYaml(existing, { name: CONFIG_PATH, verbatim: [] });
  const parts = OFFERED.filter((key) => !document.has(key)).map((key) => {
    if (key === 'checks') return checksText(found.checks);
    return Object.keys(found[key] ?? {}).length > 0 ? asYaml(key, found[key]) : '';
  });
  const added = parts.join('');
  if (added === '') return existing;
  const notRun = found.notRun.map((sentence) => comment(`Not run: ${sentence}`)).join('');
  const newline = existing.includes('\r\n') ? '\r\n' : '\n';
  const start = existing === '' || existing.endsWith('\n') ? existing : existing + newline;
  const text = start + (added + notRun).replaceAll('\n', newline);
  // A file in flow style, or one that ends its document, takes no more keys.
  parseConfig(text);
  return text;
}
