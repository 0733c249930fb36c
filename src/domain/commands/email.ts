import { blockByLine, LINE_BREAK } from '../text/markdown-blocks.ts';

/** The lines that mail programs put above the message that is answered are short. */
const LONGEST_HEADER = 400;

const FROM = /^\**(?:From|Von|De|Da|Van|Från|Fra|Od|От|差出人|发件人|寄件者|보낸 ?사람) ?\**[:：]/i;
const FIELD = /^\**[\p{L} -]{1,20}\**[:：]/u;
const DIVIDER =
  /^-{3,} ?(?:Original Message|Ursprüngliche Nachricht|Message d'origine|Mensaje original|元のメッセージ|原始邮件) ?-{3,}$/i;
const RULE = /^(?:_{10,}|-{10,})$/;
/** GitHub hides the addresses in a reply behind asterisks. */
const SENDER = /\*{3}@\*{3}|@(?:[\w-]+\.){0,3}github\.com|\[bot\]/i;
const WROTE = /(?:wrote|schrieb|a écrit|escribió|escreveu|ha scritto|schreef|skrev|写道|>)[^:：]{0,200}[:：]$/i;
const DATED = /^On .{0,40}\d.*\bwrote:$/;

/** `On Monday, … wrote:`, in any language. It may be broken in two. Gives the number of its lines. */
function attributionAt(line: string, next: string): number {
  const isOne = (text: string): boolean =>
    DATED.test(text) || (SENDER.test(text) && /\d/.test(text) && WROTE.test(text));
  if (isOne(line)) return 1;
  return /\d/.test(line) && !isOne(next) && isOne(`${line} ${next}`) ? 2 : 0;
}

const isHeaderBlock = ([first = '', ...rest]: string[]): boolean =>
  FROM.test(first) && FIELD.test(rest[0] ?? '') && [first, ...rest].some((line) => SENDER.test(line));

/** A reply by e-mail without the message that it answers, where no `>` marks that as a quotation. */
export function withoutAnsweredMail(body: string): string {
  const lines = body.split(LINE_BREAK);
  const blocks = blockByLine(body);
  const own = lines.map((line, at) =>
    line.length > LONGEST_HEADER || blocks[at]?.quoted || blocks[at]?.kind === 'fence' ? '' : line.trim(),
  );
  const start = own.findIndex((line, at) => {
    const length = attributionAt(line, own[at + 1] ?? '');
    // Below a real quotation, the writer's own words may go on.
    if (length > 0)
      return !lines
        .slice(at + length, at + length + 3)
        .find((each) => each.trim())
        ?.startsWith('>');
    return DIVIDER.test(line) || isHeaderBlock(own.slice(at, at + 5));
  });
  if (start < 0) return body;
  return lines.slice(0, RULE.test(own[start - 1] ?? '') ? start - 1 : start).join('\n');
}
