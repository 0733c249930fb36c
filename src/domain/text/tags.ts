import { wellFormed } from './text.ts';

/** The tags that a role obeys, and those that hold people's text. */
const SPOKEN_FOR =
  /<(?=\s*\/?\s*(?:task|advice|instructions|story|request|answers|follow_up|conversation|contract)\b)/gi;

/** A tagged text for a model, or nothing when it is empty. The text cannot close its tag or open one of ours. */
export function tagged(tag: string, text: string): string {
  const inert = text.replace(SPOKEN_FOR, '&lt;').replaceAll(`</${tag}`, `&lt;/${tag}`);
  return text && `<${tag}>\n${wellFormed(inert)}\n</${tag}>`;
}
