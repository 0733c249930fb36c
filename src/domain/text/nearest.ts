import { distance } from 'fastest-levenshtein';

const lettersOf = (word: string): string => [...word].sort().join('');

/** How many slips of the finger lie between two words. Letter case is none, and two swapped letters are one. */
export function typosBetween(a: string, b: string): number {
  const [left, right] = [a.toLowerCase(), b.toLowerCase()];
  const edits = distance(left, right);
  return edits === 2 && lettersOf(left) === lettersOf(right) ? 1 : edits;
}

/** The candidate most like the word, however unlike; undefined only when there is none. */
export function nearest<T extends string>(word: string, candidates: readonly T[]): T | undefined {
  const typed = word.slice(0, 100).toLowerCase();
  const score = (candidate: string): number => {
    const name = candidate.toLowerCase();
    const typos = typosBetween(typed, name);
    const isPart = typed.length > 2 && (name.includes(typed) || typed.includes(name));
    return isPart ? Math.min(typos, 2 + typos / 100) : typos;
  };
  return candidates.toSorted((a, b) => score(a) - score(b))[0];
}
