/** A larger file is compared whole. */
const LONGEST_SOURCE = 256 * 1024;

const SLASH_COMMENTS = /\.(?:[cm]?[jt]sx?|go|rs|java|kt|scala|groovy|cs|c|cc|cpp|cxx|h|hpp|swift|dart|php)$/;
const HASH_COMMENTS = /\.(?:py|rb|sh|bash|bats|pl|t|exs)$/;
/** A file in these is a test's input, whose comments or name may be the point. */
const DATA_FOLDER = /(?:^|\/)_*(?:fixtures?|testdata|data|snapshots?|golden)_*\//i;

// No closing mark is required, so that each alternative reads its text once.
const STRING =
  /"""[\s\S]*?(?:"""|$)|'''[\s\S]*?(?:'''|$)|`(?:\\[\s\S]|[^`\\])*`?|"(?:\\.|[^"\\\n])*"?|'(?:\\.|[^'\\\n])*'?|<<[-~<]?['"]?(?<end>[A-Z_]+)\b[\s\S]*?(?:\n[ \t]*\k<end>\b|$)/;
const tokens = (comment: RegExp): RegExp =>
  new RegExp(`(?<comment>(?<![^\\s;])(?:${comment.source}))|${STRING.source}|\\w+|\\S`, 'g');
const SLASH_TOKENS = tokens(/\/\/.*|\/\*[\s\S]*?(?:\*\/|$)/);
const HASH_TOKENS = tokens(/#.*/);

const IMPORT =
  /^(?:(?:import|from|use|using|package|#include|require|require_relative) [^;\n]*|(?:const|let|var) [^=\n]*= require\(['"][^'"\n]*['"]\));?[ \t]*\r?$/;
const DECLARES = /^(?:def|fn|func|fun|function|void|Task|class)$/;
const TITLED = /^(?:test|it|describe|context|suite|Run)$/;
const BODY = /^(?:do\b|, (?:async\b|func|\( \) =|\( \w+ \)|\( \{|\w+ = >))/;

const isString = (token = ''): boolean => /^["'`]/.test(token);

/** The tokens that name a test, a group or a function at `at`, and so are no value. */
function nameAt(all: string[], at: number): number[] {
  if (DECLARES.test(all[at - 1] ?? '')) return /^\w/.test(all[at] ?? '') ? [at] : [];
  if (!isString(all[at])) return [];
  const caller = all[at - 1] === '(' ? at - 2 : at - 1;
  return TITLED.test(all[caller] ?? '') && BODY.test(all.slice(at + 1, at + 5).join(' ')) ? [caller, at] : [];
}

/** Where the declaration around `offset` starts, with its annotations, which may hold its values. */
function startOf(code: string, offset: number, earliest: number): number {
  const lines = code.slice(earliest, offset + 1).split('\n');
  const own = lines.pop() ?? '';
  const indent = own.search(/\S/);
  let start = offset + 1 - own.length;
  let at = start;
  for (const line of lines.toReversed()) {
    at -= line.length + 1;
    if (line.search(/\S/) > indent || /^\s*[)\]]/.test(line)) continue;
    if (!/^\s*(?:@|#?\[)/.test(line)) break;
    start = at;
  }
  return start;
}

/** Statements that try nothing: one that prints, and one that holds only constants, as `assert.ok(true)` does. */
const PRINTS = /^(?:console \. \w+|print(?:ln)?|puts|echo|t \. Logf?) [^(|>]*(?:\( [^()]*\))?$/;
const CONSTANT =
  /^(?:\W.*|\d.*|true|false|null|undefined|none|nil|pass|void|assert\w*|expect|ok|to(?:Be|Equal|BeTruthy)|(?:strict)?equal)$/is;
const BINDS = /^(?:const |let |var )?(\w+) (?:: )?= [^(]*$/;

/** A variable that nothing reads is idle too, unless its name is one that a runner may look for. */
function isIdle(statement: string[], counts: ReadonlyMap<string, number>): boolean {
  const line = statement.join(' ');
  const name = BINDS.exec(line)?.[1];
  if (name) return counts.get(name) === 1 && !/[A-Z_]{3}|^pytestmark$/.test(name);
  const isAssertion = /^(?:assert|expect|pass|void)/.test(line) && !/[$`]/.test(line);
  return PRINTS.test(line) || (isAssertion && statement.every((token) => CONSTANT.test(token)));
}

/** The statements before the first name and from each to the next, without names, comments, imports or layout. */
function partsOf(path: string, text: string): string[][] {
  const pattern = SLASH_COMMENTS.test(path) ? SLASH_TOKENS : HASH_COMMENTS.test(path) ? HASH_TOKENS : undefined;
  if (!pattern || text.length > LONGEST_SOURCE) return [[JSON.stringify(text)]];
  const lines = text.split('\n');
  const first = lines.findIndex((line) => /^[ \t]*[^\s/#*]/.test(line) && !IMPORT.test(line));
  const code = lines.filter((line, index) => (first >= 0 && index >= first) || !IMPORT.test(line)).join('\n');
  const matches = [...code.matchAll(pattern)].filter(({ groups }) => !groups?.comment);
  const all = matches.map(([token]) => token);
  const names = new Set<number>();
  const starts: number[] = [];
  let earliest = 0;
  for (const [at, { index }] of matches.entries()) {
    const name = nameAt(all, at);
    if (name.length === 0) continue;
    for (const one of name) names.add(one);
    starts.push(startOf(code, index, earliest));
    earliest = index;
  }
  const parts: string[][][] = [[[]]];
  const open: string[] = [];
  for (const [at, { 0: token, index }] of matches.entries()) {
    if (index >= (starts[parts.length - 1] ?? Infinity)) parts.push([[]]);
    const [before = '', end = 0] = [all[at - 1], (matches[at - 1]?.index ?? 0) + (all[at - 1]?.length ?? 0)];
    const isOnNewLine = code.slice(end, index).includes('\n') && /[\w)\]}:'"`]$/.test(before) && /^[\w@]/.test(token);
    const isInBlock = (open.at(-1) ?? 'block') === 'block';
    const closesBlock = /^[)\]}]$/.test(token) && open.pop() === 'block';
    if (closesBlock || (isInBlock && (isOnNewLine || before === ';' || before === '{'))) parts.at(-1)?.push([]);
    if (/^[([{]$/.test(token)) open.push(token === '{' && /^[\w)>]/.test(before) ? 'block' : token);
    if (token !== ';' && !names.has(at))
      parts
        .at(-1)
        ?.at(-1)
        ?.push(token.replace(/^'(.*)'$/, '"$1"'));
  }
  const counts = new Map<string, number>();
  for (const word of code.match(/\w+/g) ?? []) counts.set(word, (counts.get(word) ?? 0) + 1);
  // The last test of a group also closes that.
  const trimmed = (one: string[]): string =>
    one.slice(0, one.findLastIndex((token) => !/^(?:[)}]|end)$/.test(token)) + 1).join('\0');
  return parts.map((statements) =>
    statements
      .filter((one) => !isIdle(one, counts))
      .map(trimmed)
      .filter(Boolean),
  );
}

/** Whether `whole` has each of `part`'s statements, in their order. */
function holds(whole: string[], part: string[]): boolean {
  return whole.reduce((found, statement) => found + Number(statement === part[found]), 0) === part.length;
}

/** Whether the held-out files hold anything that the visible ones lack. In doubt, they do. */
export function triesNewValue(heldOut: ReadonlyMap<string, string>, visible: ReadonlyMap<string, string>): boolean {
  const known = [[], ...[...visible].flatMap(([path, text]) => partsOf(path, text))];
  return [...heldOut].some(
    ([path, text]) =>
      DATA_FOLDER.test(path) || partsOf(path, text).some((one) => !known.some((whole) => holds(whole, one))),
  );
}
