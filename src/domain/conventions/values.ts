import { parse } from 'yaml';

/** Another tool's YAML or JSON. What is wrong with it is for that tool to say. */
export function valuesIn(text: string): unknown {
  try {
    return parse(text, { logLevel: 'error', uniqueKeys: false });
  } catch {
    return undefined;
  }
}
