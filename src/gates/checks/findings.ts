import { posix } from 'node:path';
import { oneLine } from '../../domain/text/text.ts';
import { linesOf } from '../../workspace/environment/test-results/results.ts';

/** What a linter, a type checker or a formatter says about one tracked file. */
export interface Finding {
  path: string;
  line?: number;
  /** Without the path and any number, so that it stays the same when code moves. */
  gist: string;
  /** For a reader, with the file and the line. */
  text: string;
}

interface Mention {
  path: string;
  line?: number;
  /** The line of output without the file and the position. */
  rest: string;
}

/** A file is named near the start of a finding. Later on it is only quoted. */
const FIRST_WORDS = 6;
/** A list that reaches this is incomplete. */
export const MOST_FINDINGS = 10_000;
const MOST_LINES = 20 * MOST_FINDINGS;

/** How turbo and `pnpm --recursive` mark each package's lines. */
const TASK_PREFIX = /^[\w@./-]+[: ](?:lint|type|check|format|build)[\w:-]*:(?: |$)/;
/** An echoed command, a stack frame, quoted source, or the body of a diff. */
const NO_FINDING = /^(?:[>$+]|-(?!-)|\s+(?:at |from |File ")|\s*\d*\s?[|│])/;
/** `a.c:3:1`, `a.ts(3,1)`, `A.java:[3,1]` and `a.js: line 3`. */
const POSITION = /^(?::\[?|\(|:? (?:at )?line )(\d+)(?:[:,] ?(?:col )?\d+)*[\])]?/;
const UNDER_HEADING = /^\s+(?:L|Line )?(\d+)(?::\d+)?:?\s+([^\s|│].*)$/;
const ARROW = /^\s*(?:-->|[╭┌,][─-]\[?)\s?/;
const SEVERITY = /^\s*(?:(?:error|warning)\b|[A-Z]+\d+\b|[×⚠x!] |[a-z-]+: )/;
const EXPLAINS = /^\s*(?:note|help)\b/;
const COMPLAINS = /\b(?:warn(?:ing)?|error|would|fail(?:ed|s)?|diff|(?:re|un)?format(?:ted|ting)?|fixing)\b/i;

/** A tool says that it leaves findings out. */
export const SHOWS_ONLY_SOME = /diagnostics not shown|too many (?:errors|issues|warnings)|only showing the first/i;

/** Finds the tracked file that a tool means by a name. */
function resolver(paths: readonly string[], cwd: string): (name: string) => string | undefined {
  const tracked = new Set(paths);
  const byName = new Map<string, string[]>();
  for (const path of paths) {
    const name = posix.basename(path);
    if (!byName.get(name)?.push(path)) byName.set(name, [path]);
  }
  return (name) => {
    const namesakes = byName.get(posix.basename(name));
    if (!namesakes) return undefined;
    const plain = posix.normalize(name.replace(/^\/+workspace\//, ''));
    const exact = [posix.join(cwd, plain), plain].find((path) => tracked.has(path));
    if (exact || /(^|\/)(node_modules|site-packages)\//.test(plain)) return exact;
    // A workspace's tool names files from each package's folder, and a diff puts `a/` first.
    const unprefixed = plain.replace(/^[ab]\//, '');
    const below = namesakes.filter((path) => `/${path}`.endsWith(`/${unprefixed}`));
    if (below.length > 0) return below.length === 1 ? below[0] : unprefixed;
    return name.startsWith('/') ? namesakes.find((path) => path.includes('/') && name.endsWith(`/${path}`)) : undefined;
  };
}

function mentionIn(text: string, resolve: (name: string) => string | undefined): Mention | undefined {
  // The first two allow for a name with spaces in it.
  const names = [/^[^:(]+/.exec(text), /(?<=^\[\w+\] )[^:(]+/.exec(text)].filter((match) => match !== null);
  const words = [...text.matchAll(/[^\s:'"`,]+/g)].slice(0, FIRST_WORDS);
  for (const { 0: word, index } of [...names, ...words]) {
    const name = word.replace(/\(\d+\)?$/, '');
    const path = resolve(name);
    if (!path) continue;
    const after = text.slice(index + name.length);
    const [position = '', line] = POSITION.exec(after) ?? [];
    const rest = `${text.slice(0, index)} ${after.slice(position.length)}`;
    // In a sentence, a plain word such as `download` is no file, although a file has that name.
    if (!line && rest.trim() && !/[./]/.test(name)) continue;
    return { path, line: line ? Number(line) : undefined, rest: oneLine(rest) };
  }
  return undefined;
}

const finding = ({ path, line }: Omit<Mention, 'rest'>, message: string): Finding => ({
  path,
  line,
  gist: oneLine(message.replace(/\b\d+(?:\.\d+)?(?:m?s)?\b|[━─]+/g, '')),
  text: oneLine(`${path}${line ? `:${line}` : ''} ${message.replace(/^[:\s-]+|[━─]+/g, '')}`),
});

/** Every line of `output` that is about one of `paths`, whatever tool wrote it. */
export function findingsIn(output: string, paths: readonly string[], cwd: string): Finding[] {
  const resolve = resolver(paths, cwd);
  const lines = linesOf(output)
    .slice(0, MOST_LINES)
    .map((line) => line.replace(TASK_PREFIX, ''));
  const findings: Finding[] = [];
  let heading: string | undefined;
  for (const [at, text] of lines.entries()) {
    const [, number, message] = UNDER_HEADING.exec(text) ?? [];
    if (heading && message) {
      findings.push(finding({ path: heading, line: Number(number) }, message));
      continue;
    }
    if (/^\S/.test(text)) heading = undefined;
    const mention = NO_FINDING.test(text) ? undefined : mentionIn(text.replace(ARROW, '').trim(), resolve);
    if (!mention) continue;
    const { path, line, rest } = mention;
    const above = lines[at - 1] ?? '';
    if (ARROW.test(text)) {
      if (!EXPLAINS.test(above)) findings.push(finding(mention, SEVERITY.test(above) ? above : ''));
    } else if (text.startsWith('--- ')) findings.push(finding({ path }, 'differs'));
    else if (line) {
      // A place alone is where a script crashed.
      if (rest) findings.push(finding(mention, rest));
    } else if (/^(?:FILE:|:)?$/.test(rest) && lines.slice(at + 1, at + 5).some((next) => UNDER_HEADING.test(next))) {
      heading = path;
    } else if (rest === '' || COMPLAINS.test(rest)) findings.push(finding(mention, rest));
  }
  return findings.slice(0, MOST_FINDINGS);
}
