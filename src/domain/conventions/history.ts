import { CommitType } from '../contract.ts';
import { groupBy } from '../group-by.ts';
import type { Convention } from './convention.ts';

/** Fewer commits than this show no habit. */
const LEAST_COMMITS = 10;
const HABIT = 0.8;

export interface PastCommit {
  subject: string;
  paths: string[];
}

interface Parsed {
  form: NonNullable<Convention['form']>;
  scope?: string | undefined;
  text: string;
}

function parse(subject: string): Parsed {
  const [, word, scope, text = ''] = /^([\w./-]+)(?:\(([^()]+)\))?!?: (.*)/.exec(subject) ?? [];
  if (word && (scope || CommitType.safeParse(word.toLowerCase()).success)) return { form: 'typed', scope, text };
  const [, area = word, rest = text] = /^\[([\w./-]+)\] (.*)/.exec(subject) ?? [];
  if (!area) return { form: 'plain', text: subject };
  // A tracker's key, such as ABC-12, is not ours to make up.
  if (/^[A-Z]+-\d+$/.test(area)) return { form: 'plain', text: rest };
  return { form: word ? 'area' : 'bracket', scope: area, text: rest };
}

/** What most of these subjects have in common. */
export function habitsIn(subjects: string[]): Convention {
  if (subjects.length < LEAST_COMMITS) return {};
  const parsed = subjects.map(parse);
  const isUsual = (test: (one: Parsed) => unknown, among = parsed): boolean =>
    among.length > 0 && among.filter(test).length >= HABIT * among.length;
  const form =
    (['typed', 'area', 'bracket'] as const).find((wanted) => isUsual((one) => one.form === wanted)) ??
    (isUsual((one) => one.form !== 'typed') ? 'plain' : undefined);
  if (!form) return {};
  const cased = parsed.filter((one) => one.form === form && /^[\p{Lu}\p{Ll}]/u.test(one.text));
  const isUpper = isUsual(({ text }) => /^\p{Lu}/u.test(text), cased);
  const isLower = isUsual(({ text }) => /^\p{Ll}/u.test(text), cased);
  return {
    form,
    needsScope: form !== 'plain' && isUsual(({ scope }) => scope),
    case: isUpper ? 'upper-first' : isLower ? 'lower-first' : undefined,
  };
}

const mostCommon = (names: string[]): string | undefined =>
  [...groupBy(names, (name) => name)].sort(([, a], [, b]) => b.length - a.length)[0]?.[0];

const wordsOf = (path: string): string[] =>
  path
    .toLowerCase()
    .replace(/\.\w+$/, '')
    .split('/');
const folderOf = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);
/** Folders that say nothing of what is in them. */
const CONTAINERS = /^(src|source|lib|libs|packages|apps|crates|internal|pkg|tests?|main|java|\..*)$/;

/** The scope that earlier commits gave these files, else one that their paths name, else the usual one. */
export function scopeFor({ scopes }: Convention, paths: string[], history: PastCommit[]): string | undefined {
  const isAllowed = (scope: string): boolean => (scopes ? scopes.includes(scope) : /^[\w./-]+$/.test(scope));
  const usedBy = (isNear: (path: string) => boolean): string[] =>
    history.flatMap((commit) => (commit.paths.some(isNear) && parse(commit.subject).scope) || []).filter(isAllowed);
  const [files, folders] = [new Set(paths), new Set(paths.map(folderOf))];
  const known = scopes ?? [...new Set(usedBy(() => true))];
  const words = paths.map(wordsOf);
  return (
    mostCommon(usedBy((path) => files.has(path))) ??
    mostCommon(words.flatMap((path) => known.filter((scope) => path.includes(scope.toLowerCase())))) ??
    mostCommon(usedBy((path) => folders.has(folderOf(path)))) ??
    mostCommon(words.flatMap((path) => path.find((word) => !CONTAINERS.test(word)) ?? []).filter(isAllowed)) ??
    mostCommon(usedBy(() => true)) ??
    scopes?.[0]
  );
}
