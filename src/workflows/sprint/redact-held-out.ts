/** Shorter values are too common to give anything away, and blanking them would garble a finding. */
const TELLING_LENGTH = 6;
const LITERAL = /"([^"\n]*)"|'([^'\n]*)'|(?<![\w.])\d[\d.]+\d(?!\w)/g;

export interface HeldOut {
  /** The text of each held-out file, by its path. */
  files: ReadonlyMap<string, string>;
  /** Other text that gives them away, such as the expected values that canaries name. */
  values: readonly string[];
}

function literalsIn(source: string): string[] {
  return [...source.matchAll(LITERAL)].flatMap(([whole, double, single]) => {
    const quoted = double ?? single;
    if (quoted === undefined) return whole;
    return quoted.length >= TELLING_LENGTH ? [quoted, ...(quoted.match(/\d{3,}/g) ?? [])] : [];
  });
}

/**
 * Blanks the names, strings and numbers that only the held-out tests have. The diagnostician is told not to quote
 * those tests, and this catches the quotations that code can recognise. `open` is what its reader may see anyway.
 */
export function redactHeldOut(text: string, { files, values }: HeldOut, open: string): string {
  const named = [...files.keys(), ...values.map((value) => value.trim())].filter(
    ({ length }) => length >= TELLING_LENGTH,
  );
  return [...named, ...[...files.values()].flatMap(literalsIn)]
    .filter((secret) => !open.includes(secret))
    .sort((a, b) => b.length - a.length)
    .reduce((safe, secret) => safe.replaceAll(secret, '[held out]'), text);
}
