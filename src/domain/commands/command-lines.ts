import { blockByLine } from '../text/markdown-blocks.ts';
import { halfWidth } from '../text/text.ts';
import { visibleText } from '../text/visible-text.ts';

/** A name that goes on as a path or a file name, such as `/dev/null`, is no command. */
const COMMAND = /^ {0,3}\/([a-z][\w-]{0,40})(?:[.,:!、。]?(?=\s|$)|(?=[–—]))/i;

/** `@org/team` is no mention of `org`. */
const MENTION = /^ {0,3}@([a-z\d][\w-]{0,40})(?:\[bot\])?(?:[.,:!、。]?(?=\s|$)|[,:、。])/i;

const count = (text: string, pattern: RegExp): number => text.match(pattern)?.length ?? 0;

/** `above` gives the writer's own words before the line: no quotation, and no other bot's command. */
type Lines = Generator<{ name: string; text: string; above(): string }>;

export const commandLines = (body: string): Lines => linesStarting(COMMAND, body);
export const mentionLines = (body: string): Lines => linesStarting(MENTION, body);

/** Each name that starts a visible line outside quotations and code, with all the text after it. */
function* linesStarting(pattern: RegExp, body: string): Lines {
  const visible = visibleText(body);
  const lines = visible.split('\n');
  const blocks = blockByLine(visible);
  let [offset, openTags, backticks, lastWithBacktick] = [0, 0, 0, 0];

  for (const [index, line] of lines.entries()) {
    const block = blocks[index];
    const isProse = (block?.kind === 'paragraph' || block?.kind === 'heading') && !block.quoted;
    if (block?.start === index) {
      backticks = 0;
      lastWithBacktick = index + lines.slice(index, block.end).findLastIndex((each) => each.includes('`'));
    }
    const [typed, name] = pattern.exec(halfWidth(line)) ?? [];
    if (typed && name && isProse && openTags === 0) {
      const isInSpan = backticks % 2 === 1 && index <= lastWithBacktick;
      const above = (): string =>
        lines
          .slice(0, index)
          .filter((each, at) => !blocks[at]?.quoted && (blocks[at]?.kind === 'fence' || !COMMAND.test(each)))
          .join('\n');
      if (!isInSpan) yield { name: name.toLowerCase(), text: visible.slice(offset + typed.length), above };
    }
    if (isProse || block?.kind === 'html') {
      const html = line.replace(/`[^`]*`/g, '');
      const opened = count(html, /<(?:blockquote|pre|code)[\s>]/gi) - count(html, /<\/(?:blockquote|pre|code)>/gi);
      openTags = Math.max(0, openTags + opened);
    }
    backticks += count(line, /(?<!\\)`+/g);
    offset += line.length + 1;
  }
}
