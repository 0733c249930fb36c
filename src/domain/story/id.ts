import { halfWidth } from '../text/text.ts';

/** For expressions that ignore letter case. */
export const STORY_ID = String.raw`S[-‐‑–−]\d{1,6}[a-z]?`;

const LEADING_ID = new RegExp(
  String.raw`^(\*\*)?[[【]?(${STORY_ID})(?![a-z0-9]|[-.]\d|-[a-z])([\]】]?)(\*\*)? *(:|[-–—.|](?= ))?`,
  'i',
);

export const storyId = (typed: string): string => `S-${typed.slice(2).toLowerCase()}`;

/** Parts `S-01: Export` into its id and title. `isSetOff` says that more than a space stands between them. */
export function splitTitle(text: string): { id: string | null; title: string; isSetOff: boolean } {
  const [typed = '', bold, id, bracket, closedBold, separator] = LEADING_ID.exec(halfWidth(text)) ?? [];
  if (!id) return { id: null, title: text, isSetOff: false };
  const rest = text.slice(typed.length);
  const title = (bold && !closedBold ? rest.replace('**', '') : rest).trim();
  return { id: storyId(id), title: title || storyId(id), isSetOff: Boolean(bracket || separator) };
}
