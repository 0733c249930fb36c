import { type Hit, hitsIn, merged, patternHitsIn } from './secret-patterns.ts';

export interface AddedLines {
  path: string;
  lines: { number: number; text: string }[];
}

export interface SecretFinding {
  path: string;
  line: number;
  kind: string;
}

const REDACTED = '[redacted]';
/** Replacing anything shorter would garble ordinary words. */
const MIN_KNOWN_LENGTH = 6;
const ESCAPES = /\\(?=[_*~|$[\]])|\u200B/g;

/** Documentation's stand-ins: a row of x, or a word that says so. */
const isDummy = (secret: string): boolean => /x{20}|example|your[_-]|placeholder/i.test(secret);

/** Where added lines hold a credential. A finding never quotes it. */
export async function findSecrets(files: readonly AddedLines[]): Promise<SecretFinding[]> {
  const findings: SecretFinding[] = [];
  for (const { path, lines } of files) {
    const text = lines.map((line) => line.text).join('\n');
    const real = (await hitsIn(text)).filter(
      ({ start, end, kind }) => kind === 'private key' || !isDummy(text.slice(start, end)),
    );
    let [index, lineStart] = [0, 0];
    for (const { start, kind } of merged(real)) {
      for (let line = lines[index]; line && start > lineStart + line.text.length; line = lines[++index]) {
        lineStart += line.text.length + 1;
      }
      findings.push({ path, line: lines[index]?.number ?? 0, kind });
    }
  }
  return findings;
}

/** A value as it is, and as it shows in a URL, in JSON, in base64 and line by line. */
function formsOf(secret: string): string[] {
  const lines = secret.split(/\r?\n/).filter((line) => line.length >= 40 && !line.startsWith('-----'));
  const encoded = [
    encodeURIComponent(secret.toWellFormed()),
    JSON.stringify(secret).slice(1, -1),
    Buffer.from(secret).toString('base64'),
  ];
  return [...new Set([secret, ...encoded, ...lines])];
}

/** Text is redacted last, when escaping may already have put a backslash into a token. */
const unescaped = (text: string): string => text.replace(ESCAPES, '');

/** Replaces what looks like a credential, dummies too, and each of the `known` values. */
export const redact = async (text: string, known: readonly string[] = []): Promise<string> =>
  without(text, await hitsIn(unescaped(text)), known);

/** For a log, which cannot wait. It knows fewer kinds of other services' tokens. */
export const redactAtOnce = (text: string, known: readonly string[]): string =>
  without(text, patternHitsIn(unescaped(text)), known);

function without(text: string, hits: Hit[], known: readonly string[]): string {
  const bare = unescaped(text);
  const forms = known
    .filter(({ length }) => length >= MIN_KNOWN_LENGTH)
    .flatMap(formsOf)
    .map(unescaped);
  for (const form of forms.filter(Boolean)) {
    for (let start = bare.indexOf(form); start >= 0; start = bare.indexOf(form, start + form.length)) {
      hits.push({ start, end: start + form.length, kind: 'known secret' });
    }
  }

  const escapes = [...text.matchAll(ESCAPES)].map(({ index }, earlier) => index - earlier);
  let passed = 0;
  const inText = (offset: number): number => {
    while ((escapes[passed] ?? Infinity) < offset) passed++;
    return offset + passed;
  };
  let [result, done] = ['', 0];
  for (const { start, end } of merged(hits)) {
    result += text.slice(done, inText(start)) + REDACTED;
    done = inText(end);
  }
  return result + text.slice(done);
}
