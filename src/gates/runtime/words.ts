import { cut, oneLine } from '../../domain/text/text.ts';

const LONGEST_SPAN = 200;
const MOST_NAMED = 8;

/** A code span that nothing in `text` can close early. */
export const code = (text: string): string => `\`${cut(oneLine(text), LONGEST_SPAN).replaceAll('`', "'")}\``;

export function some(items: string[]): string {
  const rest = items.length - MOST_NAMED;
  return items.slice(0, MOST_NAMED).join(', ') + (rest > 0 ? ` and ${rest} more` : '');
}

export const codes = (texts: string[]): string => some([...new Set(texts)].map(code));

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
