import type { Canary } from '../proof/results.ts';

const isWord = (character = ''): boolean => /[\w.]/.test(character);

/** The whole words and numbers that the edit changes. However they are quoted, two edits of one value overlap. */
function spanOf({ old, new: edited }: Canary, text: string): { start: number; end: number } {
  const shorter = Math.min(old.length, edited.length);
  let [head, tail] = [0, 0];
  while (head < shorter && old[head] === edited[head]) head++;
  while (head + tail < shorter && old.at(-1 - tail) === edited.at(-1 - tail)) tail++;
  const at = text.indexOf(old);
  let [start, end] = [at + head, at + old.length - tail];
  while (isWord(text[start - 1])) start--;
  while (isWord(text[end])) end++;
  return { start, end: Math.max(end, start + 1) };
}

/** The criteria whose every canary edits a value that another criterion's edits too. Code cannot tell whose it is. */
export function withSharedCanary(canaries: Canary[], files: ReadonlyMap<string, string>): string[] {
  const edits = canaries.map((canary) => ({ ...canary, ...spanOf(canary, files.get(canary.path) ?? '') }));
  const own = edits.filter(
    ({ criterion, path, start, end }) =>
      !edits.some(
        (other) => other.criterion !== criterion && other.path === path && other.start < end && start < other.end,
      ),
  );
  const named = new Set(canaries.map(({ criterion }) => criterion));
  return [...named].filter((id) => !own.some(({ criterion }) => criterion === id));
}
