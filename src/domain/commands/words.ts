import { blockByLine } from '../text/markdown-blocks.ts';
import { halfWidth } from '../text/text.ts';
import { visibleText } from '../text/visible-text.ts';
import { mentionLines } from './command-lines.ts';
import { withoutAnsweredMail } from './email.ts';

/** A comment that holds no command. */
export interface Words {
  /** All that is visible of it, quotations included. */
  whole: string;
  /** What its writer says, without quotations or a leading mention of the App. */
  own: string;
  /** A `leading` mention starts a line. One that is `inside` a sentence may only speak of the App. */
  mention?: 'leading' | 'inside';
}

/** Neither an address, nor a path, nor a team. */
const MENTIONS = /(?<![\w/@.-])@([a-z\d][\w-]{0,40})(?![\w/-])/gi;

export function wordsOf(body: string, slug: string): Words {
  const whole = visibleText(withoutAnsweredMail(body)).trim();
  const blocks = blockByLine(whole);
  const lines = whole.split('\n');
  const unquoted = lines.filter((_, at) => !blocks[at]?.quoted && (blocks[at] || !/^\s*>/.test(lines[at] ?? '')));
  const text = unquoted.join('\n').trim();
  const name = slug.toLowerCase();
  const leading = [...mentionLines(text)].find((line) => line.name === name);
  if (leading) return { whole, own: `${leading.above().trim()}\n\n${leading.text.trim()}`.trim(), mention: 'leading' };
  const prose = lines
    .filter((_, at) => ['paragraph', 'heading', 'row'].includes(blocks[at]?.kind ?? '') && !blocks[at]?.quoted)
    .join('\n')
    .replace(/`[^`]*`/g, '');
  const isInside = [...halfWidth(prose).matchAll(MENTIONS)].some(([, found]) => found?.toLowerCase() === name);
  return { whole, own: text, ...(isInside && { mention: 'inside' }) };
}
