import { isUtf8 } from 'node:buffer';
import { editsBetween, type LineEdit, linesOf } from '../../gates/runtime/line-edits.ts';
import { defuse, printable } from '../../markdown/defuse.ts';
import type { Repository } from '../../workspace/git/repository.ts';

/** GitHub shows this many lines around a change, and takes comments only on lines that it shows. */
const CONTEXT_LINES = 3;
const MAX_SUGGESTIONS = 30;
const MAX_PATCH_CHARS = 30_000;

/** New text for the lines from `startLine` to `line`. */
export interface Suggestion {
  path: string;
  startLine: number;
  line: number;
  text: string;
}

/** A change that we cannot push. Each file is in the suggestions or in the patch. */
export interface Offered {
  suggestions: Suggestion[];
  patch: string;
}

/** Whether a text gets through a code block of ours unchanged. */
export const survivesPosting = (text: string): boolean => defuse(printable(text)) === text;

export const isExactInComment = (patch: string): boolean =>
  patch.length <= MAX_PATCH_CHARS && survivesPosting(patch) && !/^Binary files |␀|\uFFFD/m.test(patch);

/** The ranges of the head's lines, from 1, that "Files changed" shows for the pull request's own `edits`. */
export function shownRanges(edits: readonly LineEdit[]): [first: number, last: number][] {
  const ranges: [number, number][] = [];
  let shift = 0;
  for (const { start, remove, insert } of edits) {
    const added = linesOf(Buffer.from(insert, 'latin1')).length;
    const [first, last] = [start + shift + 1 - CONTEXT_LINES, start + shift + added + CONTEXT_LINES];
    const previous = ranges.at(-1);
    if (previous && first <= previous[1] + 1) previous[1] = last;
    else ranges.push([first, last]);
    shift += added - remove;
  }
  return ranges;
}

/** All of a file's edits as suggestions, or nothing when one of them cannot be made exactly. */
export function suggestionsFor(
  path: string,
  file: Buffer,
  edits: readonly LineEdit[],
  shown: readonly [number, number][],
): Suggestion[] | undefined {
  const lines = linesOf(file);
  const suggestions: Suggestion[] = [];
  for (const { start, remove, insert } of edits) {
    // A suggestion replaces lines, so an insertion takes its neighbour along.
    const neighbour = lines[Math.max(start - 1, 0)] ?? '';
    const whole = remove > 0 ? insert : start > 0 ? neighbour + insert : insert + neighbour;
    const startLine = remove > 0 ? start + 1 : Math.max(start, 1);
    const line = startLine + Math.max(remove - 1, 0);
    const bytes = Buffer.from(whole, 'latin1');
    const text = bytes.toString();
    const isExact =
      isUtf8(bytes) &&
      survivesPosting(text) &&
      text !== '\n' &&
      (lines[line - 1] ?? '').endsWith('\n') &&
      /^$|\n$/.test(text);
    const isShown = shown.some(([first, last]) => first <= startLine && line <= last);
    if (!isExact || !isShown || startLine <= (suggestions.at(-1)?.line ?? 0)) return undefined;
    suggestions.push({ path, startLine, line, text });
  }
  return suggestions;
}

/** The change from `head` to `tree`, on a pull request that left its base at `start`. */
export async function offerOf(repository: Repository, start: string, head: string, tree: string): Promise<Offered> {
  const theirs = await repository.changedPaths(start, head);
  const [before, after] = [await repository.entries(head), await repository.entries(tree)];
  const suggestions: Suggestion[] = [];
  const rest: string[] = [];
  for (const path of await repository.changedPaths(head, tree)) {
    const mode = before.get(path)?.mode;
    const isEdited = theirs.includes(path) && mode?.startsWith('100') && mode === after.get(path)?.mode;
    const file = isEdited ? await repository.readFile(head, path) : undefined;
    const own =
      file &&
      !file.includes(0) &&
      suggestionsFor(
        path,
        file,
        await editsBetween(repository, head, tree, path),
        shownRanges(await editsBetween(repository, start, head, path)),
      );
    if (own && suggestions.length + own.length <= MAX_SUGGESTIONS) suggestions.push(...own);
    else rest.push(path);
  }
  return { suggestions, patch: rest.length > 0 ? await repository.diff(head, tree, rest) : '' };
}
