import { cutMiddle, wellFormed } from '../../../domain/text/text.ts';

/** About 15,000 tokens: the most that one phase hands to the next. */
const MAX_SECTION_CHARS = 60_000;

/** The tags that a role obeys, and those that hold people's text. */
const SPOKEN_FOR = /<(?=\s*\/?\s*(?:task|advice|instructions|story|request|answers|follow_up|contract)\b)/gi;

/** One tagged part of a brief, or nothing when there is no text. The text cannot close its tag or open one of ours. */
export function section(tag: string, text: string | undefined, maxChars = MAX_SECTION_CHARS): string {
  if (!text?.trim()) return '';
  const inert = cutMiddle(text.trim(), maxChars).replace(SPOKEN_FOR, '&lt;').replaceAll(`</${tag}`, `&lt;/${tag}`);
  return `<${tag}>\n${wellFormed(inert)}\n</${tag}>`;
}
