import { runInNewContext } from 'node:vm';
import type { CommitType } from '../contract.ts';
import { cutAtWord } from '../text/text.ts';
import type { Convention } from './convention.ts';

const LEAST_TEXT_CHARS = 8;
const FEATURE = ['feature', 'enhancement', 'add'];
const CHORE = ['chore', 'misc', 'maint', 'other'];
/** What a repository that lacks one of our types may call it. */
const OTHER_NAMES: Record<CommitType, string[]> = {
  feat: FEATURE,
  fix: ['bugfix', 'bug', 'hotfix'],
  docs: ['doc', 'documentation'],
  refactor: ['ref', 'cleanup'],
  test: ['tests', 'testing'],
  perf: ['performance', 'refactor'],
  style: ['refactor'],
  build: ['deps', 'ci'],
  ci: ['build'],
  chore: [],
  revert: ['fix'],
};

function typeIn({ types }: Convention, type: CommitType): string {
  if (!types) return type;
  const named = (name: string): string | undefined => types.find((allowed) => allowed.toLowerCase() === name);
  return [type, ...OTHER_NAMES[type], ...CHORE].map(named).find(Boolean) ?? types[0] ?? type;
}

const CASES: Record<NonNullable<Convention['case']>, (text: string) => string> = {
  'lower-first': (text) => text.replace(/^\p{Lu}[\p{L}\p{N}]*/u, (word) => word.toLowerCase()),
  lower: (text) => text.replace(/`[^`]*`|[^`]+/g, (part) => (part.startsWith('`') ? part : part.toLowerCase())),
  'upper-first': (text) => text.replace(/^\p{Ll}/u, (letter) => letter.toUpperCase()),
};

/** A repository's expression could take for ever, so it runs under a time limit. */
function matches(text: string, pattern: string): boolean {
  try {
    return (
      runInNewContext('new RegExp(pattern).exec(text)?.[0] === text', { pattern, text }, { timeout: 200 }) === true
    );
  } catch {
    return false;
  }
}

function prefixIn(convention: Convention, type: CommitType, scope: string | undefined): string {
  const { form = 'typed' } = convention;
  if (form === 'typed') return `${typeIn(convention, type)}${scope ? `(${scope})` : ''}: `;
  if (form === 'plain' || !scope) return '';
  return form === 'area' ? `${scope}: ` : `[${scope}] `;
}

export interface SubjectParts {
  type: CommitType;
  scope?: string | undefined;
  text: string;
}

/** A title, or the first line of a commit. */
export function subjectIn(convention: Convention, { type, scope, text }: SubjectParts, maxChars = Infinity): string {
  const { pattern, maxLength = Infinity, maxTextLength = Infinity } = convention;
  const bare = Object.keys(convention).length > 0 ? text.replace(/(?<!\.)\.$/, '') : text;
  const wanted = convention.case ? CASES[convention.case](bare) : bare;
  const spellings = [wanted, ...Object.values(CASES).map((change) => change(bare))];
  const spelled = (pattern && spellings.find((spelling) => matches(spelling, pattern))) || wanted;
  const prefix = prefixIn(convention, type, scope);
  const limit = Math.min(maxChars, maxLength, prefix.length + maxTextLength);
  return cutAtWord(prefix + spelled, Math.max(limit, prefix.length + LEAST_TEXT_CHARS));
}
