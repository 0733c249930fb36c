import { z } from 'zod';
import { ARCHIVED_AT, type Entry, isSame } from './files/memory.ts';
import type { Learned } from './files/rewrite.ts';
import { type Parameters, Score } from './parameters.ts';

export const Mark = z.object({
  item: z.int().describe('The item’s number in the checklist'),
  comment: z.string().trim().min(1).describe('What you saw, quoted or with its place, and what a 1 would need'),
  score: Score,
});
export type Mark = z.infer<typeof Mark>;

/** Sums of decimals are inexact: the mean of 0.7, 0.8 and 0.9 must reach 0.8. */
const exact = (number: number): number => Number(number.toFixed(9));

export const meanOf = (marks: readonly Mark[]): number =>
  exact(marks.reduce((total, { score }) => total + score, 0) / marks.length);

export const minimumOf = (marks: readonly Mark[]): number => Math.min(...marks.map(({ score }) => score));

export const passes = (marks: readonly Mark[], { floor, mean }: Parameters): boolean =>
  minimumOf(marks) >= floor && meanOf(marks) >= mean;

/** Rounded down, so that a score that falls short never looks as if it did not. */
export const figure = (score: number): string => String(Math.floor(exact(score * 1000)) / 1000);

/** The items under the floor and, where the mean falls short, those that hold it down. */
export const shortOf = (marks: readonly Mark[], { floor, mean }: Parameters): Mark[] =>
  marks.filter(({ score }) => score < floor || (meanOf(marks) < mean && score < mean));

/** What the devil's advocate must argue against, and the best-scored items, of which it attacks one or two. */
export function targetsOf(marks: readonly Mark[], parameters: Parameters): { weak: number[]; strong: number[] } {
  const ranked = marks.toSorted((a, b) => b.score - a.score);
  const under = marks.filter(({ score }) => score < parameters.floor);
  const weak = under.length > 0 ? under : shortOf(ranked, parameters).slice(-2);
  const strong = ranked.filter((mark) => !weak.includes(mark)).slice(0, 2);
  return { weak: weak.map(({ item }) => item), strong: strong.map(({ item }) => item) };
}

/** The one that passes, even if another has a higher total. Else the first with the highest. */
export const bestOf = <Scored extends { marks: Mark[] }>(
  attempts: readonly Scored[],
  parameters: Parameters,
): Scored | undefined =>
  attempts.find(({ marks }) => passes(marks, parameters)) ??
  attempts.toSorted((a, b) => meanOf(b.marks) - meanOf(a.marks))[0];

export function contributionOf(marks: readonly Mark[], before: readonly Mark[], parameters: Parameters): number {
  if (meanOf(marks) > meanOf(before)) return 1;
  return passes(marks, parameters) ? 0 : -1;
}

/** `learned` with `change` added to each of `entries`, once. */
export function credited(learned: readonly Learned[], entries: readonly Entry[], change: number): Learned[] {
  if (change === 0) return [...learned];
  const fresh = entries.filter(
    (entry, index) => ![...learned, ...entries.slice(0, index)].some((other) => isSame(other, entry)),
  );
  return [...learned, ...fresh.map((entry) => ({ ...entry, isNew: false }))].map((own) => {
    const shown = entries.find((entry) => isSame(entry, own));
    return shown ? { ...own, contribution: Math.max(shown.contribution + change, ARCHIVED_AT) } : own;
  });
}
